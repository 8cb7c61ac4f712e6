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
	stamps extreme[uint64]
	round  uint64
}

// Stamp wraps an empty column.
func Stamp[V, R any](c Column[V, R]) *Stamped[V, R] {
	return &Stamped[V, R]{Column: c, stamps: extreme[uint64]{greatest: true}, round: 1}
}

// Changed reports whether a view has an event of the present round. What was decoded counts as one.
func (c *Stamped[V, R]) Changed(view Slot) bool { return c.stamps.At[view] == c.round }

// NextRound makes all that is there unchanged.
func (c *Stamped[V, R]) NextRound() { c.round++ }

// Add implements Column.
func (c *Stamped[V, R]) Add(slot Slot, t eventtime.Time, v V) {
	c.stamps.At[slot] = c.round
	c.Column.Add(slot, t, v)
}

// AddEach implements Column.
func (c *Stamped[V, R]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	for _, slot := range slots {
		c.stamps.At[slot] = c.round
	}
	c.Column.AddEach(slots, times, values)
}

// AddAll implements Column.
func (c *Stamped[V, R]) AddAll(slot Slot, times []eventtime.Time, values []V) {
	c.stamps.At[slot] = c.round
	c.Column.AddAll(slot, times, values)
}

// Decode implements Column.
func (c *Stamped[V, R]) Decode(d *codec.Decoder, leaf Slot) {
	c.stamps.At[leaf] = c.round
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
