package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// takes says whether a session definition takes an event that belongs to it.
func (l *Layout) takes(d *layout.Definition, list *sessionList, t eventtime.Time) bool {
	return t >= list.expiredEnd && (t+d.Shape.Size > l.Horizon() || list.around(t) != nil)
}

// judgeSessions returns the verdict of the session definitions. k is nil for a key that has no state.
func (l *Layout) judgeSessions(k *key, t eventtime.Time) (v layout.Verdict) {
	for i, d := range l.sessionDefs {
		switch {
		case t <= d.Since:
		case k == nil:
			v.Record(t+d.Shape.Size > l.Horizon())
		default:
			v.Record(l.takes(d, &k.sessions[i], t))
		}
	}
	return v
}

// opensSession reports whether an event at t would start a session, or move a start.
func (l *Layout) opensSession(k *key, t eventtime.Time) bool {
	for i, d := range l.sessionDefs {
		if list := &k.sessions[i]; t > d.Since && l.takes(d, list, t) && list.around(t) == nil {
			return true
		}
	}
	return false
}

// joinSessions puts an event into the sessions that take it, and returns the
// latest of their starts.
func (l *Layout) joinSessions(id keys.ID, t eventtime.Time) eventtime.Time {
	start := eventtime.MinTime
	for i, d := range l.sessionDefs {
		if list := &l.key(id).sessions[i]; t > d.Since && l.takes(d, list, t) {
			start = max(start, l.joinSession(id, d, list, t))
		}
	}
	return start
}

// joinSession opens, extends or bridges sessions, and returns the start of the result.
func (l *Layout) joinSession(id keys.ID, d *layout.Definition, list *sessionList, t eventtime.Time) eventtime.Time {
	end := t + d.Shape.Size
	if next := list.live.Ceil(t + 1); next != nil && next.Start < end {
		end = max(end, next.Partial.end)
		l.retract(id, d, next)
		l.staleCuts = append(l.staleCuts, next.Start)
		list.live.Delete(next.Start)
	}
	s := list.around(t)
	if s == nil {
		s = list.live.Insert(t, sessionEnd{end: end})
	} else if end > s.Partial.end {
		l.retract(id, d, s)
		s.Partial.end = end
	}
	if s.Partial.end <= l.Closed() && !s.Partial.revised {
		s.Partial.revised, list.revised = true, append(list.revised, t)
	}
	l.visitAt(id, l.ClosesAt(s.Partial.end))
	return s.Start
}

func (l *Layout) retract(id keys.ID, d *layout.Definition, s *session) {
	if s.Partial.shown {
		s.Partial.shown = false
		l.Retracted.Add(id, d, boundsOf(s), layout.Retract)
		l.DueAt(eventtime.MinTime)
	}
}

// isWhole reports whether a session starts so late that no event from before its definition was added can belong
// to it.
func isWhole(d *layout.Definition, s *session) bool { return s.Start >= d.FirstStart() }

// show lists a session, and the withheld retractions of those that it replaces.
func (l *Layout) show(id keys.ID, d *layout.Definition, list *sessionList, s *session, kind layout.Kind) {
	if !s.Partial.shown {
		l.Keys.Change(id)
	}
	if l.releaseRetractions(id, d, list, s); isWhole(d, s) {
		s.Partial.shown = true
		l.Agenda.Listed.Add(id, d, boundsOf(s), kind)
	}
}

// listSessions lists a key's revised sessions, and those that this advance completes.
func (l *Layout) listSessions(id keys.ID) {
	wasClosed, closed := l.Before.Closed, l.Closed()
	for i, d := range l.sessionDefs {
		list := &l.key(id).sessions[i]
		for _, t := range list.revised {
			if s := list.around(t); s != nil && s.Partial.revised {
				switch s.Partial.revised = false; {
				case s.Partial.end > wasClosed:
				case l.Gathers:
					l.gatherSession(id, d, s)
				default:
					l.show(id, d, list, s, layout.Correction)
				}
			}
		}
		list.revised = list.revised[:0]
		s := list.after(wasClosed)
		for ; s != nil && s.Partial.end <= closed; s = list.live.Ceil(s.Partial.end) {
			l.show(id, d, list, s, layout.Complete)
		}
		if s != nil {
			l.visitAt(id, l.ClosesAt(s.Partial.end))
		}
	}
}

// eachSession visits a key's sessions that end after a time.
func (l *Layout) eachSession(id keys.ID, after eventtime.Time, visit func(*layout.Definition, *sessionList, *session)) {
	for i, d := range l.sessionDefs {
		list := &l.key(id).sessions[i]
		for s := list.after(after); s != nil; s = list.live.Ceil(s.Partial.end) {
			visit(d, list, s)
		}
	}
}

func (l *Layout) expireSessions(id keys.ID, horizon eventtime.Time) {
	for i, d := range l.sessionDefs {
		list := &l.key(id).sessions[i]
		s := list.live.First()
		for ; s != nil && s.Partial.end <= horizon; s = list.live.First() {
			list.expiredEnd, l.staleCuts = s.Partial.end, append(l.staleCuts, s.Start)
			list.live.Delete(s.Start)
		}
		if s != nil {
			l.visitAt(id, l.ExpiresAt(s.Partial.end))
		}
		// A gap after its end, any event inside the session is too old anyway.
		if forgetAt := layout.Later(list.expiredEnd, d.Length()); forgetAt <= horizon {
			list.expiredEnd = eventtime.MinTime
		} else if s == nil && list.expiredEnd != eventtime.MinTime {
			l.visitAt(id, l.ExpiresAt(forgetAt))
		}
	}
}

// removeSessions deletes a key's sessions of the definition at a position of sessionDefs.
func (l *Layout) removeSessions(k *key, position int) {
	for s := range k.sessions[position].live.In(allTime) {
		l.staleCuts = append(l.staleCuts, s.Start)
	}
	k.sessions = slices.Delete(k.sessions, position, position+1)
}
