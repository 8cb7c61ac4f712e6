package parts

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Query reads the part that retains all events of span, or else the one that retains the most. If both layouts
// have them all, it reads the layout by time, whose slices are finer. version is the snapshot format in which to
// copy accumulators.
func (s *Set) Query(id keys.ID, span eventtime.Interval, version int) (view column.Slot, covered eventtime.Interval, err error) {
	s.Frame.Empty = false
	s.Enter(id)
	defer s.Leave()
	fixed, byKey := eventtime.MaxTime, eventtime.MaxTime
	if s.hasFixedApart() {
		fixed = s.RetainedFrom()
	}
	if s.keyTakes != nil {
		byKey = s.keyTakes.Retains(id)
	}
	switch recent := s.recentFrom(id, span); {
	case max(span.Start, recent) < min(fixed, byKey):
		covered, err = eventtime.Interval{Start: min(max(span.Start, recent), span.End), End: span.End}, s.IndexRecent(version)
		view = s.keyTakes.Recent(id, covered)
	case s.hasFixedApart() && fixed <= max(span.Start, byKey):
		view, covered = s.fixed.Query(id, span)
	default:
		view, covered = s.keyTakes.Query(id, span)
	}
	return view, covered, err
}

// recentFrom returns the time from which the windows that depend on order have all of a key's events, up to the end of span.
func (s *Set) recentFrom(id keys.ID, span eventtime.Interval) eventtime.Time {
	if len(s.InOrder) == 0 {
		return eventtime.MaxTime
	}
	from := s.keyTakes.RecentFrom()
	for _, u := range s.unseen[id] {
		if u.Index == expiredAlone || u.Start < span.End && s.All[u.Index].InOrder && !slices.ContainsFunc(s.InOrder, sawAll) {
			from = max(from, u.End)
		}
	}
	return from
}

func sawAll(d *layout.Definition) bool { return d.Since == eventtime.MinTime }

// IndexRecent is as in package bykey.
func (s *Set) IndexRecent(version int) error { return s.keyTakes.IndexRecent(version) }

// Recent returns a view of a key's events in (t-length, t]. It fails if some of them are not retained, or if an
// event at t would be dropped.
func (s *Set) Recent(id keys.ID, t eventtime.Time, length time.Duration) (view column.Slot, ok bool) {
	if s.Frame.Empty = false; s.Focus == keys.None { // the key may still have the focus from its event at t
		s.Enter(id)
		defer s.Leave()
	}
	span := eventtime.Interval{Start: t.Add(-length) + 1, End: t + 1}
	if t < s.Horizon() || span.Start < s.recentFrom(id, span) {
		return view, false
	}
	return s.keyTakes.Recent(id, span), true
}

// HasInOrder reports whether a key has events in windows that depend on order.
func (s *Set) HasInOrder(id keys.ID) bool { return s.byKey != nil && s.byKey.HasInOrder(id) }

// Peek emits a key's unexpired sessions and fixed and zoned windows, those of one layout after those of the other.
func (s *Set) Peek(id keys.ID) {
	s.Enter(id)
	defer s.Leave()
	if s.zoned != nil {
		s.zoned.Peek(id)
	}
	for _, l := range s.layouts {
		if l.Has(id) {
			l.Peek(id)
		}
	}
}
