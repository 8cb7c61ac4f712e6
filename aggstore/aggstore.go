// Package aggstore aggregates events over arbitrary ranges of time.
//
// Use a [Store] when you have questions such as "what was the sum from 12:05 to 12:47?", and no windows to emit.
// It cuts time into slices of one width, keeps an accumulator for each slice that has an event, and answers a
// query by merging them. Events may arrive in any order. A Store has no keys and no watermark; for those, use
// package slicer or tidemark.
//
// [Tree] is the ordered index of slices underneath a Store and the operator. You need it only to build a store of
// your own.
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

// Errors that a [Store] wraps. Test for them with errors.Is.
var (
	// ErrConfig means that [New] was given an invalid function or width. It is the same error as slicer.ErrConfig.
	ErrConfig = fault.ErrConfig
	// ErrTimeRange means that a timestamp is so near the limits of eventtime.Time that the bounds of its slice
	// might overflow. It is the same error as slicer.ErrTimeRange.
	ErrTimeRange = fault.ErrTimeRange
)

// Store aggregates values of type V to results of type R, over any range of time. It holds one accumulator for
// each slice of time that has an event, until [Store.Expire] removes the slice. It is not safe for concurrent use.
type Store[V, R any] struct{ *store[V, R] } // a pointer, so that Store is a comparable type

type store[V, R any] struct {
	cut    *shape.Shape
	column column.Column[V, R]
	pool   *column.Pool
	slices Tree[column.Slot]
	needs  column.Needs
	parts  []column.Slot
}

// New returns an empty store that computes fn. Its slices have the given width, and start at multiples of that
// width since the Unix epoch. A query cannot split a slice, so the width is the resolution of queries.
//
// A function that needs to know the windows, such as a series function, is refused with [ErrConfig].
func New[V, R any](fn aggregate.Function[V, R], width time.Duration) (*Store[V, R], error) {
	recipe, cut := column.Ref[V, R](fn).Recipe(), shape.Ref(windowtypes.Tumbling(width)).Shape()
	if recipe.Err != nil {
		return nil, fmt.Errorf("%w: function %s: %w", ErrConfig, recipe.Name, recipe.Err)
	}
	if recipe.Rules.NeedOperator() {
		return nil, fmt.Errorf("%w: function %s: it works only on windows, which a Store does not have; use package slicer or tidemark", ErrConfig, recipe.Name)
	}
	if cut.Err != nil {
		return nil, fmt.Errorf("%w: slices of %v: %w", ErrConfig, width, cut.Err)
	}
	values := recipe.New()
	return &Store[V, R]{&store[V, R]{cut: cut, column: values, pool: column.NewPool(values), needs: recipe.Needs}}, nil
}

// Add adds the value v with the timestamp t. It costs O(1) if t falls in a recent slice, and O(log slices)
// otherwise. The only error is [ErrTimeRange].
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

// Query returns the aggregate of the events in covered, which is span widened to whole slices. With slices of 10s,
// a query for [5s, 15s) covers [0s, 20s). The error is the function's own, such as aggregate.ErrOverflow.
//
// A function whose accumulator has a bounded size, such as a sum, needs O(log slices) merges. One that keeps its
// values, such as an exact median, reads every slice in the range.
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

// sliceOf returns the bounds of the slice that contains t. A t outside the valid range, which a query may have,
// gets a slice of one nanosecond.
func (s *Store[V, R]) sliceOf(t eventtime.Time) eventtime.Interval {
	valid := s.cut.ValidTimes()
	slice := s.cut.Bin(min(max(t, valid.Start), valid.End))
	if !slice.Contains(t) {
		return eventtime.Interval{Start: t, End: t + 1}
	}
	return slice
}

// Expire removes the slices that end at or before t, with their events. It costs O(1) for each slice removed.
func (s *Store[V, R]) Expire(t eventtime.Time) {
	for first := s.slices.First(); first != nil && first.Start+s.cut.Size <= t; first = s.slices.First() {
		s.pool.Release(first.Partial)
		s.slices.Delete(first.Start)
	}
}

// Len returns the number of slices that hold an event.
func (s *Store[V, R]) Len() int { return s.slices.Len() }
