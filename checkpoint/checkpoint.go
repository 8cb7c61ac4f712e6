// Package checkpoint keeps a pipeline's state in a directory, so that a program can resume after it
// is killed at any moment. There are two ways to use it:
//
//   - [Serve] is for events that are pushed to you and cannot be read again. It writes each push to
//     a log, and saves checkpoints automatically.
//   - [Open] is for input that can be read again, such as a file or a broker's topic. You decide
//     when to save, and each checkpoint stores your position in the input along with the state.
//
// The first save writes the whole state. Later saves write deltas with only the keys that have
// changed, until the deltas outweigh the whole state, which is then written again. A save streams
// to disk, without building a copy of the state in memory. See docs/service.md.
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

	turn  chan struct{} // a lock for the fields below, which a context can stop waiting for
	files *statedir.Dir // nil after Close
	chain live.Chain
}

// Open opens the checkpoint directory at path, and creates it if needed. The directory stays locked
// until Close is called or the process ends.
//
// If the directory has a checkpoint, Open restores p from it, as [tidemark.Pipeline.Restore] does,
// and returns the position that was saved with it. Otherwise position is nil.
func Open[E any, K comparable, R any](path string, p *tidemark.Pipeline[E, K, R]) (dir *Dir[E, K, R], position []byte, err error) {
	return open(path, p, (*live.Pipeline[E, K, R]).Restore)
}

// Adopt is [Open] for a job that may have changed since the checkpoint. It allows the changes that
// [tidemark.Pipeline.Adopt] allows.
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

// Save writes a checkpoint of the pipeline, which must not be running. The position is any bytes
// that tell you where to resume the input, such as a file offset. [Open] returns them.
//
// When Save returns nil, the state and the position are both on disk. After an error, the directory
// has either this checkpoint or the previous one.
func (d *Dir[E, K, R]) Save(position []byte) error {
	_, err := d.save(context.Background(), d.pipeline.Save, func(int64) []byte { return position })
	return err
}

// SaveLive is [Dir.Save] for a pipeline that svc is running. Like [tidemark.Service.Checkpoint], it
// saves a state that holds exactly the first taken events.
//
// It calls position, if not nil, to get the position in the input after those events. Compute that
// from taken, because the service has already resumed by then. The service does not wait for the
// disk to sync.
func (d *Dir[E, K, R]) SaveLive(ctx context.Context, svc *tidemark.Service[E, K, R], position func(taken int64) []byte) (taken int64, err error) {
	service := (*live.Service[E, K, R])(svc)
	if svc == nil || service.Pipeline() != d.pipeline {
		return 0, named(d.path, fmt.Errorf("%w: the service must be running the pipeline that the directory was opened with", slicer.ErrConfig))
	}
	return d.save(ctx, func(w io.Writer, chain *live.Chain) (int64, error) { return service.Save(ctx, w, chain) }, position)
}

func (d *Dir[E, K, R]) save(ctx context.Context, state func(io.Writer, *live.Chain) (int64, error), position func(int64) []byte) (taken int64, err error) {
	select {
	case d.turn <- struct{}{}: // even if ctx has ended: a service that ctx has stopped must still be able to save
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

// Close waits for any save in progress, and unlocks the directory.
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
