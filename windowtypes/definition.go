// Package windowtypes defines the windows that a pipeline or an operator computes.
//
// [Tumbling], [Sliding], [Cumulative], [Calendar], [Band] and [Custom] windows have fixed edges,
// which are the same for every key. The bounds of [Session], [CappedSession], [Trailing], [Count]
// and [Marker] windows depend on each key's events.
//
// A [Definition] has no state, so any number of jobs may share one. The constructors return no
// error. Instead, the pipeline or operator that is given an invalid definition reports it by name.
package windowtypes

import (
	"errors"
	"iter"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Definition describes a family of windows, such as all tumbling windows of one minute. The zero
// value is not valid.
//
// A Definition is == only to its own copies, so Tumbling(time.Minute) != Tumbling(time.Minute). To
// compare two that were created separately, compare the results of [Definition.String].
type Definition shape.Ref

func define(s shape.Shape) Definition { return Definition(shape.Wrap(&s)) }

var undefined = &shape.Shape{Text: "undefined", Err: errors.New("the zero Definition describes no windows")}

func (d Definition) shape() *shape.Shape {
	if s := shape.Ref(d).Shape(); s != nil {
		return s
	}
	return undefined
}

// String returns the definition's text form, such as "sliding:1m/10s". [Parse] can read it back,
// except for [Marker] and [Custom] windows.
func (d Definition) String() string { return d.shape().Text }

// Containing yields the windows that contain t, in order. It yields nothing for session, count,
// marker and trailing windows, whose bounds depend on the events. Outside the years 1800 to 2200,
// it may omit windows whose bounds do not fit in an eventtime.Time.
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
