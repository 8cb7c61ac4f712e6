// Package fifo is a queue in a ring buffer that grows and shrinks with its length. An item keeps its position for
// as long as it is in the queue.
//
// There are two ways to use it. Push and Pop copy items, and Pop shrinks the buffer. Grow and Drop avoid the
// copies, for large items in a hot loop, and the caller then calls Shrink from time to time.
package fifo

import (
	"math/bits"

	"github.com/tidemark/tidemark/internal/base/simd"
)

// minCapacity is the size below which a queue does not shrink.
const minCapacity = 4

// Queue is a ring of the items at the positions in [Head, Tail). The zero value is empty.
type Queue[T any] struct {
	items      []T // its length is a power of two
	Head, Tail int64
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return int(q.Tail - q.Head) }

// At returns the item at a position. The pointer is valid until the queue next changes.
func (q *Queue[T]) At(position int64) *T { return &q.items[position&int64(len(q.items)-1)] }

// Push appends an item.
func (q *Queue[T]) Push(item T) {
	if q.Len() == len(q.items) {
		q.resize(max(minCapacity, 2*len(q.items)))
	}
	*q.At(q.Tail) = item
	q.Tail++
}

// Grow appends a zero item, and returns it for the caller to fill in.
func (q *Queue[T]) Grow() *T {
	if q.Len() == len(q.items) {
		q.resize(max(minCapacity, 2*len(q.items)))
	}
	q.Tail++
	return q.At(q.Tail - 1)
}

// Drop removes the oldest item. Unlike Pop, it never shrinks the buffer.
func (q *Queue[T]) Drop() {
	*q.At(q.Head) = *new(T)
	q.Head++
}

// Warm prefetches the items at the given positions, which may be truncated to 32 bits. It overwrites positions.
func (q *Queue[T]) Warm(positions []int32) {
	for i := range positions {
		positions[i] &= int32(len(q.items) - 1)
	}
	simd.Prefetch(q.items, positions)
}

// Shrink frees the memory left from a peak, if most of a large buffer is unused.
func (q *Queue[T]) Shrink() {
	const spare = 1 << 14
	if len(q.items) > 8*q.Len()+spare {
		q.resize(max(minCapacity, 2<<bits.Len(uint(q.Len()))))
	}
}

// Pop removes the oldest item, and returns it.
func (q *Queue[T]) Pop() (item T) {
	oldest := q.At(q.Head)
	item, *oldest = *oldest, item
	if q.Head++; q.Len() < len(q.items)/4 && len(q.items) > minCapacity {
		q.resize(len(q.items) / 2)
	}
	return item
}

// DropNewest removes the newest item.
func (q *Queue[T]) DropNewest() {
	var zero T
	q.Tail--
	*q.At(q.Tail) = zero
}

func (q *Queue[T]) resize(capacity int) {
	old := *q
	q.items = make([]T, capacity)
	for p := q.Head; p < q.Tail; p++ {
		*q.At(p) = *old.At(p)
	}
}
