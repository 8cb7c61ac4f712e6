package revise

import (
	"github.com/tidemark/tidemark/eventtime"
)

// Settle declares that an event will not change any more. Events must be settled in order.
func (w *Windows[K, V, R]) Settle(key K, at Place) {
	g := w.groups[key]
	s := g.find(at)
	if before := g.previous(at); before != nil && w.inseparable(before, at.Time) {
		g.absorb(before, s)
		w.sliceLedger.Put(sliceID[K]{key, before.Place}, false)
		w.sliceLedger.Remove(sliceID[K]{key, at})
		return
	}
	s.settled = true
	w.sliceLedger.Put(sliceID[K]{key, at}, false)
	w.arm(g, w.neededUntil(g, g.first()))
}

// inseparable reports whether every window contains either both s and an event at next, or neither.
// The two can then share a slice.
func (w *Windows[K, V, R]) inseparable(s *slice, next eventtime.Time) bool {
	for _, d := range w.definitions {
		if d.Fixed() && !d.Bin(s.Time).Contains(next) || !d.Fixed() && next >= s.last+d.Size {
			return false
		}
	}
	return true
}

// neededUntil returns the end of the last window of a slice.
func (w *Windows[K, V, R]) neededUntil(g *group[K], s *slice) eventtime.Time {
	until := s.last
	for index, d := range w.definitions {
		if sessions := g.sessions[index]; len(sessions) > 0 {
			if i := sessionAfter(sessions, s.Time); i < len(sessions) && sessions[i].Contains(s.Time) {
				until = max(until, sessions[i].End)
			}
		} else if d.Fixed() {
			if last, ok := d.Latest(s.Time); ok {
				until = max(until, last.End)
			}
		}
	}
	return until
}

// arm schedules Expire to look at a group no later than when the horizon reaches at.
func (w *Windows[K, V, R]) arm(g *group[K], at eventtime.Time) {
	if g.armed {
		if g.expiresAt <= at {
			return
		}
		w.expiries.Delete(g)
	}
	g.armed, g.expiresAt = true, at
	w.expiries.ReplaceOrInsert(g)
}

// Expire frees the state that only windows ending by horizon need. All events before horizon must
// be settled.
func (w *Windows[K, V, R]) Expire(horizon eventtime.Time) {
	for g, ok := w.expiries.Min(); ok && g.expiresAt <= horizon; g, ok = w.expiries.Min() {
		w.expiries.DeleteMin()
		g.armed = false
		w.trim(g, horizon)
	}
	w.horizon = horizon
}

func (w *Windows[K, V, R]) trim(g *group[K], horizon eventtime.Time) {
	for index, sessions := range g.sessions {
		if g.sessions[index] = sessions[sessionAfter(sessions, horizon):]; len(g.sessions[index]) < len(sessions) {
			w.groupLedger.Put(g.key, false)
		}
	}
	for g.root != nil && g.first().settled {
		if until := w.neededUntil(g, g.first()); until > horizon {
			w.arm(g, until)
			return
		}
		w.sliceLedger.Remove(sliceID[K]{g.key, g.first().Place})
		g.remove(g.first())
	}
	if g.root == nil {
		g.dropViews()
		delete(w.groups, g.key)
		w.groupLedger.Remove(g.key)
	}
}
