package stage

import (
	"context"
	"io"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// Chain is a source, and the stage that reads it. It implements changelog.Source.
type Chain[K, K2 comparable, R, R2 any] struct {
	before changelog.Source[K, R]
	last   Stage[K, K2, R, R2]
	rows   Rows // of before
	sink   changelog.Sink[K, R]
	in     *changelog.Ready[K, R]
	out    changelog.Ready[K2, R2]

	// SavedLast writes the stage's frames after those of the source. By default they come first, so
	// that a job without the stage cannot restore the snapshot by mistake.
	SavedLast bool
}

// Then returns the chain of a source and a new stage. rows describes the source's output.
func Then[K, K2 comparable, R, R2 any](before changelog.Source[K, R], rows Rows, newStage New[K, K2, R, R2]) (_ *Chain[K, K2, R, R2], err error) {
	c := &Chain[K, K2, R, R2]{before: before, rows: rows, in: &changelog.Ready[K, R]{Windows: rows.Windows}}
	if c.last, err = newStage(rows, &c.out); err != nil {
		return nil, err
	}
	c.out.Windows = c.last.Rows().Windows
	c.sink = changelog.Sink[K, R]{Result: c.last.Take, Ended: c.last.Advance, Reached: func(w eventtime.Time) error {
		if w <= c.last.Watermark() {
			return nil
		}
		return c.last.Advance(w)
	}}
	return c, nil
}

// Rows describes what the chain writes.
func (c *Chain[K, K2, R, R2]) Rows() Rows { return c.last.Rows() }

// RowsAfter checks a stage, and describes what it would write.
func RowsAfter[K, K2 comparable, R, R2 any](rows Rows, newStage New[K, K2, R, R2]) (Rows, error) {
	trial, err := newStage(rows, nil)
	if err != nil {
		return Rows{}, err
	}
	return trial.Rows(), nil
}

// Next implements changelog.Source.
func (c *Chain[K, K2, R, R2]) Next(wait bool) *changelog.Ready[K2, R2] {
	for c.out.Reset(); len(c.out.Runs) == 0; {
		if c.in.Spent() {
			in := c.before.Next(wait)
			if in == nil {
				return nil
			}
			c.in = in
		}
		_ = c.in.Deliver(context.Background(), &c.sink) // it fails only to say that out is full
	}
	return &c.out
}

// Peek calls the stage's Peek. No work may be pending.
func (c *Chain[K, K2, R, R2]) Peek(input []slicer.Result[K, R]) ([]slicer.Result[K2, R2], error) {
	return c.last.Peek(input)
}

// Pending implements changelog.Source.
func (c *Chain[K, K2, R, R2]) Pending() bool { return !c.in.Spent() || c.before.Pending() }

// Stats implements changelog.Source.
func (c *Chain[K, K2, R, R2]) Stats() slicer.Stats {
	stats := c.before.Stats()
	stats.Slices += c.last.Held()
	return stats
}

// CanSave implements changelog.Source.
func (c *Chain[K, K2, R, R2]) CanSave() bool {
	return c.before.CanSave() && (c.in.Spent() || codec.Storable[R]())
}

// Save implements changelog.Source.
func (c *Chain[K, K2, R, R2]) Save(w io.Writer, layer codec.Layer) error {
	return c.inOrder(func() error { return c.last.Save(w, layer, c.in) }, func() error { return c.before.Save(w, layer) })
}

func (c *Chain[K, K2, R, R2]) inOrder(first, second func() error) error {
	if c.SavedLast {
		first, second = second, first
	}
	if err := first(); err != nil {
		return err
	}
	return second()
}

// Load implements changelog.Source.
func (c *Chain[K, K2, R, R2]) Load(from codec.Layers) error {
	_, err := c.Adopt(from, func() ([]int, error) { return c.rows.Indexes(), c.before.Load(from) })
	return err
}

// Adopt is Load for a snapshot of a changed job. adoptBefore must adopt the source's state, and
// return the new index of each of its old definitions.
func (c *Chain[K, K2, R, R2]) Adopt(from codec.Layers, adoptBefore func() ([]int, error)) (indexes []int, err error) {
	err = c.inOrder(func() error { return c.last.Load(from, c.in) }, func() (err error) {
		indexes, err = adoptBefore()
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.last.Reindex(indexes)
}
