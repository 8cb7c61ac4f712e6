package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Encoder implements layout.Layout.
func (l *Layout) Encoder(ids []keys.ID) func(*codec.Encoder, int) {
	return func(e *codec.Encoder, nth int) {
		k := l.open(ids[nth])
		l.encodeSeries(e, &k.slices)
		if e.Bool(!k.hasOnlySlices()); !k.hasOnlySlices() {
			for i := range k.sessions {
				k.sessions[i].encode(e)
			}
			if e.Bool(k.ranked() != nil); k.ranked() != nil {
				l.encodeRanked(e, k.ranked())
			}
			encodeGaps(e, k)
		}
		l.learn(ids[nth])
	}
}

// Reindex makes the keys encode as those of a job that has the definitions in use in
// another order, given by their present indexes. The layout is then good for nothing else.
func (l *Layout) Reindex(order []int32) {
	var sessionOrder []int32
	for _, index := range order {
		if position := slices.Index(l.sessionDefs, l.All[index]); position >= 0 {
			sessionOrder = append(sessionOrder, int32(position))
		}
	}
	for id := range l.Keys.Each {
		k := l.open(id)
		if k.sessions = picked(k.sessions, sessionOrder); k.hasGaps() {
			k.extra.gaps = picked(k.extra.gaps, order)
		}
		if r := k.ranked(); r != nil {
			r.older = picked(r.older, order)
		}
	}
}

// picked takes the zero value for a position beyond the end.
func picked[T any](list []T, positions []int32) []T {
	picks := make([]T, len(positions))
	for i, position := range positions {
		if int(position) < len(list) {
			picks[i] = list[position]
		}
	}
	return picks
}

// DecodeKey implements layout.Layout.
func (l *Layout) DecodeKey(d *codec.Decoder, version int, id keys.ID) {
	l.addKey()
	k := l.key(id)
	if l.decodeSeries(d, version, &k.slices, l.SliceStarts()); !d.Bool() {
		return
	}
	for i, def := range l.sessionDefs {
		l.decodeSessions(d, version, k, &k.sessions[i], def)
	}
	if d.Bool() && d.Check(l.Ranks(), "ranks are kept for no window") {
		k.ensureExtra().ranked = l.decodeRanked(d, version)
	}
	l.decodeGaps(d, k)
}

func (l *Layout) encodeSeries(e *codec.Encoder, s *series) {
	e.Len(s.Len())
	for slice := range s.In(allTime) {
		l.EncodeSlice(e, slice.Start, slice.Partial)
	}
}

func (l *Layout) decodeSeries(d *codec.Decoder, version int, s *series, valid eventtime.Interval) {
	l.DecodeSlices(d, version, valid, func(start eventtime.Time) column.Slot { return l.insert(s, start).Partial })
}

func (list *sessionList) encode(e *codec.Encoder) {
	e.Time(list.expiredEnd)
	for s := range list.live.In(allTime) {
		e.Bool(true)
		e.Time(s.Start)
		e.Time(s.Partial.end)
		e.Bool(s.Partial.shown)
		e.Bool(s.Partial.revised)
		e.Bool(s.Partial.gathered)
	}
	if e.Bool(false); list.withheld != nil {
		for s := range list.withheld.In(allTime) {
			e.Bool(true)
			e.Time(s.Start)
			e.Time(s.Partial)
		}
	}
	e.Bool(false)
}

func (l *Layout) decodeSessions(d *codec.Decoder, version int, k *key, list *sessionList, def *layout.Definition) {
	_, expired := l.Settled()
	list.expiredEnd = d.Time()
	for free := list.expiredEnd; d.Bool(); {
		start, s := d.Time(), sessionEnd{end: d.Time(), shown: d.Bool(), revised: d.Bool()}
		s.gathered = version > 1 && d.Bool()
		ordered := free <= start && start <= l.Newest && start+def.Shape.Size <= s.end && s.end > expired
		if !d.Check(ordered && k.slices.startFrom(start) == start, "a session has wrong bounds") {
			return
		}
		list.live.Insert(start, s)
		if free = s.end; s.revised {
			list.revised = append(list.revised, start)
		}
	}
	for free := eventtime.MinTime; version > 1 && d.Bool(); {
		bounds := eventtime.Interval{Start: d.Time(), End: d.Time()}
		if d.Check(free < bounds.Start && list.around(bounds.Start) != nil, "a retraction has no replacement") {
			list.withhold(bounds)
		}
		free = bounds.Start
	}
}

