// Package rolling aggregates a single sliding window over values that arrive in order, such as the
// last 1,000 readings or the last five minutes. It needs no operator, keys or watermark, and
// accepts the functions of packages aggregate and sketch.
//
// Start with [New], which picks an algorithm from the function's properties. Each other constructor
// gives one specific algorithm, with the same [Window] interface.
//
// Costs count the function's adds and merges, for a window of n values. Memory grows and shrinks
// with n: buffers double and halve, at an amortised O(1) copies for each value.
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

// Window is a first-in, first-out queue of values of type V, with an aggregate of type R. It is not
// safe for concurrent use, even if all callers only query. Only this package can implement it.
type Window[V, R any] interface {
	// Insert appends a value, and evicts the values that then exceed the bounds in Config. The time
	// t is used only with Config.Age, and must then never decrease. If Insert fails, the window is
	// unchanged.
	Insert(t eventtime.Time, v V) error
	// Evict removes the oldest value, and reports whether there was one.
	Evict() bool
	// Query returns the aggregate of the values, taken oldest first, and any error of the function,
	// such as aggregate.ErrOverflow. Later calls do not change the result.
	Query() (R, error)
	// Advance moves the window's time to t without inserting a value, and evicts the values that
	// are then too old. It does nothing if t is in the past, or if Config.Age is not set.
	Advance(t eventtime.Time)
	// Len returns the number of values.
	Len() int

	sealed()
}

// Config bounds a window. With no bound, values are removed only by Evict.
type Config struct {
	// Count, if positive, keeps only that many of the newest values.
	Count int
	// Age, if positive, keeps only the values in (now - Age, now], where now is
	// the latest time given to Insert or Advance.
	Age time.Duration
}

// Errors of this package. Test for them with errors.Is.
var (
	// ErrConfig means that a bound or the function is invalid, or that the function lacks a
	// property that the algorithm needs. It is the same error as slicer.ErrConfig.
	ErrConfig = fault.ErrConfig
	// ErrOutOfOrder means that a value's time is earlier than one already given to Insert or
	// Advance.
	ErrOutOfOrder = errors.New("the value is out of order")
	// ErrRange means that a position, a quantile or a value is out of range.
	ErrRange = errors.New("out of range")
)

// New returns a window that uses the cheapest correct algorithm for fn:
//
//   - [NewSubtract] if fn is invertible and commutative, like an integer sum or a median
//   - [NewTwoStacks] if fn is associative and size-preserving, like a maximum or a variance
//   - [NewFlatFAT] for a sketch, because Two-Stacks would keep a full sketch for each value
//   - a hybrid at O(log n) for an [aggregate.All] that mixes a function like the median with
//     others: it uses subtraction for the median, and a tree for the rest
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
		return r, fmt.Errorf("%w: function %s: it needs an operator or a pipeline, because a rolling window does not give it the times of events and windows", ErrConfig, r.Name)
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
