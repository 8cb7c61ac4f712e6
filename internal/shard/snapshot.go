package shard

import (
	"fmt"
	"io"

	"github.com/tidemark/tidemark/internal/base/codec"
)

func (g *Group[K, V, R, T]) job() string { return fmt.Sprintf("%d shards", len(g.workers)) }

// Snapshot writes the group's frame, and then each operator's. The group must
// be stopped.
func (g *Group[K, V, R, T]) Snapshot(w io.Writer) error {
	err := codec.Write(w, g.job(), 1, func(e *codec.Encoder) {
		e.Uint(g.step)
		e.Int(g.rejected)
	})
	for i := 0; i < len(g.workers) && err == nil; i++ {
		err = g.workers[i].op.Snapshot(w)
	}
	return err
}

// Restore reads what Snapshot wrote. After an error the group is of no use.
func (g *Group[K, V, R, T]) Restore(r io.Reader) error {
	err := codec.Read(r, g.job(), func(d *codec.Decoder) { g.step, g.rejected = d.Uint(), d.Int() })
	for i := 0; i < len(g.workers) && err == nil; i++ {
		w := g.workers[i]
		err = w.op.Restore(r)
		w.stats, g.watermark = w.op.Stats(), w.op.Watermark()
	}
	return err
}
