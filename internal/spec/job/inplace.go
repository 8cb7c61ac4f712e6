package job

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// inPlace is the column of a commutative function of one cell, whose zero
// accumulator is empty. It updates accumulators where they lie. Through
// aggregate.Define, which copies them in and out, a sum took a third of a run.
type inPlace[A any] struct {
	column.Slab[A]
	numeric[A]
	index int // in Cells

	// These hold a single event for addEach.
	slot  [1]column.Slot
	event [1]Cells
}

// numeric is such a function.
type numeric[A any] struct {
	// addEach adds a cell of event i to at[slots[i]].
	addEach func(at []A, slots []column.Slot, events []Cells, index int)
	merge   func(into, from *A)
	result  func(*A) Value
	codec   codec.Of[A]
}

func inPlaceEntry[A any](name string, fn numeric[A]) entry {
	return entry{reads: cell.Number, build: func(index int) function {
		return function(column.Wrap(column.Recipe[Cells, Value]{
			Name: name, Layout: fn.codec.Layout,
			Properties: column.Properties{Associative: true, Commutative: true, SizePreserving: true},
			New:        func() column.Column[Cells, Value] { return &inPlace[A]{numeric: fn, index: index} },
		}))
	}}
}

func (c *inPlace[A]) Add(slot column.Slot, _ eventtime.Time, cells Cells) {
	c.slot[0], c.event[0] = slot, cells
	c.addEach(c.At, c.slot[:], c.event[:], c.index)
}

func (c *inPlace[A]) AddEach(slots []column.Slot, _ []eventtime.Time, events []Cells) {
	c.Warm(slots)
	c.addEach(c.At, slots, events, c.index)
}

func (c *inPlace[A]) AddAll(slot column.Slot, _ []eventtime.Time, events []Cells) {
	for _, cells := range events {
		c.Add(slot, 0, cells)
	}
}

func (c *inPlace[A]) Absorb(dst, src column.Slot) {
	c.merge(&c.At[dst], &c.At[src])
	c.At[src] = c.Empty
}

func (c *inPlace[A]) Fold(dst column.Slot, srcs []column.Slot) {
	c.At[dst] = c.Empty
	for _, src := range srcs {
		c.merge(&c.At[dst], &c.At[src])
	}
}

func (c *inPlace[A]) Merge(dst, a, b column.Slot, n int) {
	into, first, second := c.Sides(dst, a, b, n)
	copy(into, first)
	for i := range into {
		c.merge(&into[i], &second[i])
	}
}

func (c *inPlace[A]) Results(views []column.Slot, into []Value) bool {
	for i, view := range views {
		into[i] = c.result(&c.At[view])
	}
	return true
}

func (*inPlace[A]) Enter(_, _ column.Slot) int { return 0 }
func (*inPlace[A]) Leave(_, _ column.Slot) int { return 0 }

func (c *inPlace[A]) Result(view column.Slot) (Value, error)    { return c.result(&c.At[view]), nil }
func (c *inPlace[A]) Encode(e *codec.Encoder, leaf column.Slot) { c.codec.Encode(e, &c.At[leaf]) }
func (c *inPlace[A]) Decode(d *codec.Decoder, leaf column.Slot) { c.codec.Decode(d, &c.At[leaf]) }
