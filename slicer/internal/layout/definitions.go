package layout

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/grid"
	"github.com/tidemark/tidemark/windowtypes"
)

// Definition is a window definition in use.
type Definition struct {
	Window  windowtypes.Definition
	Shape   *shape.Shape
	Index   int32
	Since   eventtime.Time // the newest timestamp when it was added; MinTime if it has seen every event
	Removed bool
	Windows grid.Windows // if it is fixed
	// InOrder says that its windows depend on the order of events, so package inorder computes them. Lane is then
	// its position among such definitions.
	InOrder bool
	Lane    int
}

// Slides reports whether a window overlaps the next.
func (d *Definition) Slides() bool { return d.Shape.Size > d.Shape.Slide && d.Shape.Slide > 0 }

// Length returns the gap of a session, or the usual length of a window.
func (d *Definition) Length() time.Duration { return time.Duration(d.Shape.Size) }

// Trails returns the length of a trailing window, and 0 for any other.
func (d *Definition) Trails() time.Duration {
	if d.Shape.Kind != shape.Trailing {
		return 0
	}
	return d.Length()
}

// Reach returns an upper bound on the length of a zoned or trailing window.
func (d *Definition) Reach() time.Duration { return 2 * d.Length() }

// After returns the first fixed window that ends after t, which may be any time.
func (d *Definition) After(t eventtime.Time) (eventtime.Interval, bool) {
	return d.Windows.After(max(t, d.Shape.ValidTimes().Start-1))
}

// FirstStart returns the earliest start of a window that cannot contain an event from before the definition was
// added.
func (d *Definition) FirstStart() eventtime.Time {
	switch {
	case d.Since == eventtime.MinTime:
		return d.Since
	case d.Shape.Fixed():
		first, _ := d.After(d.Since)
		return d.Shape.Stated(first).Start
	case d.Shape.Kind == shape.Trailing:
		return d.Since
	case d.Shape.Kind == shape.Session:
		return d.Since + d.Shape.Size
	}
	return d.Since + 1
}

// Definitions holds the definitions, and what Arrange derives from them.
type Definitions struct {
	All []*Definition // by index, with those that were removed

	Fixed, Zoned, Sessions, InOrder []*Definition
	// These are the kinds in InOrder.
	Counts, HeldSessions, Trailing []*Definition
	Marker                         *Definition
	// HasHadSessions also counts those that were removed.
	HasHadSessions bool
	// Valid are the times that an event may have.
	Valid     eventtime.Interval
	hasCustom bool
	Cuts
}

// Cuts is the part of Definitions that depends on when each definition was added.
type Cuts struct {
	// Events arrive near the newest time, and slices expire near the oldest. A grid is fastest near its last
	// lookup, so each of the two has its own.
	Grid, trailingGrid *grid.Grid
	// Usual is Valid without the times of the windows that an added definition leaves out. For sessions and zoned
	// windows those depend on the key, and HidesByKey is then set.
	Usual      eventtime.Interval
	HidesByKey bool
}

// SetSince changes when a definition was added. Call Recut afterwards.
func (d *Definition) SetSince(since eventtime.Time) {
	if d.Since = since; d.Shape.Fixed() {
		d.Windows = grid.NewWindows(int(d.Index), d.Shape, since)
	}
}

// hidesUntil returns the end of the windows that an added definition leaves out for all keys.
func (d *Definition) hidesUntil() eventtime.Time {
	switch {
	case d.Shape.Kind == shape.Trailing:
		return d.Since + d.Shape.Size
	case !d.Shape.Fixed():
		return d.FirstStart()
	}
	if open, ok := d.Shape.Latest(d.Since); ok {
		return open.End
	}
	return eventtime.MinTime
}

// Recut recomputes the Cuts.
func (ds *Definitions) Recut() {
	windows := make([]grid.Windows, len(ds.Fixed))
	for i, d := range ds.Fixed {
		windows[i] = d.Windows
	}
	ds.Cuts = Cuts{Grid: grid.New(windows), trailingGrid: grid.New(windows), Usual: ds.Valid}
	for _, d := range ds.All {
		if !d.Removed && d.Since != eventtime.MinTime {
			ds.Usual.Start = max(ds.Usual.Start, d.hidesUntil())
			ds.HidesByKey = ds.HidesByKey || d.Shape.Kind == shape.Session || d.Shape.Kind == shape.Zoned
		}
	}
}

