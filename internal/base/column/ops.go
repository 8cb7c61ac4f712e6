package column

import (
	"errors"
	"reflect"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/inspect"
)

// Ops is a function given by its operations on an accumulator of type A.
type Ops[V, A, R any] struct {
	Name       string
	Properties Properties

	New    func() A // nil: the zero A
	Add    func(acc A, t eventtime.Time, v V) A
	Merge  func(into, from A) A
	Remove func(acc A, v V) A
	Result func(acc A) (R, error)
	// Tidy, if set, is [Accumulators.Tidy]. It changes acc in place.
	Tidy func(acc A)
	// Sort, if set, puts values in the order in which a view takes them fastest.
	Sort  func(values []V)
	Codec codec.Of[A] // zero: codec.For
}

// Each kind of column has a constructor of its own, and none is a method. The compiler instantiates every method
// of a generic type, but only the functions that are called, so a program compiles only the kinds that it uses.

// Cheapest picks the kind of column that suits the properties. It is for functions that users define.
func Cheapest[V, A, R any](o Ops[V, A, R]) Recipe[V, R] {
	switch p := o.Properties; {
	case p.Invertible && p.Commutative && !p.SizePreserving:
		return Sliding(o)
	case p.Associative && p.Commutative:
		return Merging(o)
	}
	return Ordered(o)
}

// Merging keeps one accumulator in each slot. The function must be associative. It must also be
// commutative, unless its accumulator keeps track of the events' times.
func Merging[V, A, R any](o Ops[V, A, R]) Recipe[V, R] {
	r := bareRecipe(&o)
	r.Layout, r.Needs.Leaves = o.Codec.Layout, !o.Properties.SizePreserving
	copyable := !inspect.Holds(reflect.TypeFor[A](), reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Chan, reflect.Func)
	r.New = func() Column[V, R] { return &merging[V, A, R]{ops: o, copyable: copyable} }
	return r
}

// Sliding keeps the values, and moves them in and out of one accumulator. The function must be commutative and invertible.
func Sliding[V, A, R any](o Ops[V, A, R]) Recipe[V, R] {
	r, values := bareRecipe(&o), codec.For[V]()
	r.Layout, r.Needs = "values "+values.Layout, Needs{Views: true, OnlyViews: true}
	r.New = func() Column[V, R] { return &sliding[V, A, R]{ops: o, values: values} }
	return r
}

// Ordered keeps the events, and adds them in order of time. It suits any function.
func Ordered[V, A, R any](o Ops[V, A, R]) Recipe[V, R] {
	r, values := bareRecipe(&o), codec.For[V]()
	replay := !o.Properties.Associative || !o.Properties.SizePreserving
	r.Layout, r.Needs.Leaves = "events "+values.Layout, replay
	r.New = func() Column[V, R] { return &ordered[V, A, R]{ops: o, values: values, replay: replay} }
	return r
}

// bareRecipe fills in o's defaults, and returns what the three kinds have in common.
func bareRecipe[V, A, R any](o *Ops[V, A, R]) Recipe[V, R] {
	if o.New == nil {
		o.New = func() (zero A) { return zero }
	}
	if o.Codec.Encode == nil {
		o.Codec = codec.For[A]()
	}
	return Recipe[V, R]{Name: o.Name, Properties: o.Properties, Err: check(o), Bare: func() Column[V, R] { return &merging[V, A, R]{ops: *o} }}
}

func check[V, A, R any](o *Ops[V, A, R]) error {
	switch p := o.Properties; {
	case o.Add == nil || o.Result == nil:
		return errors.New("it needs Add and Result")
	case p.Associative && o.Merge == nil:
		return errors.New("it is declared associative, so it needs Merge")
	case p.Invertible && o.Remove == nil:
		return errors.New("it is declared invertible, so it needs Remove")
	}
	return nil
}

// lazy is an accumulator that is made on first use, so that an empty slot costs nothing.
type lazy[A any] struct {
	acc  A
	made bool
}

func (l *lazy[A]) get(fresh func() A) A {
	if !l.made {
		l.acc, l.made = fresh(), true
	}
	return l.acc
}
