package shard

import (
	"fmt"
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
)

func (g *Group[K, V, R, T]) subject() string { return fmt.Sprintf("%d shards", len(g.workers)) }

// Snapshot writes the group's frame, and then each operator's. The group must
// be stopped.
func (g *Group[K, V, R, T]) Snapshot(w io.Writer) error {
	err := codec.Write(w, g.subject(), 2, func(e *codec.Encoder) { e.Uint(g.step) })
	for i := 0; i < len(g.workers) && err == nil; i++ {
		err = g.workers[i].op.Snapshot(w)
	}
	return err
}

// progress is the group's own frame.
type progress struct {
	step     uint64
	rejected int64
}

// decodeV1 reads a frame from when times out of range were rejected before they reached a shard.
func (p *progress) decodeV1(d *codec.Decoder) { p.step, p.rejected = d.Uint(), d.Int() }

func (p *progress) decodeV2(d *codec.Decoder) { p.step = d.Uint() }

// Restore reads what Snapshot wrote, and returns the number of rejected events
// that no shard has counted. After an error the group is of no use.
func (g *Group[K, V, R, T]) Restore(r io.Reader) (rejected int64, err error) {
	var saved progress
	err = codec.Read(r, g.subject(), saved.decodeV1, saved.decodeV2)
	for i := 0; i < len(g.workers) && err == nil; i++ {
		w := g.workers[i]
		err = w.op.Restore(r)
		w.stats, g.watermark = w.op.Stats(), w.op.Watermark()
	}
	g.step = saved.step
	return saved.rejected, err
}