// Ranks reports whether there is a count or marker definition.
func (ds *Definitions) Ranks() bool { return len(ds.Counts) > 0 || ds.Marker != nil }

// NeededUntil returns the horizon at which no fixed window needs the slice that begins at start any more.
func (ds *Definitions) NeededUntil(start eventtime.Time) eventtime.Time {
	return max(ds.TrailingBin(start).LastEnd, start)
}

// TrailingBin is Grid.At for the time of an old slice.
func (ds *Definitions) TrailingBin(t eventtime.Time) *grid.Bin { return ds.trailingGrid.At(t) }

// Define adds a definition that has been validated. Call Arrange afterwards.
func (s *State) Define(window windowtypes.Definition, since eventtime.Time) (*Definition, error) {
	d := &Definition{Window: window, Shape: shape.Ref(window).Shape(), Index: int32(len(s.All))}
	if s.ClosedRight && d.Shape.Kind <= shape.Zoned {
		d.Shape = d.Shape.ClosedRight()
	}
	d.InOrder = d.Shape.InOrderUnder(s.Rules.HoldSessions())
	isMarker := func(d *Definition) bool { return !d.Removed && d.Shape.Kind == shape.Marker }
	if isMarker(d) && slices.ContainsFunc(s.All, isMarker) {
		return nil, fmt.Errorf("%w: window %s: a job can have only one marker definition", fault.ErrConfig, window)
	}
	for _, t := range [...]eventtime.Time{since, s.Ahead} {
		if t != eventtime.MinTime && !d.Shape.ValidTimes().Contains(t) {
			return nil, fmt.Errorf("%w: window %s is too long for an event at %v", fault.ErrConfig, window, t)
		}
	}
	d.SetSince(since)
	s.All = append(s.All, d)
	return d, nil
}

// Arrange recomputes what is derived from the definitions. Call it after they change.
func (s *State) Arrange() {
	ds := Definitions{All: s.All, Valid: shape.AnyTime()}
	for _, d := range ds.All {
		valid := d.Shape.ValidTimes()
		ds.Valid = eventtime.Interval{Start: max(ds.Valid.Start, valid.Start), End: min(ds.Valid.End, valid.End)}
		ds.HasHadSessions = ds.HasHadSessions || d.Shape.Kind == shape.Session
		if d.InOrder && !d.Removed {
			d.Lane, ds.InOrder = len(ds.InOrder), append(ds.InOrder, d)
		}
		switch kind := d.Shape.Kind; {
		case d.Removed:
		case d.Shape.Fixed():
			ds.Fixed = append(ds.Fixed, d)
			ds.hasCustom = ds.hasCustom || kind == shape.Tiled && d.Shape.Size == 0
		case kind == shape.Zoned:
			ds.Zoned = append(ds.Zoned, d)
		case kind == shape.Trailing:
			ds.Trailing = append(ds.Trailing, d)
		case kind == shape.Session && d.InOrder:
			ds.HeldSessions = append(ds.HeldSessions, d)
		case kind == shape.Session:
			ds.Sessions = append(ds.Sessions, d)
		case kind == shape.Count:
			ds.Counts = append(ds.Counts, d)
		default:
			ds.Marker = d
		}
	}
	ds.Recut()
	s.Definitions, s.NextDue = ds, eventtime.MinTime
	s.planMerging()
}

// RetainedFrom returns the start of the earliest fixed window that has not expired.
func (s *State) RetainedFrom() eventtime.Time {
	from := eventtime.MaxTime
	for _, d := range s.Fixed {
		if w, ok := d.After(s.Horizon()); ok {
			from = min(from, w.Start)
		}
	}
	return from
}

// Cover returns the interval that a query for span covers. It narrows span to the time from retained on, and
// widens it until it cuts no slice. sliceAt returns bounds on the events of the last slice that starts at or
// before a time.
func Cover(span eventtime.Interval, retained eventtime.Time, sliceAt func(eventtime.Time) (eventtime.Interval, bool)) eventtime.Interval {
	covered := eventtime.Interval{Start: max(span.Start, retained), End: span.End}
	if covered.Start >= covered.End {
		return eventtime.Interval{Start: span.End, End: span.End}
	}
	if slice, ok := sliceAt(covered.Start); ok && slice.Contains(covered.Start) {
		covered.Start = slice.Start
	}
	if slice, ok := sliceAt(covered.End - 1); ok {
		covered.End = max(covered.End, slice.End)
	}
	return covered
}
