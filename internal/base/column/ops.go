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
	// Timed says that Add puts values in order by their times itself, so that
	// a function which is not commutative need not keep its events.
	Timed bool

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

// Recipe picks the cheapest kind of column that the properties allow.
func (o Ops[V, A, R]) Recipe() Recipe[V, R] {
	r := Recipe[V, R]{Name: o.Name, Properties: o.Properties, Err: o.check()}
	if o.New == nil {
		o.New = func() (zero A) { return zero }
	}
	if o.Codec.Encode == nil {
		o.Codec = codec.For[A]()
	}
	r.Bare = func() Column[V, R] { return &merging[V, A, R]{ops: o} }
	values := codec.For[V]()
	switch p := o.Properties; {
	case p.Invertible && p.Commutative && !p.SizePreserving:
		r.Layout, r.Needs = "values "+values.Layout, Needs{Views: true, OnlyViews: true}
		r.New = func() Column[V, R] { return &sliding[V, A, R]{ops: o, values: values} }
	case p.Associative && (p.Commutative || o.Timed):
		r.Layout, r.Needs.Leaves = o.Codec.Layout, !p.SizePreserving
		copyable := !inspect.Holds(reflect.TypeFor[A](), reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Chan, reflect.Func)
		r.New = func() Column[V, R] { return &merging[V, A, R]{ops: o, copyable: copyable} }
	default:
		replay := !p.Associative || !p.SizePreserving
		r.Layout, r.Needs.Leaves = "events "+values.Layout, replay
		r.New = func() Column[V, R] { return &ordered[V, A, R]{ops: o, values: values, replay: replay} }
	}
	return r
}

func (o Ops[V, A, R]) check() error {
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
