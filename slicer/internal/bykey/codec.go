package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Encoder implements layout.Layout.
func (l *Layout) Encoder(ids []keys.ID) func(*codec.Encoder, int) {
	encodeOrdered := l.ordered.Encoder(ids)
	return func(e *codec.Encoder, nth int) {
		k := l.open(ids[nth])
		l.encodeSeries(e, &k.slices)
		more := !l.hasOnlySlices(ids[nth]) || k.seen() != nil
		if e.Bool(more); more {
			for i := range k.sessions {
				k.sessions[i].encode(e)
			}
			if e.Bool(l.ordered.Has(ids[nth])); l.ordered.Has(ids[nth]) {
				encodeOrdered(e, ids[nth])
			}
			if l.encodeGaps(e, k); l.Rules.IDs {
				l.encodeSeen(e, k)
			}
		}
		l.learn(ids[nth])
	}
}

// Reindex makes the keys encode as those of a job that has the definitions in use in
// another order, given by their present indexes. The layout is then good for nothing else.
func (l *Layout) Reindex(order []int32) {
	var sessionOrder []int32
	var laneOrder []int
	for _, index := range order {
		if d := l.All[index]; d.InOrder {
			laneOrder = append(laneOrder, d.Lane)
		}
		if position := slices.Index(l.sessionDefs, l.All[index]); position >= 0 {
			sessionOrder = append(sessionOrder, int32(position))
		}
	}
	for id := range l.Keys.Each {
		k := l.open(id)
		if k.sessions = picked(k.sessions, sessionOrder); k.hasGaps() {
			k.extra.gaps = picked(k.extra.gaps, order)
		}
	}
	l.ordered.Reindex(laneOrder)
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
	if l.decodeSeries(d, version, &k.slices); !d.Bool() {
		return
	}
	for i, def := range l.sessionDefs {
		l.decodeSessions(d, version, k, &k.sessions[i], def)
	}
	if d.Bool() {
		l.ordered.Decode(d, version, id)
	}
	if l.decodeGaps(d, version, k); l.Rules.IDs {
		l.decodeSeen(d, k)
	}
}

func (l *Layout) encodeSeries(e *codec.Encoder, s *series) {
	e.Len(s.Len())
	for slice := range s.In(allTime) {
		l.EncodeSlice(e, slice.Start, slice.Partial)
	}
}

func (l *Layout) decodeSeries(d *codec.Decoder, version int, s *series) {
	l.DecodeSlices(d, version, l.SliceStarts(), func(start eventtime.Time) column.Slot { return l.insert(s, start).Partial })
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

func (l *Layout) encodeGaps(e *codec.Encoder, k *key) {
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
		e.Time(g.newest)
		e.Time(g.previous.start)
		l.EncodeOptional(e, g.previous.slot)
	}
}

func (l *Layout) decodeGaps(d *codec.Decoder, version int, k *key) {
	for index, n := 0, d.Len(); index < n && d.OK(); index++ {
		g := gapState{used: d.Bool(), first: d.Time(), last: d.Time(), done: d.Bool(), doneFrom: d.Time(), doneTo: d.Time(), inARow: int(d.Int())}
		if version > 1 {
			g.newest, g.previous = d.Time(), memo{d.Time(), l.DecodeOptional(d)}
			d.Check(!g.used || l.SliceStarts().Contains(g.newest), "a key's last event is out of range")
		}
		known := index < len(l.All) && (!g.used || l.All[index].Shape.Fixed() && !l.All[index].Removed)
		d.Check(known && g.inARow >= 0 && g.first > eventtime.MinTime && g.doneFrom > eventtime.MinTime, "empty windows are tracked wrongly")
		k.ensureExtra().gaps = append(k.ensureExtra().gaps, g)
	}
}
