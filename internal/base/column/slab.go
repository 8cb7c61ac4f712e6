package column

import (
	"errors"
	"reflect"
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
		if s.At = grown; !reflect.ValueOf(&s.Empty).Elem().IsZero() { // memory that is not touched costs nothing
			s.Clear(Slot(old), Slot(n))
		}
	}
}

// Truncate implements Array.
func (s *Slab[T]) Truncate(n int) { s.At = slices.Clone(s.At[:n]) }

// Clear implements Array.
func (s *Slab[T]) Clear(lo, hi Slot) {
	const byHand = 16 // more are quicker to copy
	slots, empty := s.At[lo:hi], s.Empty
	for i := range slots[:min(len(slots), byHand)] {
		slots[i] = empty
	}
	for done := byHand; done < len(slots); {
		done += copy(slots[done:], slots[:min(done, 64*byHand)])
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

// Links implements Accumulators, for a column that has none.
func (*Slab[T]) Links() Links { return nil }

// Tidy implements Accumulators, for a column that puts nothing off.
func (*Slab[T]) Tidy(Slot) {}

// Warm starts to bring slots into the processor's cache. It serves loops whose
// calls and branches keep the processor from looking that far ahead itself.
func (s *Slab[T]) Warm(slots []Slot) {
	const cached = 1 << 12
	if len(s.At) > cached {
		simd.Prefetch(s.At, slots)
	}
}

// Sides returns the three ranges of a Merge, at a length that the compiler can see.
func (s *Slab[T]) Sides(dst, a, b Slot, n int) (into, first, second []T) {
	return s.At[dst:][:n], s.At[a:][:n], s.At[b:][:n]
}

// gather is the Results of a column whose accumulators are their own results.
func (s *Slab[T]) gather(views []Slot, into []T) bool {
	at, into := s.At, into[:len(views)]
	for i, view := range views {
		into[i] = at[view]
	}
	return true
}

// viewless is embedded by columns whose Fold does all the work.
type viewless struct{}

func (viewless) Enter(_, _ Slot) int { return 0 }
func (viewless) Leave(_, _ Slot) int { return 0 }

type adder[V any] interface {
	Add(slot Slot, t eventtime.Time, v V)
}

// addEach, addAll and resultEach serve the columns that have no faster loop.
func addEach[V any](c adder[V], slots []Slot, times []eventtime.Time, values []V) {
	for i, slot := range slots {
		c.Add(slot, times[i], values[i])
	}
}

func addAll[V any](c adder[V], slot Slot, times []eventtime.Time, values []V) {
	for i, v := range values {
		c.Add(slot, times[i], v)
	}
}

func resultEach[R any](c interface{ Result(Slot) (R, error) }, views []Slot, into []R) bool {
	for i, view := range views {
		var err error
		if into[i], err = c.Result(view); err != nil {
			return false
		}
	}
	return true
}