func (r *ranked) scalars() [7]*rank {
	return [...]*rank{&r.count, &r.origin, &r.nextEdge, &r.lastEvent, &r.lastSeen, &r.markedAt, &r.markedRank}
}

func (l *Layout) encodeRanked(e *codec.Encoder, r *ranked) {
	for _, field := range r.scalars() {
		e.Time(*field)
	}
	e.Len(len(r.older))
	for _, n := range r.older {
		e.Time(n)
	}
	l.encodeSeries(e, &r.slices)
	e.Len(len(r.firsts))
	for _, first := range r.firsts {
		e.Time(first.rank)
		e.Time(first.t)
	}
	e.Len(len(r.held))
	for _, h := range r.held {
		e.Time(h.t)
		if e.Uint(h.arrival); !h.isMarker() {
			l.Accs.Encode(e, h.slot)
		}
	}
}

func (l *Layout) decodeRanked(d *codec.Decoder, version int) *ranked {
	r := newRanked()
	for _, field := range r.scalars() {
		*field = d.Time()
	}
	d.Check(0 <= r.origin && r.origin <= r.count && r.count < 1<<62, "ranks are out of range")
	for n := d.Len(); n > 0 && d.OK(); n-- {
		r.older = append(r.older, d.Time())
		d.Check(r.older[len(r.older)-1] <= r.count, "ranks are out of range")
	}
	l.decodeSeries(d, version, &r.slices, eventtime.Interval{End: r.count})
	if r.markedAt != eventtime.MinTime && d.OK() {
		opened := r.markedRank == r.count && r.nextEdge <= r.count || r.slices.has(eventtime.Interval{Start: r.markedRank, End: r.markedRank + 1})
		d.Check(l.Marker != nil && opened, "a marker window has no slice")
	}
	d.Check(l.Stage == layout.Closing || r.lastSeen != eventtime.MinTime || r.origin == r.count && r.slices.Len() == 0 && r.markedAt == eventtime.MinTime, "an evicted key has slices")
	for n := d.Len(); n > 0 && d.OK(); n-- {
		r.firsts = append(r.firsts, firstEvent{rank: d.Time(), t: d.Time()})
	}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		h := held{t: d.Time(), arrival: d.Uint()}
		if d.Check(shape.AnyTime().Contains(h.t), "a held event is out of range") && !h.isMarker() {
			h.slot = l.heldSlot()
			l.Accs.Decode(d, h.slot)
		}
		r.held.push(h)
	}
	return r
}

func encodeGaps(e *codec.Encoder, k *key) {
	var gaps []gapState
	if k.hasGaps() {
		gaps = k.extra.gaps
	}
	e.Len(len(gaps))
	for _, g := range gaps {
		e.Bool(g.used)
		e.Time(g.first)
		e.Time(g.last)
		e.Bool(g.done)
		e.Time(g.doneFrom)
		e.Time(g.doneTo)
		e.Int(int64(g.inARow))
	}
}

func (l *Layout) decodeGaps(d *codec.Decoder, k *key) {
	for index, n := 0, d.Len(); index < n && d.OK(); index++ {
		g := gapState{used: d.Bool(), first: d.Time(), last: d.Time(), done: d.Bool(), doneFrom: d.Time(), doneTo: d.Time(), inARow: int(d.Int())}
		known := index < len(l.All) && (!g.used || l.All[index].Shape.Fixed() && !l.All[index].Removed)
		d.Check(known && g.inARow >= 0 && g.first > eventtime.MinTime && g.doneFrom > eventtime.MinTime, "empty windows are tracked wrongly")
		k.ensureExtra().gaps = append(k.ensureExtra().gaps, g)
	}
}
