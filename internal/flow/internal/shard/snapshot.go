package shard

import (
	"fmt"
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/flow/backlog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

func subject(shards int) string { return fmt.Sprintf("%d shards", shards) }

// Save writes the group's frame, and then each operator's. The group must be drained or stopped.
func (g *Group[K, V, R, T]) Save(to io.Writer, layer codec.Layer) error {
	err := codec.Write(to, subject(len(g.workers)), 2, func(e *codec.Encoder) {
		e.Uint(g.step)
		e.Time(g.newest)
		if e.Bool(g.behind); g.behind {
			e.Time(g.watermark)
			for _, w := range g.workers {
				w.encodeBacklog(e)
			}
		}
	})
	for i := 0; i < len(g.workers) && err == nil; i++ {
		err = g.workers[i].Driver.Save(to, layer)
	}
	return err
}

func (w *worker[K, V, R, T]) encodeBacklog(e *codec.Encoder) {
	results := make([]slicer.Result[K, R], len(w.held))
	for i := range results {
		results[i] = w.held[i].result
	}
	backlog.EncodeResults(e, results)
	for _, r := range w.held {
		e.Uint(r.phase)
		e.Uint(r.birth)
		e.Time(r.watermark)
		e.Time(r.earlier)
	}
	e.Uint(w.Number)
	w.EncodeSteps(e)
}

func (w *worker[K, V, R, T]) decodeBacklog(d *codec.Decoder, windows []windowtypes.Definition) {
	results := backlog.DecodeResults[K, R](d)
	d.Fail(backlog.NameWindows(results, windows))
	for _, r := range results {
		w.held = append(w.held, row[K, R]{place{d.Uint(), d.Uint(), d.Time(), d.Time()}, r})
	}
	w.Number, w.Waiting = d.Uint(), w.DecodeSteps(d)
}

// Progress is how far a group had come.
type Progress struct {
	Step   uint64
	Newest eventtime.Time
	// Rejected counts the events that no shard has.
	Rejected int64
}

// decodeV1 reads a frame from when times out of range were rejected before they reached a shard.
func (p *Progress) decodeV1(d *codec.Decoder) {
	p.Step, p.Rejected, p.Newest = d.Uint(), d.Int(), eventtime.MinTime
}

func readProgress(r io.Reader, shards int, backlogs func(*codec.Decoder)) (p Progress, err error) {
	decodeV2 := func(d *codec.Decoder) {
		if p.Step, p.Newest = d.Uint(), d.Time(); d.Bool() {
			backlogs(d)
		}
	}
	err = codec.Read(r, subject(shards), p.decodeV1, decodeV2)
	return p, err
}

// ReadIdle reads the frame of a group that had no work left.
func ReadIdle(r io.Reader, shards int) (Progress, error) {
	return readProgress(r, shards, func(d *codec.Decoder) { d.Fail(fault.ErrPaused) })
}

// Load reads what Save wrote, into a group that is unused, and returns the number
// of rejected events that no shard has counted. After an error the group is of no use.
func (g *Group[K, V, R, T]) Load(from codec.Layers, windows []windowtypes.Definition) (rejected int64, err error) {
	saved, err := readProgress(from, len(g.workers), func(d *codec.Decoder) {
		g.watermark = d.Time()
		for _, w := range g.workers {
			w.decodeBacklog(d, windows)
		}
	})
	for i := 0; i < len(g.workers) && err == nil; i++ {
		err = g.workers[i].Driver.Load(from)
	}
	g.step, g.newest, g.watermark = saved.Step, saved.Newest, max(g.watermark, g.workers[0].Op.Watermark())
	g.takeStock()
	return saved.Rejected, err
}

// Adopted numbers the advance that the operators have begun, after a step.
func (g *Group[K, V, R, T]) Adopted(step uint64) {
	g.step, g.watermark = step+1, g.workers[0].Op.Watermark()
	for _, w := range g.workers {
		w.Number = g.step
	}
	g.takeStock()
}
