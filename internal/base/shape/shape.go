// Package shape is the arithmetic behind a window definition.
package shape

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Kind says how a definition's windows are cut.
type Kind uint8

// The kinds up to Band are fixed: their edges do not depend on the events.
const (
	Regular Kind = iota // tumbling and sliding, and ranks of a count window
	Tiled               // calendar units and users' edges
	Band
	Session
	Count
	Marker
)

// Shape is a window definition, laid open.
type Shape struct {
	Kind Kind
	Text string
	Err  error // why the definition is bad, if it is

	// Regular: window k is [Offset + k*Slide, +Size), with 0 <= Offset < Slide.
	// Count: the same, in ranks. Session: Size is the gap.
	// Tiled: Size is about a window's length, or 0 if that is not known.
	Size, Slide, Offset eventtime.Time

	Around func(eventtime.Time) eventtime.Interval // Tiled
	Bounds eventtime.Interval                      // Band
}

// Ref is the underlying type of the public definition. Converting to it is
// how packages of this module reach the Shape without exporting it.
type Ref struct{ shape *Shape }

// Wrap returns a reference to s.
func Wrap(s *Shape) Ref { return Ref{s} }

// Shape returns what r refers to, or nil for the zero Ref.
func (r Ref) Shape() *Shape { return r.shape }

// Fixed reports whether the edges are known without the events.
func (s *Shape) Fixed() bool { return s.Kind <= Band }

// AnyTime returns the times that an event can have. Those outside serve as flags.
func AnyTime() eventtime.Interval {
	return eventtime.Interval{Start: eventtime.MinTime + 2, End: eventtime.MaxTime - 1}
}

// ValidTimes returns the event times for which the arithmetic cannot overflow.
func (s *Shape) ValidTimes() eventtime.Interval {
	var reach eventtime.Time
	switch s.Kind {
	case Regular, Session:
		reach = max(s.Size, s.Slide)
	case Tiled:
		reach = eventtime.Time(2 * 366 * 24 * time.Hour)
	}
	return eventtime.Interval{Start: AnyTime().Start + 2*reach, End: AnyTime().End - reach}
}

// After returns the first window that ends after t.
func (s *Shape) After(t eventtime.Time) (eventtime.Interval, bool) {
	switch s.Kind {
	case Tiled:
		return s.tile(t), true
	case Band:
		return s.Bounds, t < s.Bounds.End
	}
	end := t + (s.Slide - s.sinceEdge(t, (s.Offset+s.Size)%s.Slide))
	return eventtime.Interval{Start: end - s.Size, End: end}, end > t
}

// Next returns the window that follows w.
func (s *Shape) Next(w eventtime.Interval) (eventtime.Interval, bool) {
	if s.Kind == Tiled || s.Kind == Band {
		if w.End == eventtime.MaxTime {
			return w, false
		}
		return s.After(w.End)
	}
	next := eventtime.Interval{Start: w.Start + s.Slide, End: w.End + s.Slide}
	return next, next.End > w.End
}

// Latest returns the last window that starts at or before t.
func (s *Shape) Latest(t eventtime.Time) (eventtime.Interval, bool) {
	switch s.Kind {
	case Tiled:
		return s.tile(t), true
	case Band:
		return s.Bounds, t >= s.Bounds.Start
	}
	start := t - s.sinceEdge(t, s.Offset)
	return eventtime.Interval{Start: start, End: start + s.Size}, true
}

// Bin returns the interval round t that no window's start or end cuts.
func (s *Shape) Bin(t eventtime.Time) eventtime.Interval {
	switch {
	case s.Kind == Tiled:
		return s.tile(t)
	case s.Kind != Band:
		sinceStart := s.sinceEdge(t, s.Offset)
		sinceEnd := sinceStart - s.Size%s.Slide
		if sinceEnd < 0 {
			sinceEnd += s.Slide
		}
		return eventtime.Interval{Start: t - min(sinceStart, sinceEnd), End: t + (s.Slide - max(sinceStart, sinceEnd))}
	case t < s.Bounds.Start:
		return eventtime.Interval{Start: eventtime.MinTime, End: s.Bounds.Start}
	case t >= s.Bounds.End:
		return eventtime.Interval{Start: s.Bounds.End, End: eventtime.MaxTime}
	}
	return s.Bounds
}

// sinceEdge returns how far t lies past the last time of the form phase + k*Slide.
func (s *Shape) sinceEdge(t, phase eventtime.Time) eventtime.Time {
	since := t%s.Slide - phase
	for since < 0 {
		since += s.Slide
	}
	return since
}

// tile always contains t, so that faulty edges cannot stall a walk over windows.
func (s *Shape) tile(t eventtime.Time) eventtime.Interval {
	if w := s.Around(t); w.Contains(t) {
		return w
	}
	return eventtime.Interval{Start: t, End: t.Add(1)}
}
