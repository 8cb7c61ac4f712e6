// Package checkpoint keeps a pipeline's state in a directory, so that it goes on after a kill at any moment.
//
// [Serve] does all of that for a service: it logs what is pushed, and saves checkpoints by itself. [Open] is for
// input that can be read again, such as a file or a broker's topic. You then save the state with a position in that input.
//
// The first save writes the whole state. Later ones write only the keys that have
// changed, until those deltas outweigh it. Nothing is held in memory whole.
// See docs/service.md.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/statedir"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

const positionFrame = "position"

// Dir is the checkpoint directory of one pipeline. Its methods may be called from any goroutine.
type Dir[E any, K comparable, R any] struct {
	path     string
	pipeline *live.Pipeline[E, K, R]

	turn  chan struct{} // guards the rest
	files *statedir.Dir // nil after Close
	chain live.Chain
}

// Open makes the directory if need be, and locks it until Close or the end of the process.
// If it has a checkpoint, Open restores p from that, as [tidemark.Pipeline.Restore]
// does, and returns the position that was saved with it. Otherwise that is nil.
func Open[E any, K comparable, R any](path string, p *tidemark.Pipeline[E, K, R]) (dir *Dir[E, K, R], position []byte, err error) {
	return open(path, p, (*live.Pipeline[E, K, R]).Restore)
}

// Adopt is [Open] by [tidemark.Pipeline.Adopt], for a job that may have changed.
func Adopt[E any, K comparable, R any](path string, p *tidemark.Pipeline[E, K, R]) (dir *Dir[E, K, R], position []byte, err error) {
	return open(path, p, (*live.Pipeline[E, K, R]).Adopt)
}

func open[E any, K comparable, R any](
	path string, p *tidemark.Pipeline[E, K, R], restore func(*live.Pipeline[E, K, R], codec.Layers) error,
) (_ *Dir[E, K, R], position []byte, err error) {
	d := &Dir[E, K, R]{path: path, pipeline: (*live.Pipeline[E, K, R])(p), turn: make(chan struct{}, 1)}
	if p == nil {
		return nil, nil, named(d.path, fmt.Errorf("%w: the pipeline is nil", slicer.ErrConfig))
	}
	if d.files, err = statedir.Open(path); err != nil {
		return nil, nil, named(d.path, err)
	}
	decodeV1 := func(d *codec.Decoder) { position = d.Bytes() }
	_, err = d.files.Load(func(saved codec.Layers) error {
		if err := restore(d.pipeline, saved); err != nil {
			return err
		}
		return codec.Read(saved, positionFrame, decodeV1)
	})
	if err != nil {
		return nil, nil, named(d.path, errors.Join(err, d.files.Close()))
	}
	return d, position, nil
}

// Save stores the state of the pipeline between runs, and any bytes that say where
// its input goes on. Once it returns nil, both are on the disk. After an error the
// directory has this checkpoint or the one before.
func (d *Dir[E, K, R]) Save(position []byte) error {
	_, err := d.save(context.Background(), d.pipeline.Save, func(int64) []byte { return position })
	return err
}

// SaveLive is Save while svc runs the pipeline, as [tidemark.Service.Checkpoint] does. The state
// holds exactly the first taken events. Position, unless it is nil, is asked where the input
// stood after them. The service has gone on by then, and does not wait for the disk.
func (d *Dir[E, K, R]) SaveLive(ctx context.Context, svc *tidemark.Service[E, K, R], position func(taken int64) []byte) (taken int64, err error) {
	service := (*live.Service[E, K, R])(svc)
	if svc == nil || service.Pipeline() != d.pipeline {
		return 0, named(d.path, fmt.Errorf("%w: the service is not that of the directory's pipeline", slicer.ErrConfig))
	}
	return d.save(ctx, func(w io.Writer, chain *live.Chain) (int64, error) { return service.Save(ctx, w, chain) }, position)
}

func (d *Dir[E, K, R]) save(ctx context.Context, state func(io.Writer, *live.Chain) (int64, error), position func(int64) []byte) (taken int64, err error) {
	select {
	case d.turn <- struct{}{}: // even if ctx has ended, since a service that stops for that still saves
	default:
		select {
		case d.turn <- struct{}{}:
		case <-ctx.Done():
			return 0, named(d.path, context.Cause(ctx))
		}
	}
	defer func() { <-d.turn }()
	if d.files == nil {
		return 0, named(d.path, fs.ErrClosed)
	}
	err = d.files.Save(func(w io.Writer, layer codec.Layer) error {
		d.chain.Layer = layer
		if taken, err = state(w, &d.chain); err != nil {
			return err
		}
		var where []byte
		if position != nil {
			where = position(taken)
		}
		return codec.Write(w, positionFrame, 1, func(e *codec.Encoder) { e.Bytes(where) })
	})
	if err != nil {
		return 0, named(d.path, err)
	}
	return taken, nil
}

// Close waits for a save that is under way, and releases the directory.
func (d *Dir[E, K, R]) Close() error {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	files := d.files
	if d.files = nil; files == nil {
		return nil
	}
	return files.Close()
}

func named(path string, err error) error { return fmt.Errorf("checkpoint %s: %w", path, err) }
