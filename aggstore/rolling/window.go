// Package rolling aggregates a first-in, first-out window of values that come
// in order. It needs no operator, keys or watermark, and takes the functions of
// packages aggregate and sketch.
//
// [New] picks an algorithm from the function's properties. The other
// constructors each give one algorithm, behind the same [Window] interface.
//
// Costs count the function's adds and merges, for a window of n values. Memory
// follows n both ways: rings double and halve, at an amortised O(1) copies a value.
package rolling

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fault"
)

// Window is a queue of values of type V with a result of type R. It is not safe
// for concurrent use, even by queries. Only this package implements it.
type Window[V, R any] interface {
	// Insert appends a value, and evicts those that are then out of bounds. The
	// time matters only with Config.Age, and must then not go back. After an
	// error nothing has changed.
	Insert(t eventtime.Time, v V) error
	// Evict removes the oldest value, and reports whether there was one.
	Evict() bool
	// Query returns the result of the values, oldest first, and the function's
	// error, such as aggregate.ErrOverflow. The result is the caller's to keep.
	Query() (R, error)
	// Advance moves time on without a value, and evicts those that are then too
	// old. It does nothing if t is in the past, or without Config.Age.
	Advance(t eventtime.Time)
	// Len returns the number of values.
	Len() int

	sealed()
}

// Config bounds a window. Without a bound, values leave only by Evict.
type Config struct {
	// Count, if positive, keeps only that many of the newest values.
	Count int
	// Age, if positive, keeps only the values in (now - Age, now], where now is
	// the latest time given to Insert or Advance.
	Age time.Duration
}

// Test for these with errors.Is.
var (
	// ErrConfig means that a bound is not valid, or that the function is not
	// valid or lacks a property that the algorithm needs. It is the same error as
	// slicer.ErrConfig.
	ErrConfig = fault.ErrConfig
	// ErrOutOfOrder means that a value's time is before the window's.
	ErrOutOfOrder = errors.New("the value is out of order")
	// ErrRange means that a position, a share or a value is out of range.
	ErrRange = errors.New("out of range")
)

// New returns a window with the cheapest algorithm that is right for fn:
//
//   - [NewSubtract] if it is invertible and commutative, as an integer sum or a median is
//   - [NewTwoStacks] if it is associative and size-preserving, as a maximum or a variance is
//   - [NewFlatFAT] for a sketch, of which Two-Stacks would keep a full one for each value
//   - for an [aggregate.All] that has a median or the like beside others, subtraction
//     for the one and a tree for the rest, at O(log n)
//   - otherwise [NewRecompute]
func New[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r := column.Ref[V, R](fn).Recipe()
	switch p := r.Properties; {
	case p.Invertible && p.Commutative:
		return NewSubtract(fn, cfg)
	case p.Associative && p.SizePreserving && r.Bulky:
		w, err := NewFlatFAT(fn, cfg)
		if err != nil {
			return nil, err // not a nil pointer in an interface
		}
		return w, nil
	case p.Associative && p.SizePreserving:
		return NewTwoStacks(fn, cfg)
	case r.Needs.Views && !r.Needs.Leaves:
		return newHybrid(fn, cfg)
	}
	return NewRecompute(fn, cfg)
}

// open checks cfg and fn, and that fn has the properties wanted.
func open[V, R any](fn aggregate.Function[V, R], cfg Config, wanted aggregate.Properties) (column.Recipe[V, R], error) {
	r := column.Ref[V, R](fn).Recipe()
	switch has := r.Properties; {
	case r.Err != nil:
		return r, fmt.Errorf("%w: function %s: %w", ErrConfig, r.Name, r.Err)
	case r.Rules != column.Rules{}:
		return r, fmt.Errorf("%w: function %s: it needs an operator, which knows the times of events and windows", ErrConfig, r.Name)
	case wanted.Associative && !has.Associative:
		return r, unfit(r.Name, "associative")
	case wanted.Commutative && !has.Commutative:
		return r, unfit(r.Name, "commutative")
	case wanted.Invertible && !has.Invertible:
		return r, unfit(r.Name, "exactly invertible")
	}
	return r, cfg.check()
}

var associative = aggregate.Properties{Associative: true}

func unfit(function, property string) error {
	return fmt.Errorf("%w: this algorithm needs a function that is %s, and %s is not", ErrConfig, property, function)
}

func (c Config) check() error {
	switch {
	case c.Count < 0:
		return fmt.Errorf("%w: the window's Count of %d is negative", ErrConfig, c.Count)
	case c.Age < 0:
		return fmt.Errorf("%w: the window's Age of %v is negative", ErrConfig, c.Age)
	}
	return nil
}
