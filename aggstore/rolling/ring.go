package rolling

import "github.com/tidemark/tidemark/internal/base/column"

// minCapacity is the size below which a ring does not shrink.
const minCapacity = 8

// These slots come before the ring's own in the column.
const (
	nothing column.Slot = column.Scratch + 1 + iota // always empty
	answer                                          // of a query
	back                                            // a running total
	carry                                           // a total on its way into other slots
	ringStart
)

// ring gives each position of a window a slot, in a column that it resizes.
type ring[V, R any] struct {
	col  column.Combiner[V, R]
	mask int64 // the capacity, a power of two, less one
	low  int64 // the length below which the ring halves
	// width is the number of slots for each unit of capacity. The ring uses one, and its owner the
	// rest.
	width int64
}

func newRing[V, R any](c column.Column[V, R], width int64) ring[V, R] {
	c.Grow(int(ringStart) + minCapacity*int(width))
	return ring[V, R]{col: column.Combining(c), mask: minCapacity - 1, width: width}
}

func (r *ring[V, R]) slot(position int64) column.Slot {
	return ringStart + column.Slot(position&r.mask)
}

func (r *ring[V, R]) full(head, tail int64) bool   { return tail-head > r.mask }
func (r *ring[V, R]) sparse(head, tail int64) bool { return tail-head < r.low }

// refit doubles a full ring, or halves a sparse one.
func (r *ring[V, R]) refit(head, tail int64) {
	old := *r
	if r.mask /= 2; old.full(head, tail) {
		r.mask = 2*old.mask + 1
	}
	if r.low = (r.mask + 1) / 4; r.mask < minCapacity {
		r.low = 0
	}
	size := int(ringStart) + int((r.mask+1)*r.width)
	r.col.Grow(size)
	for lo := head; lo < tail; {
		hi := min(tail, lo|min(r.mask, old.mask)+1) // neither ring wraps before hi
		if r.slot(lo) != old.slot(lo) {
			r.col.Move(r.slot(lo), old.slot(lo), column.Slot(hi-lo))
		}
		lo = hi
	}
	if r.mask < old.mask {
		r.col.Truncate(size)
	}
}

// first returns the slot of position lo, or an empty one if [lo, hi) is empty.
func (r *ring[V, R]) first(lo, hi int64) column.Slot {
	if lo == hi {
		return nothing
	}
	return r.slot(lo)
}

func (r *ring[V, R]) clear(slot column.Slot) { r.col.Clear(slot, slot+1) }
