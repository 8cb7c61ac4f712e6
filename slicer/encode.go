package slicer

import (
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

// docs/snapshots.md gives the layout that this file writes and decode.go reads.

func (e *engine) encodeCounters(enc *codec.Encoder) {
	enc.Time(e.watermark)
	enc.Time(e.newest)
	for _, n := range e.outcomes {
		enc.Int(n)
	}
	enc.Int(int64(e.misses.needed))
	enc.Int(int64(e.misses.latest))
	enc.Bool(e.misses.bySession)
	enc.Int(e.emptyGapsCut)
	enc.Uint(e.ledger.Next)
	enc.Uint(e.arrivals)
}

func (e *engine) encodeKey(enc *codec.Encoder, k *keyState, accs column.Accumulators) {
	enc.Uint(k.birth)
	e.store.Encode(enc, &k.slices)
	plain := k.extra.holdsNothing()
	if enc.Bool(!plain); plain {
		return
	}
	for i := range e.sessionLists(&k.extra.sessions) {
		e.encodeSessions(enc, &k.extra.sessions.lists[i])
	}
	if enc.Bool(k.extra.ranked != nil); k.extra.ranked != nil {
		e.encodeRanked(enc, k.extra.ranked, accs)
	}
	enc.Len(len(k.extra.gaps))
	for _, g := range k.extra.gaps {
		enc.Bool(g.used)
		enc.Time(g.first)
		enc.Time(g.last)
		enc.Bool(g.done)
		enc.Time(g.doneFrom)
		enc.Time(g.doneTo)
		enc.Int(int64(g.run))
	}
}

func (e *engine) encodeSessions(enc *codec.Encoder, l *sessionList) {
	enc.Time(l.expiredEnd)
	for at := l.live.First(); at.OK(); at = l.live.Next(at) {
		s := e.sessions.at(at)
		enc.Bool(true)
		enc.Time(e.sessions.Start(at))
		enc.Time(s.end)
		enc.Bool(s.shown)
		enc.Bool(s.revised)
	}
	enc.Bool(false)
}

func (e *engine) encodeRanked(enc *codec.Encoder, r *ranked, accs column.Accumulators) {
	for _, field := range r.scalars() {
		enc.Time(*field)
	}
	enc.Len(len(r.older))
	for _, n := range r.older {
		enc.Time(n)
	}
	e.store.Encode(enc, &r.slices)
	enc.Len(len(r.firsts))
	for _, first := range r.firsts {
		enc.Time(first.rank)
		enc.Time(first.t)
	}
	enc.Len(len(r.held))
	for _, h := range r.held {
		enc.Time(h.t)
		if enc.Uint(h.arrival); !h.isMarker() {
			accs.Encode(enc, h.slot)
		}
	}
}

func (r *ranked) scalars() [7]*rank {
	return [...]*rank{&r.count, &r.origin, &r.nextEdge, &r.lastEvent, &r.lastSeen, &r.markedAt, &r.markedRank}
}

// encodeOwed writes the corrections and retractions that the next advance
// owes. It names keys by their positions in the snapshot.
func (e *engine) encodeOwed(enc *codec.Encoder, positions []keyID) {
	e.touched.compact()
	enc.Len(len(e.touched.entries))
	for _, t := range e.touched.entries {
		enc.Uint(uint64(positions[t.key]))
		enc.Time(t.at)
	}
	enc.Len(len(e.retracted))
	for _, w := range e.retracted {
		enc.Uint(uint64(positions[w.key]))
		enc.Uint(uint64(w.index))
		enc.Time(w.Start)
		enc.Time(w.End)
	}
}
