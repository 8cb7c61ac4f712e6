package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/store"
)

// session is only bounds and flags: its events are in the key's slices.
type session struct {
	end     eventtime.Time
	shown   bool // it was emitted with these bounds
	revised bool // it has taken an event while closed
}

// sessionIndex orders the live sessions of all keys by start.
type sessionIndex struct {
	*store.Index
	slab *column.Slab[session]
}

func newSessionIndex() *sessionIndex {
	slab := new(column.Slab[session])
	return &sessionIndex{store.NewIndex(slab), slab}
}

func (x *sessionIndex) at(p store.Pos) *session { return &x.slab.At[p.Slot] }

func (x *sessionIndex) bounds(p store.Pos) eventtime.Interval {
	return eventtime.Interval{Start: x.Start(p), End: x.at(p).end}
}

// around returns the session that contains t.
func (x *sessionIndex) around(l *sessionList, t eventtime.Time) store.Pos {
	if p := x.Floor(&l.live, t); p.OK() && t < x.at(p).end {
		return p
	}
	return store.Pos{}
}

// after returns the first session that ends after t.
func (x *sessionIndex) after(l *sessionList, t eventtime.Time) store.Pos {
	if t == eventtime.MaxTime {
		return store.Pos{}
	}
	if p := x.around(l, t); p.OK() {
		return p
	}
	return x.Ceil(&l.live, t)
}

// sessionList is one key's state for one session definition.
type sessionList struct {
	live       store.Series
	expiredEnd eventtime.Time   // of the last expired session, while that matters
	revised    []eventtime.Time // a time in each revised session
}

// keySessions is a key's state for all session definitions.
type keySessions struct {
	lists []sessionList // in the order of engine.sessionDefs

	// An event in open lies in the last session of every definition, and none of
	// those has been shown. It only raises newest, whatever the number of
	// definitions, and the sessions' ends catch up when someone looks.
	open   eventtime.Interval
	newest eventtime.Time
}

func newKeySessions() keySessions { return keySessions{newest: eventtime.MinTime} }

func (s *keySessions) stretch(t, shortestGap eventtime.Time) {
	s.newest, s.open.End = max(s.newest, t), max(s.open.End, t+shortestGap)
}

func (s *keySessions) holdsNothing() bool {
	for i := range s.lists {
		if l := &s.lists[i]; !l.live.Empty() || l.expiredEnd != eventtime.MinTime {
			return false
		}
	}
	return true
}

// sessionLists returns a key's lists, up to date.
func (e *engine) sessionLists(s *keySessions) []sessionList {
	for len(s.lists) < len(e.sessionDefs) {
		s.lists = append(s.lists, sessionList{expiredEnd: eventtime.MinTime})
	}
	if s.newest != eventtime.MinTime {
		for i, d := range e.sessionDefs {
			last := e.sessions.at(s.lists[i].live.Last())
			last.end = max(last.end, s.newest+d.shape.Size)
		}
		s.newest = eventtime.MinTime
	}
	return s.lists
}

// closeSessions sends the key's next event the long way.
func (e *engine) closeSessions(s *keySessions) {
	e.sessionLists(s)
	s.open = eventtime.Interval{}
}

// reopenSessions works out the open interval.
func (e *engine) reopenSessions(s *keySessions) {
	s.open = eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}
	for i := range s.lists {
		last := s.lists[i].live.Last()
		if !last.OK() || e.sessions.at(last).shown {
			s.open = eventtime.Interval{}
			return
		}
		bounds := e.sessions.bounds(last)
		s.open = eventtime.Interval{Start: max(s.open.Start, bounds.Start), End: min(s.open.End, bounds.End)}
	}
}

func (e *engine) firstSessionStart(k *keyState) eventtime.Time {
	first := eventtime.MaxTime
	if k.extra != nil {
		for i := range k.extra.sessions.lists {
			first = min(first, e.sessions.Start(k.extra.sessions.lists[i].live.First()))
		}
	}
	return first
}

func (e *engine) startsSession(k *keyState, t eventtime.Time) bool {
	for i := range k.extra.sessions.lists {
		if e.sessions.Start(e.sessions.Ceil(&k.extra.sessions.lists[i].live, t)) == t {
			return true
		}
	}
	return false
}
