package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Stamped is a column that also knows which results have changed. Beside each
// accumulator it keeps the round of its last event, and merges those as a maximum.
// So every view must come from a Fold, or be a leaf.
type Stamped[V, R any] struct {
	Column[V, R]
	Stamps
}

// Stamp wraps an empty column.
func Stamp[V, R any](c Column[V, R]) *Stamped[V, R] {
	return &Stamped[V, R]{Column: c, Stamps: Stamps{extreme[uint64]{greatest: true}, 1}}
}

// Changed reports whether a view has an event of the present round. What was decoded without its stamp counts as one.
func (c *Stamped[V, R]) Changed(view Slot) bool { return c.stamps.At[view] == c.Round }

// NextRound makes all that is there unchanged.
func (c *Stamped[V, R]) NextRound() { c.Round++ }

// Add implements Column.
func (c *Stamped[V, R]) Add(slot Slot, t eventtime.Time, v V) {
	c.stamps.At[slot] = c.Round
	c.Column.Add(slot, t, v)
}

// AddEach implements Column.
func (c *Stamped[V, R]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	for _, slot := range slots {
		c.stamps.At[slot] = c.Round
	}
	c.Column.AddEach(slots, times, values)
}

// AddAll implements Column.
func (c *Stamped[V, R]) AddAll(slot Slot, times []eventtime.Time, values []V) {
	c.stamps.At[slot] = c.Round
	c.Column.AddAll(slot, times, values)
}

// Decode implements Column.
func (c *Stamped[V, R]) Decode(d *codec.Decoder, leaf Slot) {
	c.stamps.At[leaf] = c.Round
	c.Column.Decode(d, leaf)
}

// Grow implements Column.
func (c *Stamped[V, R]) Grow(n int) { c.stamps.Grow(n); c.Column.Grow(n) }

// Truncate implements Column.
func (c *Stamped[V, R]) Truncate(n int) { c.stamps.Truncate(n); c.Column.Truncate(n) }

// Clear implements Column.
func (c *Stamped[V, R]) Clear(lo, hi Slot) { c.stamps.Clear(lo, hi); c.Column.Clear(lo, hi) }

// Move implements Column.
func (c *Stamped[V, R]) Move(dst, src, n Slot) {
	c.stamps.Move(dst, src, n)
	c.Column.Move(dst, src, n)
}

// Absorb implements Column.
func (c *Stamped[V, R]) Absorb(dst, src Slot) { c.stamps.Absorb(dst, src); c.Column.Absorb(dst, src) }

// Fold implements Column.
func (c *Stamped[V, R]) Fold(dst Slot, srcs []Slot) {
	c.stamps.Fold(dst, srcs)
	c.Column.Fold(dst, srcs)
}

// Merge implements Column.
func (c *Stamped[V, R]) Merge(dst, a, b Slot, n int) {
	c.stamps.Merge(dst, a, b, n)
	c.Column.Merge(dst, a, b, n)
}

// Stamps is the part of a [Stamped] column that has no types.
type Stamps struct {
	stamps extreme[uint64]
	// Round counts from 1.
	Round uint64
}

// WithStamps returns accs, but it encodes and decodes a stamp before each accumulator. If into is nil, it can only skip them.
func WithStamps(accs Accumulators, into *Stamps) Accumulators { return storedStamps{accs, into} }

type storedStamps struct {
	Accumulators
	into *Stamps
}

func (s storedStamps) Encode(e *codec.Encoder, leaf Slot) {
	e.Uint(s.into.stamps.At[leaf])
	s.Accumulators.Encode(e, leaf)
}

func (s storedStamps) Decode(d *codec.Decoder, leaf Slot) {
	stamp := d.Uint()
	if s.Accumulators.Decode(d, leaf); s.into != nil {
		s.into.stamps.At[leaf] = stamp
	}
}
