// Package windowtypes defines windows. A definition is pure arithmetic: it has
// no state, and any number of operators may share it.
//
// The constructors do not fail. A bad definition is reported, by name, when an
// operator is given it.
package windowtypes

import (
	"errors"
	"iter"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Definition describes a family of windows. The zero value is not valid.
//
// It is == only to copies of itself. To see whether two that were made apart
// are alike, compare what [Definition.String] returns.
type Definition shape.Ref

func define(s shape.Shape) Definition { return Definition(shape.Wrap(&s)) }

var undefined = &shape.Shape{Text: "undefined", Err: errors.New("the zero Definition describes no windows")}

func (d Definition) shape() *shape.Shape {
	if s := shape.Ref(d).Shape(); s != nil {
		return s
	}
	return undefined
}

// String returns the text form, which [Parse] reads for every definition but
// those from [Marker] and [Custom].
func (d Definition) String() string { return d.shape().Text }

// Containing yields the windows that contain t, in order. It yields nothing
// for sessions and count, marker and trailing windows, whose bounds depend on the events.
// Outside the years 1800 to 2200, windows may be missing because they do not fit.
func (d Definition) Containing(t eventtime.Time) iter.Seq[eventtime.Interval] {
	return func(yield func(eventtime.Interval) bool) {
		s := d.shape()
		if s.Err != nil || !s.Fixed() {
			return
		}
		for w, ok := s.After(t); ok && w.Contains(t) && yield(w); {
			w, ok = s.Next(w)
		}
	}
}
