package column

import (
	"errors"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/simd"
)

var errUndefined = errors.New("the zero Function computes nothing")

// Slab is an Array of T. An empty slot holds Empty.
type Slab[T any] struct {
	At    []T
	Empty T
}

// Grow implements Array.
func (s *Slab[T]) Grow(n int) {
	if old := len(s.At); n > old {
		grown := make([]T, n)
		copy(grown, s.At)
		s.At = grown
		s.Clear(Slot(old), Slot(n))
	}
}

// Truncate implements Array.
func (s *Slab[T]) Truncate(n int) { s.At = slices.Clone(s.At[:n]) }

// Clear implements Array.
func (s *Slab[T]) Clear(lo, hi Slot) {
	slots, empty := s.At[lo:hi], s.Empty
	for i := range slots {
		slots[i] = empty
	}
}

// Move implements Array.
func (s *Slab[T]) Move(dst, src, n Slot) {
	copy(s.At[dst:dst+n], s.At[src:src+n])
	if dst < src {
		s.Clear(max(src, dst+n), src+n)
	} else {
		s.Clear(src, min(dst, src+n))
	}
}

// Warm implements Array.
func (s *Slab[T]) Warm(slots []Slot) { simd.Prefetch(s.At, slots) }

// viewless is embedded by columns whose Fold does all the work.
type viewless struct{}

func (viewless) Enter(_, _ Slot) {}
func (viewless) Leave(_, _ Slot) {}

type adder[V any] interface {
	Add(slot Slot, t eventtime.Time, v V)
}

// addEach and addRun serve the columns that have no faster loop.
func addEach[V any](c adder[V], slots []Slot, times []eventtime.Time, values []V) {
	for i, slot := range slots {
		c.Add(slot, times[i], values[i])
	}
}

func addRun[V any](c adder[V], slot Slot, times []eventtime.Time, values []V) {
	for i, v := range values {
		c.Add(slot, times[i], v)
	}
}
