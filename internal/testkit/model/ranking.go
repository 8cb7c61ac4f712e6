package model

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
)

// markerArrival ranks a marker before the events of its time.
const markerArrival = -1

// ranking is a key's state under all count and marker definitions.
type ranking struct {
	held []event // events and markers whose rank may still change
	life *life   // nil before the first rank, and after an eviction
}

// life is what has been ranked since the key's last eviction.
type life struct {
	events []event
	last   eventtime.Time // of the last event or marker

	// The open marker window holds events[opened:].
	opened   int
	openedAt eventtime.Time
	marked   bool // a marker opened it
}

func (r *ranking) mark(t eventtime.Time) {
	r.held = append(r.held, event{time: t, arrival: markerArrival})
}

func (r *ranking) due(now progress, definitions []*definition, evictAfter time.Duration) (rows []row) {
	evictsBy := func(reached func(eventtime.Time) bool) {
		if r.life != nil && (evictAfter > 0 && reached(r.life.last.Add(evictAfter)) || reached(eventtime.MaxTime)) {
			for _, d := range definitions {
				rows = append(rows, r.life.unfinished(d)...)
			}
			r.life = nil
		}
	}
	slices.SortFunc(r.held, byRank)
	for ; len(r.held) > 0 && now.expired(r.held[0].time); r.held = r.held[1:] {
		e := r.held[0]
		evictsBy(func(deadline eventtime.Time) bool { return e.time >= deadline })
		if r.life == nil {
			r.life = new(life)
		}
		rows = append(rows, r.life.rank(e, definitions)...)
	}
	evictsBy(now.expired)
	return rows
}

// claim allows the operator a slice for each held event, and for each rank that the longest window spans.
func (r *ranking) claim(definitions []*definition, n *need) {
	n.key, n.slices = n.key || len(r.held) > 0 || r.life != nil, n.slices+len(r.held)
	if r.life != nil {
		longest := 0
		for _, d := range definitions {
			longest = max(longest, int(d.Size))
		}
		n.slices += min(longest+1, len(r.life.events))
	}
}

// rank appends an event or marker, and returns the windows that it finishes.
func (l *life) rank(e event, definitions []*definition) (rows []row) {
	l.last = e.time
	isMarker := e.arrival == markerArrival
	if !isMarker {
		if len(l.events) == 0 && !l.marked {
			l.openedAt = e.time
		}
		l.events = append(l.events, e)
	}
	for _, d := range definitions {
		first := len(l.events) - int(d.Size)
		switch {
		case isMarker && d.Kind == shape.Marker:
			rows = append(rows, l.markerWindow(d, e.time, slicer.Complete)...)
			l.opened, l.openedAt, l.marked = len(l.events), e.time, true
		case !isMarker && d.Kind == shape.Count && first >= 0 && first%int(d.Slide) == 0:
			rows = append(rows, l.countWindow(d, first, slicer.Complete)...)
		}
	}
	return rows
}

func (l *life) unfinished(d *definition) []row {
	total := len(l.events)
	if total == 0 {
		return nil
	}
	if d.Kind == shape.Marker {
		return l.markerWindow(d, l.events[total-1].time+1, slicer.Partial)
	}
	first, shown := 0, 0
	for ; first < total && (first+int(d.Size) <= total || !d.sawWhole(l.events[first].time)); first += int(d.Slide) {
		if d.sawWhole(l.events[first].time) {
			shown = first + int(d.Size)
		}
	}
	if total <= max(first, shown) {
		return nil
	}
	return l.countWindow(d, first, slicer.Partial)
}

// sawWhole reports whether a window with this start begins after the definition was added.
func (d *definition) sawWhole(start eventtime.Time) bool { return start > d.since }

// countWindow returns the window from rank first to the last rank so far.
func (l *life) countWindow(d *definition, first int, kind slicer.Kind) []row {
	events := l.events[first:]
	bounds := eventtime.Interval{Start: events[0].time, End: events[len(events)-1].time}
	if !d.sawWhole(bounds.Start) {
		return nil
	}
	return []row{{definition: d, bounds: bounds, seq: int64(first) / int64(d.Slide), kind: kind, events: events}}
}

func (l *life) markerWindow(d *definition, end eventtime.Time, kind slicer.Kind) []row {
	if l.opened == len(l.events) || !d.sawWhole(l.openedAt) || !l.marked && d.since != eventtime.MinTime {
		return nil
	}
	return []row{{definition: d, bounds: eventtime.Interval{Start: l.openedAt, End: end}, kind: kind, events: l.events[l.opened:]}}
}
