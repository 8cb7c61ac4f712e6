package model

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// Query returns the aggregate of the key's events in span that a fixed window
// or a session has taken, however long ago.
func (m *Model[K, V, R]) Query(key K, span eventtime.Interval) R {
	var events []event
	if k := m.byKey[key]; k != nil {
		events = slices.DeleteFunc(slices.Clone(k.stored), func(e event) bool { return !span.Contains(e.time) })
	}
	return m.fn.Reduce(Window[V]{Events: m.inOrder(events)})
}

// QueryHeld is Query for the events that the windows which depend on order have taken.
func (m *Model[K, V, R]) QueryHeld(key K, span eventtime.Interval) R {
	var events []event
	if k := m.byKey[key]; k != nil {
		events = slices.DeleteFunc(slices.Clone(k.held), func(e event) bool { return !span.Contains(e.time) })
	}
	return m.fn.Reduce(Window[V]{Events: m.inOrder(events)})
}

// Retained returns the times of the key's events that lie in a fixed window or
// a session that has not expired. An operator must still be able to query them.
func (m *Model[K, V, R]) Retained(key K) (times []eventtime.Time) {
	if k := m.byKey[key]; k != nil {
		for _, w := range k.windows {
			if w != nil {
				for _, e := range w.unexpired(m.now) {
					times = append(times, e.time)
				}
			}
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// Stats returns the counters, except Keys and Slices: see [Model.Room].
func (m *Model[K, V, R]) Stats() slicer.Stats {
	stats := m.stats
	stats.Watermark = m.now.watermark
	if m.sessionMissed {
		stats.LatenessNeeded = max(stats.LatenessNeeded, m.latest)
	}
	return stats
}

func (m *Model[K, V, R]) noteLateness(t eventtime.Time, v verdict) {
	if !m.now.flushed() {
		m.stats.LatenessNeeded = max(m.stats.LatenessNeeded, v.needed)
		m.latest, m.sessionMissed = max(m.latest, m.now.watermark.Sub(t)), m.sessionMissed || v.bySession
	}
}

// need is what a key's windows ask an operator to keep.
type need struct {
	key, mayStay bool
	from         eventtime.Time // the start of the earliest fixed window that has not expired
	slices       int            // of sessions, count and marker windows
}

// Room bounds the state that an operator has after an advance.
type Room struct{ MinKeys, MaxKeys, MaxSlices int }

// Room allows a slice for each event that a fixed window needs, and for each
// that is within the lateness.
func (m *Model[K, V, R]) Room() (room Room) {
	ranked := m.ranked()
	for _, k := range m.keys {
		n := need{from: eventtime.MaxTime}
		k.ranking.claim(ranked, &n)
		for _, w := range k.windows {
			if w != nil {
				w.claim(m.now, &n)
			}
		}
		m.claimHeld(k, &n)
		for _, t := range k.ids {
			n.mayStay = n.mayStay || m.couldTake(k, t)
		}
		for _, e := range k.stored {
			if e.time >= n.from || !m.now.expired(e.time) {
				n.slices++
			}
		}
		if n.key {
			room.MinKeys++
		}
		if room.MaxSlices += n.slices; n.key || n.mayStay || n.slices > 0 {
			room.MaxKeys++
		}
	}
	return room
}
