// Package aggstore keeps slices of time in order, and aggregates any range of
// them.
//
// A [Tree] is the index that the operator runs on. It leaves it to its user what
// a slice holds. A [Store] is a tree with an aggregate function and slices of one
// width: one key's events, without windows or watermark.
package aggstore

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

// Test for these with errors.Is.
var (
	// ErrConfig means that the function or the width is bad. It is the same
	// error as slicer.ErrConfig.
	ErrConfig = fault.ErrConfig
	// ErrTimeRange rejects a time whose slice would not fit into an eventtime.Time.
	// It is the same error as slicer.ErrTimeRange.
	ErrTimeRange = fault.ErrTimeRange
)

// Store holds one partial aggregate for each slice that has an event. It is
// not safe for concurrent use.
type Store[V, R any] struct{ *store[V, R] } // a pointer, so that it stays comparable

type store[V, R any] struct {
	cut    *shape.Shape
	column column.Column[V, R]
	pool   *column.Pool
	slices Tree[column.Slot]
	needs  column.Needs
	parts  []column.Slot
}

// New returns a store whose slices have the given width, and start at its multiples.
func New[V, R any](fn aggregate.Function[V, R], width time.Duration) (*Store[V, R], error) {
	recipe, cut := column.Ref[V, R](fn).Recipe(), shape.Ref(windowtypes.Tumbling(width)).Shape()
	if recipe.Err != nil {
		return nil, fmt.Errorf("%w: function %s: %w", ErrConfig, recipe.Name, recipe.Err)
	}
	if recipe.Rules.NeedOperator() {
		return nil, fmt.Errorf("%w: function %s: it needs an operator, which knows the windows", ErrConfig, recipe.Name)
	}
	if cut.Err != nil {
		return nil, fmt.Errorf("%w: slices of %v: %w", ErrConfig, width, cut.Err)
	}
	values := recipe.New()
	return &Store[V, R]{&store[V, R]{cut: cut, column: values, pool: column.NewPool(values), needs: recipe.Needs}}, nil
}

// Add adds an event to its slice, in O(1) if that is recent and in
// O(log slices) if not.
func (s *Store[V, R]) Add(t eventtime.Time, v V) error {
	if valid := s.cut.ValidTimes(); !valid.Contains(t) {
		return fmt.Errorf("%w: %v is not in %v", ErrTimeRange, t, valid)
	}
	start, slice := s.cut.Bin(t).Start, s.slices.Floor(t)
	if slice == nil || slice.Start != start {
		slice = s.slices.Insert(start, s.pool.Alloc(0))
	}
	s.slices.Touch(start)
	s.column.Add(slice.Partial, t, v)
	return nil
}

// Query returns the aggregate of span, widened to whole slices, and says what
// that covered. A size-preserving function needs O(log slices) merges.
func (s *Store[V, R]) Query(span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	covered = eventtime.Interval{Start: span.End, End: span.End}
	if span.Start < span.End {
		covered = eventtime.Interval{Start: s.sliceOf(span.Start).Start, End: s.sliceOf(span.End - 1).End}
	}
	view, parts := s.pool.Alloc(0), s.parts[:0]
	defer s.pool.Release(view)
	if s.needs == (column.Needs{}) {
		parts = s.slices.Parts(s.pool, covered, parts)
	} else {
		for slice := range s.slices.In(covered) {
			parts = append(parts, slice.Partial)
			s.column.Enter(view, slice.Partial)
		}
	}
	s.column.Fold(view, parts)
	s.parts = parts
	value, err = s.column.Result(view)
	return value, covered, err
}

// sliceOf also answers for times that no event can have.
func (s *Store[V, R]) sliceOf(t eventtime.Time) eventtime.Interval {
	valid := s.cut.ValidTimes()
	slice := s.cut.Bin(min(max(t, valid.Start), valid.End))
	if !slice.Contains(t) {
		return eventtime.Interval{Start: t, End: t + 1}
	}
	return slice
}

// Expire removes the slices that end at or before t, in O(1) each.
func (s *Store[V, R]) Expire(t eventtime.Time) {
	for first := s.slices.First(); first != nil && first.Start+s.cut.Size <= t; first = s.slices.First() {
		s.pool.Release(first.Partial)
		s.slices.Delete(first.Start)
	}
}

// Len returns the number of slices.
func (s *Store[V, R]) Len() int { return s.slices.Len() }
