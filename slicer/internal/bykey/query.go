package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Retains returns the time from which this layout has all of a key's events.
func (l *Layout) Retains(id keys.ID) eventtime.Time {
	from := eventtime.MaxTime
	if l.hasFixed {
		from = l.RetainedFrom()
	}
	if l.Has(id) {
		from = min(from, l.key(id).firstSessionStart())
	}
	for _, d := range l.sessionDefs {
		from = min(from, max(l.Horizon(), d.Since.Add(1)))
	}
	return from
}

// Query implements layout.Layout.
func (l *Layout) Query(id keys.ID, span eventtime.Interval) (column.Slot, eventtime.Interval) {
	k := &key{rest: &l.nothingElse}
	if l.Has(id) {
		k = l.open(id)
	}
	covered := layout.Cover(span, l.Retains(id), func(t eventtime.Time) (eventtime.Interval, bool) { return l.sliceAt(k, t) })
	return l.read(&k.slices, reader{}, covered), covered
}

// sliceAt returns bounds on the events of the last slice that starts at or before t.
func (l *Layout) sliceAt(k *key, t eventtime.Time) (eventtime.Interval, bool) {
	s := k.slices.Floor(t)
	if s == nil {
		return eventtime.Interval{}, false
	}
	end := l.Furthest() + 1 // under a session, the slices that fixed windows no longer need are merged
	if bin := l.binAt(s.Start); bin.LastEnd > l.Horizon() || l.hasFixed && !l.HasHadSessions {
		end = l.Bounds(s.Start, bin).End
	}
	return eventtime.Interval{Start: s.Start, End: min(end, k.slices.startFrom(s.Start+1))}, true
}

// NextHolding implements layout.Layout.
func (l *Layout) NextHolding(id keys.ID, d *layout.Definition, t eventtime.Time) (eventtime.Interval, bool) {
	if !l.Has(id) {
		return eventtime.Interval{}, false
	}
	return layout.NextHolding(&l.key(id).slices.Tree, d, t)
}

// EachSlice implements layout.Layout. A held event counts as a slice.
func (l *Layout) EachSlice(visit func(keys.ID, eventtime.Time)) {
	for id := range l.each {
		for s := range l.key(id).slices.In(allTime) {
			visit(id, s.Start)
		}
	}
	for id, at := range l.ordered.EachHeld {
		visit(id, at)
	}
}

// SessionAround returns the bounds of a key's unexpired session that contains t.
func (l *Layout) SessionAround(id keys.ID, d *layout.Definition, t eventtime.Time) (eventtime.Interval, bool) {
	if l.Has(id) {
		if s := l.key(id).sessions[slices.Index(l.sessionDefs, d)].around(t); s != nil {
			return boundsOf(s), true
		}
	}
	return eventtime.Interval{}, false
}
