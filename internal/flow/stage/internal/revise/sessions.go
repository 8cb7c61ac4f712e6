package revise

import (
	"slices"
	"sort"

	"github.com/tidemark/tidemark/eventtime"
)

// session is on the agenda until it is emitted, and again after each change.
type session struct {
	eventtime.Interval
	shown bool
}

// sessionAfter returns the index of the first session that ends after t.
func sessionAfter(sessions []session, t eventtime.Time) int {
	return sort.Search(len(sessions), func(i int) bool { return sessions[i].End > t })
}

// joinSession updates the sessions for a new event, which may open, extend or bridge them.
func (w *Windows[K, V, R]) joinSession(g *group[K], index int, t eventtime.Time) {
	sessions, own := g.sessions[index], eventtime.Interval{Start: t, End: t + w.definitions[index].Size}
	from := sessionAfter(sessions, t)
	to, joined := from, own
	for ; to < len(sessions) && sessions[to].Start < own.End; to++ {
		joined = eventtime.Interval{Start: min(joined.Start, sessions[to].Start), End: max(joined.End, sessions[to].End)}
	}
	w.replaceSessions(g, index, from, to, joined)
}

// leaveSession updates the sessions for a removed event, which may end, shorten or split its
// session.
func (w *Windows[K, V, R]) leaveSession(g *group[K], index int, at Place) {
	i := sessionAfter(g.sessions[index], at.Time)
	old := g.sessions[index][i].Interval
	var parts []eventtime.Interval
	before, after := g.previous(at), g.from(at)
	if before != nil && old.Contains(before.last) {
		parts = append(parts, eventtime.Interval{Start: old.Start, End: before.last + w.definitions[index].Size})
	}
	switch {
	case after == nil || !old.Contains(after.Time):
	case len(parts) > 0 && parts[0].Contains(after.Time):
		parts[0] = old
	default:
		parts = append(parts, eventtime.Interval{Start: after.Time, End: old.End})
	}
	w.replaceSessions(g, index, i, i+1, parts...)
}

func (w *Windows[K, V, R]) replaceSessions(g *group[K], index, from, to int, bounds ...eventtime.Interval) {
	sessions := g.sessions[index]
	if to-from != 1 || len(bounds) != 1 || bounds[0] != sessions[from].Interval {
		for _, old := range sessions[from:to] {
			if w.unlist(due[K]{old.Interval, index, g}); old.shown {
				w.retracted = append(w.retracted, due[K]{old.Interval, index, g})
			}
		}
		var fresh [2]session
		for i, span := range bounds {
			fresh[i].Interval = span
		}
		g.sessions[index] = slices.Replace(sessions, from, to, fresh[:len(bounds)]...)
	}
	for _, span := range bounds {
		w.list(due[K]{span, index, g})
	}
}
