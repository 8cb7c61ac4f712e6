// Package aggregate says what an aggregate function is, and has the exact ones.
//
// A [Function] goes to an operator, a pipeline or a rolling window. [Over] and
// [Where] apply one to your own event type, [All] runs several in one pass, and
// [Define] makes a new one. Package sketch has the approximate ones.
//
// Values combine in order of event time, and of arrival where times are equal.
// Every function says what it gives for no values, which is the result of an
// empty window. A bad argument is reported by the constructor that is given the
// function. In costs, n is the number of values in a window.
package aggregate

import (
	"cmp"
	"errors"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Function reduces values of type V to a result of type R. It has no state,
// and any number of operators may share it. The zero value is not valid.
type Function[V, R any] column.Ref[V, R]

func wrap[V, R any](r column.Recipe[V, R]) Function[V, R] { return Function[V, R](column.Wrap(r)) }

func (f Function[V, R]) recipe() column.Recipe[V, R] { return column.Ref[V, R](f).Recipe() }

// unless returns f, marked as unusable if there is an error.
func (f Function[V, R]) unless(err error) Function[V, R] {
	r := f.recipe()
	r.Err = cmp.Or(r.Err, err)
	return wrap(r)
}

// needs returns the error of a function argument that was not given.
func needs(given bool) error {
	if !given {
		return errors.New("it was given a nil func")
	}
	return nil
}

// selecting returns f, marked as depending only on the winners of contests.
func (f Function[V, R]) selecting(contests ...func(newer, older V) bool) Function[V, R] {
	r := f.recipe()
	r.Contests = contests
	return wrap(r)
}

// String returns the function's name.
func (f Function[V, R]) String() string { return f.recipe().Name }

// Properties returns the laws that the function obeys.
func (f Function[V, R]) Properties() Properties { return Properties(f.recipe().Properties) }

// Properties are the laws that a function obeys. The more it declares, the
// cheaper it runs; declaring none is always correct.
type Properties struct {
	// Associative: merging the accumulators of two neighbouring runs of values
	// gives the accumulator of both. Windows can then share partial results.
	Associative bool
	// Commutative: the order of the values does not matter. Without it, events
	// are kept so that a late one can be put in its place.
	Commutative bool
	// Invertible: Remove undoes Add exactly. Floating-point sums are not.
	Invertible bool
	// SizePreserving: the accumulator does not grow with the number of values.
	SizePreserving bool
}

var (
	algebraic = Properties{Associative: true, Commutative: true, SizePreserving: true}
	holistic  = Properties{Associative: true, Commutative: true, Invertible: true}
)

// Spec describes a function through its accumulator, of type A.
type Spec[V, A, R any] struct {
	// Name identifies the function in errors and snapshots.
	Name       string
	Properties Properties

	// New returns the accumulator of no values. If nil, that is the zero A.
	New func() A
	// Add returns acc with v added. It may change acc in place.
	Add func(acc A, v V) A
	// Merge returns into with the later values of from added. It may change
	// into in place, but must not change from or share memory with it.
	// An associative function needs it.
	Merge func(into, from A) A
	// Remove returns acc without v, which was added before. It may change acc
	// in place. An invertible function needs it.
	Remove func(acc A, v V) A
	// Result returns the value of acc, and must not share memory with it.
	Result func(acc A) R

	// Marshal and Unmarshal put an accumulator into snapshots. Plain data, with
	// no pointer or interface in it, needs neither. They are used for a function
	// that is associative, commutative, and size-preserving or not invertible.
	// Any other saves its values instead, so V must be plain data or have
	// MarshalBinary and UnmarshalBinary.
	Marshal   func(acc A) ([]byte, error)
	Unmarshal func(data []byte) (A, error)
}

// Define returns the function that spec describes. A spec that lacks something
// is reported when the function is used.
func Define[V, A, R any](spec Spec[V, A, R]) Function[V, R] {
	ops := column.Ops[V, A, R]{Name: spec.Name, Properties: column.Properties(spec.Properties), New: spec.New, Merge: spec.Merge, Remove: spec.Remove}
	if spec.Add != nil && spec.Result != nil {
		ops.Add = func(acc A, _ eventtime.Time, v V) A { return spec.Add(acc, v) }
		ops.Result = func(acc A) (R, error) { return spec.Result(acc), nil }
	}
	if spec.Marshal != nil && spec.Unmarshal != nil {
		ops.Codec = codec.FromFuncs(spec.Marshal, spec.Unmarshal)
	}
	r := ops.Recipe()
	if (spec.Marshal == nil) != (spec.Unmarshal == nil) {
		r.Err = errors.New("it needs both Marshal and Unmarshal, or neither")
	}
	return wrap(r)
}
