package lateness

import (
	"time"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
)

// Event is a recorded event. Met is the watermark at its arrival, with zero delay.
type Event struct {
	Time, Met eventtime.Time
	// Key is the key's number, counting from 0.
	Key uint32
}

// Horizon returns the time up to which windows have expired when e arrives. hold is the delay plus
// the lateness.
func (e *Event) Horizon(hold time.Duration) eventtime.Time {
	if hold == eventtime.Forever {
		return eventtime.MinTime
	}
	return e.Met.Add(-hold)
}

// SessionRule says which late events a system's session windows accept. Every system accepts an
// event whose own session, which runs from its timestamp to one gap later, has not expired.
type SessionRule uint8

const (
	// Disjoint is tidemark's rule. It also accepts an event inside a live session, but none inside
	// an expired one.
	Disjoint SessionRule = iota
	// Touching is Flink's rule. It also accepts an event whose own session touches a live one.
	Touching
	// TouchingOrJustExpired is the rule of Kafka Streams. It is Touching, and also accepts an event
	// whose own session ends exactly at the horizon.
	TouchingOrJustExpired
	// Alone accepts nothing more. It is the cautious rule for a system whose own is not known.
	Alone
)

// Sessions tracks only the bounds of one definition's sessions, which is much faster than running
// an operator.
type Sessions struct {
	rule SessionRule
	gap  eventtime.Time
	keys []keySessions
}

type keySessions struct {
	// latest is kept outside the tree, because most events join it.
	latest     eventtime.Interval
	earlier    aggstore.Tree[eventtime.Time] // maps each session's start to its end
	expiredEnd eventtime.Time
}

// NewSessions returns an empty Sessions for the given number of keys.
func NewSessions(rule SessionRule, gap eventtime.Time, keys int) *Sessions {
	s := &Sessions{rule, gap, make([]keySessions, keys)}
	for i := range s.keys {
		s.keys[i].latest, s.keys[i].expiredEnd = noSession, eventtime.MinTime
	}
	return s
}

var noSession = eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MinTime}

// Take adds e if the rule accepts it, and reports whether it did. A key's horizon must never
// decrease.
func (s *Sessions) Take(e *Event, horizon eventtime.Time) bool {
	k, own := &s.keys[e.Key], eventtime.Interval{Start: e.Time, End: e.Time + s.gap}
	switch {
	case s.rule == Alone:
		return own.End > horizon
	case k.latest.Contains(e.Time) && k.latest.End > horizon:
		k.latest.End = max(k.latest.End, own.End)
		return true
	}
	k.expire(horizon)
	// For a rule that merges touching sessions, extend each session's reach by 1 ns.
	reach, takes := eventtime.Time(1), own.End > horizon || s.rule == TouchingOrJustExpired && own.End == horizon
	if s.rule == Disjoint {
		reach, takes = 0, e.Time >= k.expiredEnd && (takes || k.lastFrom(e.Time).End > e.Time)
	} else {
		takes = takes || k.lastFrom(own.End).End >= e.Time
	}
	if takes {
		k.merge(own, reach)
	}
	return takes
}

func (k *keySessions) expire(horizon eventtime.Time) {
	for first := k.earlier.First(); first != nil && first.Partial <= horizon; first = k.earlier.First() {
		k.expiredEnd = first.Partial
		k.earlier.Delete(first.Start)
	}
	if k.latest.End <= horizon && k.latest != noSession {
		k.expiredEnd, k.latest = k.latest.End, noSession
	}
}

// lastFrom returns the last session that starts at or before t, or noSession.
func (k *keySessions) lastFrom(t eventtime.Time) eventtime.Interval {
	if k.latest.Start <= t {
		return k.latest
	}
	if s := k.earlier.Floor(t); s != nil {
		return eventtime.Interval{Start: s.Start, End: s.Partial}
	}
	return noSession
}

// merge adds a session, and merges into it those that it overlaps.
func (k *keySessions) merge(s eventtime.Interval, reach eventtime.Time) {
	if s.Start >= k.latest.End+reach {
		if k.latest != noSession {
			k.earlier.Insert(k.latest.Start, k.latest.End)
		}
		k.latest = s
		return
	}
	isLatest := k.latest.Start < s.End+reach
	if isLatest {
		s = eventtime.Interval{Start: min(s.Start, k.latest.Start), End: max(s.End, k.latest.End)}
	}
	for o := k.earlier.Floor(s.End + reach - 1); o != nil && o.Partial+reach > s.Start; o = k.earlier.Floor(s.End + reach - 1) {
		s = eventtime.Interval{Start: min(s.Start, o.Start), End: max(s.End, o.Partial)}
		k.earlier.Delete(o.Start)
	}
	if isLatest {
		k.latest = s
	} else {
		k.earlier.Insert(s.Start, s.End)
	}
}
