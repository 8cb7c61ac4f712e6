// Package aggregate defines aggregate functions, and provides the exact ones. Package sketch has
// the approximate ones.
//
// Pass a [Function], such as [Sum], to a pipeline, an operator or a rolling window. [Over] applies
// one to a field of your events, [Where] filters its values, [All] computes several in one pass,
// and [Define] creates your own.
//
// Values are combined in order of event time, and in order of arrival if their times are equal.
// Each function's comment gives its result for no values, which is also the result of an empty
// window.
//
// The functions here return no error. Instead, the pipeline or operator that is given an invalid
// Function reports it.
//
// Costs are given for each value that is added, and for each merge of two partial aggregates. In
// them, n is the number of values in a window.
package aggregate

import (
	"cmp"
	"errors"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Function aggregates values of type V into a result of type R. It has no state, so any number of
// jobs may share it. The zero value is not valid.
type Function[V, R any] column.Ref[V, R]

func wrap[V, R any](r column.Recipe[V, R]) Function[V, R] { return Function[V, R](column.Wrap(r)) }

// recipeOf, unless and selecting are not methods, because every method is compiled for every type of Function that a program names.
func recipeOf[V, R any](f Function[V, R]) column.Recipe[V, R] { return column.Ref[V, R](f).Recipe() }

// unless returns f, marked as invalid if err is not nil.
func unless[V, R any](err error, f Function[V, R]) Function[V, R] {
	r := recipeOf(f)
	r.Err = cmp.Or(r.Err, err)
	return wrap(r)
}

// needs returns the error for a nil func argument, or nil if it was given.
func needs(given bool) error {
	if !given {
		return errors.New("one of its arguments is a nil func")
	}
	return nil
}

// selecting marks f as depending only on the best values under some comparisons, as a minimum does.
// That lets rolling.NewDeque run it.
func selecting[V, R any](f Function[V, R], contests ...func(newer, older V) bool) Function[V, R] {
	r := recipeOf(f)
	r.Contests = contests
	return wrap(r)
}

// String returns the function's name.
func (f Function[V, R]) String() string { return recipeOf(f).Name }

// Properties returns the algebraic properties of the function.
func (f Function[V, R]) Properties() Properties { return Properties(recipeOf(f).Properties) }

// Properties are the algebraic properties of a function. The more a function declares, the cheaper
// it is to run. Declaring none is always correct.
type Properties struct {
	// Associative means that merging the accumulators of two adjacent runs of values gives the
	// accumulator of the combined run. Windows can then share partial aggregates.
	Associative bool
	// Commutative means that the order of the values does not matter. Without it, the events are
	// kept, so that a late one can be inserted in its place.
	Commutative bool
	// Invertible means that Remove undoes Add exactly. A floating-point sum is not invertible,
	// because of rounding.
	Invertible bool
	// SizePreserving means that the accumulator does not grow with the number of values.
	SizePreserving bool
}

var (
	algebraic = Properties{Associative: true, Commutative: true, SizePreserving: true}
	holistic  = Properties{Associative: true, Commutative: true, Invertible: true}
)

// Spec describes a function for [Define]. The function adds values of type V to an accumulator of
// type A, and computes a result of type R from that.
type Spec[V, A, R any] struct {
	// Name identifies the function in errors and snapshots. Change it when you change what the
	// function computes, so that an old snapshot is not restored by mistake.
	Name       string
	Properties Properties

	// New returns an empty accumulator. If New is nil, the zero A is used.
	New func() A
	// Add returns acc with v added. It may change acc in place.
	Add func(acc A, v V) A
	// Merge returns into with the values of from added, which are the later ones. It may change
	// into in place. It must not change from, or return anything that shares memory with it. Merge
	// is required if the function is Associative.
	Merge func(into, from A) A
	// Remove returns acc without v, which was added earlier. It may change acc in place. Remove is
	// required if the function is Invertible.
	Remove func(acc A, v V) A
	// Result computes the result from acc. The result must not share memory with acc.
	Result func(acc A) R

	// Marshal and Unmarshal store an accumulator in snapshots. You can omit both if A is plain
	// data, with no pointer or interface in it. See package snapshot.
	//
	// A snapshot stores the accumulator only if the function is Associative and Commutative, and is
	// also SizePreserving or not Invertible. For any other function it stores the values instead,
	// so V must be plain data.
	Marshal   func(acc A) ([]byte, error)
	Unmarshal func(data []byte) (A, error)
}

// Define returns the function that spec describes. If spec is incomplete, the pipeline or operator
// that is given the function reports that.
func Define[V, A, R any](spec Spec[V, A, R]) Function[V, R] {
	r := column.Cheapest(opsOf(spec))
	if (spec.Marshal == nil) != (spec.Unmarshal == nil) {
		r.Err = errors.New("it needs both Marshal and Unmarshal, or neither")
	}
	return wrap(r)
}

// mergeable is Define for a function that is associative and commutative, and has a bounded accumulator. It compiles faster.
func mergeable[V, A, R any](spec Spec[V, A, R]) Function[V, R] {
	return wrap(column.Merging(opsOf(spec)))
}

func opsOf[V, A, R any](spec Spec[V, A, R]) column.Ops[V, A, R] {
	ops := column.Ops[V, A, R]{Name: spec.Name, Properties: column.Properties(spec.Properties), New: spec.New, Merge: spec.Merge, Remove: spec.Remove}
	if spec.Add != nil && spec.Result != nil {
		ops.Add = func(acc A, _ eventtime.Time, v V) A { return spec.Add(acc, v) }
		ops.Result = func(acc A) (R, error) { return spec.Result(acc), nil }
	}
	if spec.Marshal != nil && spec.Unmarshal != nil {
		ops.Codec = codec.FromFuncs(spec.Marshal, spec.Unmarshal)
	}
	return ops
}
