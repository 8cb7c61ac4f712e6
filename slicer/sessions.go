package slicer

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/store"
)

// isOpen reports whether an event at t can take the short way of keySessions.open.
func (e *engine) isOpen(s *keySessions, t eventtime.Time) bool {
	return s.open.Contains(t) && s.open.End > e.closed()
}

// takes says whether a session definition takes an event that belongs to it.
func (e *engine) takes(d *definition, l *sessionList, t, horizon eventtime.Time) bool {
	return t >= l.expiredEnd && (t+d.shape.Size > horizon || e.sessions.around(l, t).OK())
}

func (e *engine) judgeSessions(id keyID, t, horizon eventtime.Time) (v verdict) {
	var lists []sessionList
	if id != noKey && e.keys[id].extra != nil {
		s := &e.keys[id].extra.sessions
		if e.isOpen(s, t) {
			return verdict{taken: true}
		}
		lists = e.sessionLists(s)
	}
	for i, d := range e.sessionDefs {
		switch {
		case t <= d.since:
		case lists == nil:
			v.record(t+d.shape.Size > horizon)
		default:
			v.record(e.takes(d, &lists[i], t, horizon))
		}
	}
	return v
}

// opensSession reports whether an event at t would start a session, or move a start.
func (e *engine) opensSession(k *keyState, t eventtime.Time) bool {
	for i, d := range e.sessionDefs {
		l := &e.sessionLists(&k.ensureExtra().sessions)[i]
		if t > d.since && e.takes(d, l, t, e.horizon()) && !e.sessions.around(l, t).OK() {
			return true
		}
	}
	return false
}

// joinSessions puts an event into the sessions that take it, and returns the
// latest of their starts.
func (e *engine) joinSessions(id keyID, t, horizon eventtime.Time) eventtime.Time {
	s := &e.keys[id].ensureExtra().sessions
	if e.isOpen(s, t) {
		s.stretch(t, e.shortestGap)
		return s.open.Start
	}
	start, lists := eventtime.MinTime, e.sessionLists(s)
	for i, d := range e.sessionDefs {
		if t > d.since && e.takes(d, &lists[i], t, horizon) {
			start = max(start, e.joinSession(id, d, &lists[i], t))
		}
	}
	open := s.open
	if e.reopenSessions(s); id == e.hot.key && s.open.Start != open.Start {
		e.hot.invalidate() // routes lead only into the last sessions
	}
	return start
}

// joinSession opens, extends or bridges sessions, and returns the start of the result.
func (e *engine) joinSession(id keyID, d *definition, l *sessionList, t eventtime.Time) eventtime.Time {
	x := e.sessions
	at := x.around(l, t)
	if !at.OK() {
		at = x.Insert(&l.live, t)
		x.at(at).end = t + d.shape.Size
	}
	start, end := x.Start(at), max(x.at(at).end, t+d.shape.Size)
	if next := l.live.Next(at); x.Start(next) < end {
		end = max(end, x.at(next).end)
		e.retract(id, d, next)
		e.staleCuts = append(e.staleCuts, x.Start(next))
		x.Remove(&l.live, next)
		at = x.Floor(&l.live, t)
	}
	s := x.at(at)
	if end != s.end {
		e.retract(id, d, at)
		s.end = end
	}
	if end <= e.closed() && !s.revised {
		s.revised, l.revised = true, append(l.revised, t)
	}
	e.schedule(visitTimer, id, e.closesAt(end))
	e.schedule(expiryTimer, id, e.expiresAt(end))
	return start
}

func (e *engine) retract(id keyID, d *definition, at store.Pos) {
	if s := e.sessions.at(at); s.shown {
		s.shown, e.nextDue = false, eventtime.MinTime
		e.retracted = append(e.retracted, e.newDue(id, d, e.sessions.bounds(at), Retract))
	}
}

// show lists a session, unless it might have begun before its definition was added.
func (e *engine) show(id keyID, d *definition, at store.Pos, kind Kind) {
	if bounds := e.sessions.bounds(at); d.since == eventtime.MinTime || bounds.Start >= d.since+d.shape.Size {
		e.sessions.at(at).shown = true
		e.list(e.newDue(id, d, bounds, kind))
	}
}

// listSessions lists a key's revised sessions, and those that this advance completes.
func (e *engine) listSessions(id keyID) {
	x, wasClosed, closed := e.sessions, e.agenda.wasClosed, e.closed()
	lists := e.sessionLists(&e.keys[id].extra.sessions)
	for i, d := range e.sessionDefs {
		l := &lists[i]
		for _, t := range l.revised {
			if at := x.around(l, t); at.OK() && x.at(at).revised {
				if x.at(at).revised = false; x.at(at).end <= wasClosed {
					e.show(id, d, at, Correction)
				}
			}
		}
		l.revised = l.revised[:0]
		at := x.after(l, wasClosed)
		for ; at.OK() && x.at(at).end <= closed; at = l.live.Next(at) {
			e.show(id, d, at, Complete)
		}
		if at.OK() {
			e.schedule(visitTimer, id, e.closesAt(x.at(at).end))
		}
	}
}

func (e *engine) listOpenSessions(id keyID) {
	s := &e.keys[id].extra.sessions
	e.closeSessions(s)
	for i, d := range e.sessionDefs {
		l := &s.lists[i]
		for at := e.sessions.after(l, e.closed()); at.OK(); at = l.live.Next(at) {
			e.show(id, d, at, Early)
		}
	}
}

func (e *engine) expireSessions(id keyID, horizon eventtime.Time) {
	x, lists := e.sessions, e.sessionLists(&e.keys[id].extra.sessions)
	for i, d := range e.sessionDefs {
		l := &lists[i]
		at := l.live.First()
		for ; at.OK() && x.at(at).end <= horizon; at = x.Remove(&l.live, at) {
			l.expiredEnd = x.at(at).end
			e.staleCuts = append(e.staleCuts, x.Start(at))
		}
		if at.OK() {
			e.schedule(expiryTimer, id, e.expiresAt(x.at(at).end))
		}
		// A gap after its end, any event inside the session is too old anyway.
		if forgetAt := later(l.expiredEnd, d.gap()); forgetAt <= horizon {
			l.expiredEnd = eventtime.MinTime
		} else if !at.OK() {
			e.schedule(expiryTimer, id, e.expiresAt(forgetAt))
		}
	}
}

// removeSessions deletes a key's list at a position, if that is not negative.
func (e *engine) removeSessions(k *keyState, position int) {
	if position < 0 {
		return
	}
	s := &k.extra.sessions
	l := &s.lists[position]
	for at := l.live.First(); at.OK(); at = e.sessions.Remove(&l.live, at) {
		e.staleCuts = append(e.staleCuts, e.sessions.Start(at))
	}
	s.lists = slices.Delete(s.lists, position, position+1)
}
