package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Encoder returns a function that writes the state of ids[nth], which must be a key that this layout has. ids must
// be sorted.
func (l *Layout) Encoder(ids []keys.ID) func(*codec.Encoder, int) {
	encodeOrdered := l.ordered.Encoder(ids)
	return func(e *codec.Encoder, nth int) {
		if before := l.shortcuts[ids[nth]]; before.folded {
			defer l.refold(ids[nth], before)
		} else if !l.PerKey { // with PerKey, learn works only for the key in focus
			defer l.learn(ids[nth])
		}
		k := l.open(ids[nth])
		if l.encodeSeries(e, &k.slices); !l.hasOthers {
			return
		}
		more := !l.hasOnlySlices(ids[nth])
		if e.Bool(more); more {
			for i := range k.sessions {
				k.sessions[i].encode(e)
			}
			if e.Bool(l.ordered.Has(ids[nth])); l.ordered.Has(ids[nth]) {
				encodeOrdered(e, ids[nth])
			}
		}
	}
}

// Reindex is as in parts.Set.
func (l *Layout) Reindex(order []int32) {
	var sessionOrder, laneOrder []int32
	for _, index := range order {
		if d := l.All[index]; d.InOrder {
			laneOrder = append(laneOrder, int32(d.Lane))
		}
		if position := slices.Index(l.sessionDefs, l.All[index]); position >= 0 {
			sessionOrder = append(sessionOrder, int32(position))
		}
	}
	for id := range l.each {
		k := l.open(id)
		k.sessions = layout.Picked(k.sessions, sessionOrder)
	}
	l.ordered.Reindex(laneOrder)
}

// DecodeKey reads the state of a key. Versions 1 and 2 store its empty windows in the middle of that, and
// decodeEmpty reads them.
func (l *Layout) DecodeKey(d *codec.Decoder, version int, id keys.ID, decodeEmpty func()) {
	l.admit(id)
	k := l.key(id)
	if l.decodeSeries(d, version, &k.slices); l.hasOthers && d.Bool() {
		for i, def := range l.sessionDefs {
			l.decodeSessions(d, version, k, &k.sessions[i], def)
		}
		if d.Bool() {
			l.ordered.Decode(d, version, id)
		}
		if version < 3 {
			if decodeEmpty(); l.Rules.IDs {
				l.decodeSeen(d, id, eventtime.MinTime)
			}
		}
	}
	if version < 3 && !l.hasFixed && d.OK() {
		l.dropFixed(id)
	}
}

// dropFixed drops the slices of a key that its sessions do not need. The other layout has a copy of them.
func (l *Layout) dropFixed(id keys.ID) {
	k := l.key(id)
	for first := k.slices.First(); first != nil && first.Start < k.firstSessionStart(); first = k.slices.First() {
		l.drop(&k.slices, *first)
	}
	l.uncutSessions(k)
	if l.removeStaleCuts(k); l.hasOnlySlices(id) && k.seen() == nil {
		l.shortcuts[id].key = nil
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
	expired := l.SurelyExpired()
	list.expiredEnd = d.Time()
	for free := list.expiredEnd; d.Bool(); {
		start, s := d.Time(), sessionEnd{end: d.Time(), shown: d.Bool(), revised: d.Bool()}
		s.gathered = version > 1 && d.Bool()
		ordered := free <= start && start <= l.Furthest() && start+def.Shape.Size <= s.end && s.end > expired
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
