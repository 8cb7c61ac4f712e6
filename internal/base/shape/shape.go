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
	Regular Kind = iota // tumbling and sliding
	Cumulative
	Tiled // calendar units, and custom edges
	Band
	Zoned // calendar units in the zone that each event names
	Session
	Count
	Marker
	Trailing
	Pairs // the rows of a join of events
)

// Shape is the internal form of a windowtypes.Definition.
type Shape struct {
	Kind Kind
	Text string
	Err  error // why the definition is bad, if it is
	// Formerly is the shape that the same definition had in earlier releases, if that differs. A job restored from
	// a snapshot with that shape keeps it.
	Formerly *Shape

	// Regular: window k is [Offset + k*Slide, +Size), with 0 <= Offset < Slide.
	// Cumulative: windows start at Offset + k*Size, with 0 <= Offset < Size, and grow by Slide.
	// Count: as Regular, in ranks. Session: Size is the gap. Trailing: Size is the length.
	// Pairs: Size is the most by which a row's end lies after its start.
	// Tiled: Size is about a window's length, or 0 if that is not known.
	Size, Slide, Offset eventtime.Time

	Longest time.Duration // Session: its maximum length, or 0

	Around func(eventtime.Time) eventtime.Interval // Tiled: the window that contains a time
	Moved  func(offset time.Duration) Shape        // calendar unit: the same with another offset
	In     func(*time.Location) *Shape             // calendar unit without a zone: the same in a given zone
	Bounds eventtime.Interval                      // Band

	// Right says that the windows are closed on the right, and are stored shifted by 1 ns: see ClosedRight.
	Right bool
}

// Ref is the underlying type of the public definition. Converting to it is
// how packages of this module reach the Shape without exporting it.
type Ref struct{ shape *Shape }

// Wrap returns a reference to s.
func Wrap(s *Shape) Ref { return Ref{s} }

// Shape returns what r refers to, or nil for the zero Ref.
func (r Ref) Shape() *Shape { return r.shape }

// ZonedSuffix ends the text of a Zoned shape.
const ZonedSuffix = "@key"

// Zoned returns r in the zone of each event, if it is a calendar unit that names none. Otherwise it returns r.
func (r Ref) Zoned() Ref {
	if r.shape == nil || r.shape.In == nil || r.shape.Err != nil {
		return r
	}
	return Wrap(&Shape{Kind: Zoned, Text: r.shape.Text + ZonedSuffix, Size: r.shape.Size, In: r.shape.In})
}

// Fixed reports whether the edges are known without the events.
func (s *Shape) Fixed() bool { return s.Kind <= Band }

// InOrderUnder reports whether the windows' bounds depend on the order of events. heldSessions says that the job's
// function makes that true of all sessions.
func (s *Shape) InOrderUnder(heldSessions bool) bool {
	return s.Kind > Session || s.Kind == Session && (heldSessions || s.Longest > 0)
}

// Stepped reports whether a window ends at every Slide.
func (s *Shape) Stepped() bool { return s.Kind <= Cumulative }

// ClosedRight returns a fixed or zoned shape whose windows are (start, end] instead of [start, end). In whole
// nanoseconds that equals [start+1, end+1), so the rest of the code still sees half-open windows.
func (s *Shape) ClosedRight() *Shape {
	right := *s
	right.Right, right.Bounds = true, shifted(s.Bounds, 1)
	switch s.Kind {
	case Regular:
		right.Offset = (s.Offset + 1) % s.Slide
	case Cumulative:
		right.Offset = (s.Offset + 1) % s.Size
	case Tiled:
		right.Around = func(t eventtime.Time) eventtime.Interval { return shifted(s.Around(t.Add(-1)), 1) }
	case Zoned:
		right.In = func(zone *time.Location) *Shape { return s.In(zone).ClosedRight() }
	}
	return &right
}

// Stated returns a window's bounds as the user sees them, undoing the shift of ClosedRight.
func (s *Shape) Stated(w eventtime.Interval) eventtime.Interval {
	if s.Right {
		return shifted(w, -1)
	}
	return w
}

func shifted(w eventtime.Interval, by time.Duration) eventtime.Interval {
	return eventtime.Interval{Start: w.Start.Add(by), End: w.End.Add(by)}
}

// AnyTime returns the timestamps that an event can have. The few values outside it are reserved as sentinels.
func AnyTime() eventtime.Interval {
	return eventtime.Interval{Start: eventtime.MinTime + 2, End: eventtime.MaxTime - 1}
}

// ValidTimes returns the event times for which the arithmetic cannot overflow.
func (s *Shape) ValidTimes() eventtime.Interval {
	var reach eventtime.Time
	switch s.Kind {
	case Regular, Cumulative, Session, Trailing:
		reach = max(s.Size, s.Slide)
	case Tiled, Zoned:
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
	if s.Kind == Cumulative {
		return eventtime.Interval{Start: s.periodStart(t), End: end}, end > t
	}
	return eventtime.Interval{Start: end - s.Size, End: end}, end > t
}

// Next returns the window that follows w.
func (s *Shape) Next(w eventtime.Interval) (eventtime.Interval, bool) {
	if s.Kind != Regular && s.Kind != Count {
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
	case Cumulative:
		start := s.periodStart(t)
		return eventtime.Interval{Start: start, End: start + s.Size}, true
	}
	start := t - s.sinceEdge(t, s.Offset)
	return eventtime.Interval{Start: start, End: start + s.Size}, true
}

// Bin returns the longest interval that contains t, and that no window's start or end cuts.
func (s *Shape) Bin(t eventtime.Time) eventtime.Interval {
	switch {
	case s.Kind == Tiled:
		return s.tile(t)
	case s.Kind != Band:
		sinceStart := s.sinceEdge(t, s.Offset%s.Slide)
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

// periodStart returns the start of the cumulative windows that contain t.
func (s *Shape) periodStart(t eventtime.Time) eventtime.Time {
	return t - ((t%s.Size-s.Offset)%s.Size+s.Size)%s.Size
}

// tile returns Around(t), or one nanosecond if that does not contain t, so that a faulty custom definition cannot
// stall a loop over windows.
func (s *Shape) tile(t eventtime.Time) eventtime.Interval {
	if w := s.Around(t); w.Contains(t) {
		return w
	}
	return eventtime.Interval{Start: t, End: t.Add(1)}
}
