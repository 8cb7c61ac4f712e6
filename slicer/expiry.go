package slicer

import "github.com/tidemark/tidemark/eventtime"

// expire frees what no window of a key needs any more, and the key itself if
// that is everything.
func (e *engine) expire(id keyID) {
	k, horizon, moves := &e.keys[id], e.horizon(), e.store.Moves()
	liveFrom := eventtime.MaxTime
	if k.extra != nil && len(k.extra.sessions.lists) > 0 {
		e.expireSessions(id, horizon)
		liveFrom = e.firstSessionStart(k)
	}
	for at := k.slices.First(); at.OK(); {
		start := e.store.Start(at)
		if needed := max(e.trailingGrid.At(start).LastEnd, start); needed > horizon {
			if len(e.fixedDefs) > 0 || start < liveFrom {
				e.schedule(expiryTimer, id, e.expiresAt(needed))
			}
			break
		}
		switch {
		case start < liveFrom:
			at = e.store.Drop(&k.slices, at)
		case e.startsSession(k, start):
			at = k.slices.Next(at)
		default: // only sessions need it, so an endless one stays a single slice
			at = e.store.Coalesce(&k.slices, at)
		}
	}
	if len(e.staleCuts) > 0 {
		e.removeStaleCuts(k, horizon)
	}
	if id == e.hot.key && e.store.Moves() != moves {
		e.hot.invalidate()
	}
	if k.holdsNothing() {
		e.freeKey(id)
	}
}

// removeStaleCuts joins the slices on both sides of each former session start,
// unless another session or a fixed window still needs them apart.
func (e *engine) removeStaleCuts(k *keyState, horizon eventtime.Time) {
	for _, cut := range e.staleCuts {
		at := e.store.Ceil(&k.slices, cut)
		if e.store.Start(at) != cut || e.startsSession(k, cut) {
			continue
		}
		if prev := k.slices.Prev(at); prev.OK() && e.store.Start(prev) >= e.cellCut(e.trailingGrid.At(cut), horizon) {
			e.store.Coalesce(&k.slices, at)
		}
	}
	e.staleCuts = e.staleCuts[:0]
}

// uncutSessions marks as stale the cuts that fixed windows, now all removed,
// made in a key's sessions. No timer would come for them.
func (e *engine) uncutSessions(k *keyState) {
	for at := e.store.Ceil(&k.slices, e.firstSessionStart(k)); at.OK(); at = k.slices.Next(at) {
		e.staleCuts = append(e.staleCuts, e.store.Start(at))
	}
}
