package slicer

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// A checksum shows that a snapshot is as it was written. The checks here are of
// the invariants that the engine relies on, in case the writer was at fault.

func (e *engine) decodeCounters(dec *codec.Decoder) {
	e.watermark, e.newest = dec.Time(), dec.Time()
	dec.Check(e.newest < e.valid.End, "the newest event is out of range")
	for i := range e.outcomes {
		e.outcomes[i] = dec.Int()
	}
	e.misses = misses{time.Duration(dec.Int()), time.Duration(dec.Int()), dec.Bool()}
	e.emptyGapsCut, e.ledger.Next, e.arrivals = dec.Int(), dec.Uint(), dec.Uint()
	dec.Check(e.ledger.Next < 1<<63 && e.arrivals < 1<<63, "a counter is out of range")
}

func (e *engine) decodeKey(dec *codec.Decoder, accs column.Accumulators) keyID {
	e.keys = append(e.keys, keyState{birth: dec.Uint(), timers: noTimers})
	id := keyID(len(e.keys) - 1)
	k := &e.keys[id]
	dec.Check(k.birth != vacant, "a key's number is out of range")
	e.store.Decode(dec, &k.slices, eventtime.Interval{Start: shape.AnyTime().Start, End: e.newest + 1})
	if !dec.Bool() {
		return id
	}
	x := k.ensureExtra()
	for i := range e.sessionLists(&x.sessions) {
		e.decodeSessions(dec, k, &x.sessions.lists[i], e.sessionDefs[i])
	}
	if dec.Bool() && dec.Check(e.ranks, "ranks are kept for no window") {
		x.ranked = e.decodeRanked(dec, accs)
	}
	for index, n := 0, dec.Len(); index < n && dec.OK(); index++ {
		g := gapState{dec.Bool(), dec.Time(), dec.Time(), dec.Bool(), dec.Time(), dec.Time(), int(dec.Int())}
		known := index < len(e.defs) && (!g.used || e.defs[index].shape.Fixed() && !e.defs[index].removed)
		dec.Check(known && g.run >= 0 && g.first > eventtime.MinTime && g.doneFrom > eventtime.MinTime, "empty windows are tracked wrongly")
		x.gaps = append(x.gaps, g)
	}
	return id
}

func (e *engine) decodeSessions(dec *codec.Decoder, k *keyState, l *sessionList, d *definition) {
	l.expiredEnd = dec.Time()
	for free := l.expiredEnd; dec.Bool(); {
		start := dec.Time()
		s := session{dec.Time(), dec.Bool(), dec.Bool()}
		ordered := free <= start && start <= e.newest && start+d.shape.Size <= s.end && s.end > e.horizon()
		if !dec.Check(ordered && e.store.Has(&k.slices, eventtime.Interval{Start: start, End: start + 1}), "a session has wrong bounds") {
			return
		}
		at := e.sessions.Insert(&l.live, start)
		*e.sessions.at(at), free = s, s.end
		if s.revised {
			l.revised = append(l.revised, start)
		}
	}
}

func (e *engine) decodeRanked(dec *codec.Decoder, accs column.Accumulators) *ranked {
	r := newRanked()
	for _, field := range r.scalars() {
		*field = dec.Time()
	}
	dec.Check(0 <= r.origin && r.origin <= r.count && r.count < 1<<62, "ranks are out of range")
	for n := dec.Len(); n > 0 && dec.OK(); n-- {
		r.older = append(r.older, dec.Time())
		dec.Check(r.older[len(r.older)-1] <= r.count, "ranks are out of range")
	}
	e.store.Decode(dec, &r.slices, eventtime.Interval{End: r.count})
	if r.markedAt != eventtime.MinTime && dec.OK() {
		opened := r.markedRank == r.count && r.nextEdge <= r.count || e.store.Has(&r.slices, eventtime.Interval{Start: r.markedRank, End: r.markedRank + 1})
		dec.Check(e.markerDef != nil && opened, "a marker window has no slice")
	}
	dec.Check(r.lastSeen != eventtime.MinTime || r.origin == r.count && r.slices.Empty() && r.markedAt == eventtime.MinTime, "an evicted key has slices")
	for n := dec.Len(); n > 0 && dec.OK(); n-- {
		r.firsts = append(r.firsts, firstEvent{dec.Time(), dec.Time()})
	}
	for n := dec.Len(); n > 0 && dec.OK(); n-- {
		h := held{t: dec.Time(), arrival: dec.Uint()}
		if dec.Check(shape.AnyTime().Contains(h.t), "a held event is out of range") && !h.isMarker() {
			h.slot = e.store.Hold()
			accs.Decode(dec, h.slot)
		}
		r.held.push(h)
	}
	return r
}

func (e *engine) decodeOwed(dec *codec.Decoder) {
	for n := dec.Len(); n > 0 && dec.OK(); n-- {
		key, at := dec.Uint(), dec.Time()
		if dec.Check(key < uint64(len(e.keys)) && shape.AnyTime().Contains(at) && at <= e.newest, "a correction is out of range") {
			e.touch(keyID(key), at)
		}
	}
	for n := dec.Len(); n > 0 && dec.OK(); n-- {
		key, index, bounds := dec.Uint(), dec.Uint(), eventtime.Interval{Start: dec.Time(), End: dec.Time()}
		if dec.Check(key < uint64(len(e.keys)) && index < uint64(len(e.defs)), "a retraction is out of range") {
			e.retracted, e.nextDue = append(e.retracted, e.newDue(keyID(key), e.defs[index], bounds, Retract)), eventtime.MinTime
		}
	}
}
