package grid

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Windows are the windows of one fixed definition, from a first one on.
type Windows struct {
	Index int // of the definition in its operator
	shape *shape.Shape
	first eventtime.Interval
}

// NewWindows returns the windows of s that start after since, or all of them
// if since is eventtime.MinTime.
func NewWindows(index int, s *shape.Shape, since eventtime.Time) Windows {
	ws := Windows{index, s, eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MinTime}}
	if since == eventtime.MinTime {
		return ws
	}
	first, ok := s.After(since)
	if latest, started := s.Latest(since); started {
		first, ok = s.Next(latest)
	}
	if ws.first = first; !ok {
		ws.first = eventtime.Interval{Start: eventtime.MaxTime, End: eventtime.MaxTime}
	}
	return ws
}

// After returns the first window that ends after t.
func (ws *Windows) After(t eventtime.Time) (eventtime.Interval, bool) {
	switch {
	case t == eventtime.MaxTime:
		return eventtime.Interval{}, false
	case t < ws.first.End:
		return ws.first, ws.first.Start < ws.first.End
	}
	return ws.shape.After(t)
}

// Next returns the window that follows w.
func (ws *Windows) Next(w eventtime.Interval) (eventtime.Interval, bool) { return ws.shape.Next(w) }

// Bin returns the bin that contains t, as this definition alone cuts time.
func (ws *Windows) Bin(t eventtime.Time) Bin {
	c := Uncut
	if t < ws.first.Start {
		c.End = ws.first.Start
		return c
	}
	if t <= shape.AnyTime().Start && ws.shape.Kind != shape.Band { // an endless band's slice starts here, where edges would overflow
		c.End = shape.AnyTime().Start + 1
		return c
	}
	c.Interval = ws.shape.Bin(t)
	if s := ws.shape; s.Kind == shape.Regular && c.End-c.Start == s.Slide && t >= ws.first.End {
		c.FirstEnd, c.LastEnd = c.End, c.Start+s.Size // starts and ends coincide, so no division is needed
		return c
	}
	c.Start = max(c.Start, ws.first.Start)
	if latest, ok := ws.shape.Latest(t); ok {
		c.LastEnd = latest.End
	}
	if c.Covered() {
		first, _ := ws.After(t)
		c.FirstEnd = first.End
	}
	return c
}
