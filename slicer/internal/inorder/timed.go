package inorder

import (
	"cmp"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Sessions and trailing windows end at a time. They are final once the horizon, or a later released event, has
// reached it.

// joinSessions puts an event into each definition's session, and reports whether it opens one.
func (w *Windows) joinSessions(k *key, h *held) (opens bool) {
	for _, d := range w.HeldSessions {
		l := &k.lanes[d.Lane]
		if h.t <= d.Since {
			continue
		}
		if l.start == never {
			l.start, l.end, l.first, l.closed, opens = h.t, h.t, k.count, false, true
		}
		switch {
		case h.closes:
			l.end, l.closed = h.t+1, true
		case !l.closed:
			reach := layout.Later(h.t, cmp.Or(h.gap, d.Length()))
			l.end = min(max(l.end, reach), layout.Later(l.start, cmp.Or(d.Shape.Longest, eventtime.Forever)))
		}
	}
	return opens
}

// listSessions lists a key's sessions that end at or before t.
func (w *Windows) listSessions(id keys.ID, k *key, t eventtime.Time) {
	for _, d := range w.HeldSessions {
		if l := &k.lanes[d.Lane]; l.start != never && l.end <= t {
			w.listOpen(id, k, d, l.end, layout.Complete)
		}
	}
}

// listOpen lists and ends d's open session or marker window, if there is one.
func (w *Windows) listOpen(id keys.ID, k *key, d *layout.Definition, end eventtime.Time, kind layout.Kind) {
	l := &k.lanes[d.Lane]
	if l.start != never && l.start >= d.FirstStart() && l.first < k.count {
		w.Agenda.Listed.Add(id, d, eventtime.Interval{Start: l.start, End: end}, kind).Ranks = eventtime.Interval{Start: l.first, End: k.count}
	}
	l.start = never
}

// listTrailing lists the trailing windows that end at the key's last event. It leaves Ranks.Start unset: View
// finds it from the start time.
func (w *Windows) listTrailing(id keys.ID, k *key) {
	k.trails = false
	for _, d := range w.Trailing {
		if start := k.instant.Add(-d.Length()); start >= d.Since && !w.AnswersOnly {
			w.Agenda.Listed.Add(id, d, eventtime.Interval{Start: start, End: k.instant}, layout.Complete).Ranks.End = k.count
		}
	}
}
