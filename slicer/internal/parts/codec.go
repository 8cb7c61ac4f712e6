package parts

import (
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Encoder returns a function that writes the state of ids[nth]. The keys must be live and sorted.
func (s *Set) Encoder(ids []keys.ID, layer codec.Layer) func(e *codec.Encoder, nth int) {
	byTime, byKey := func(e *codec.Encoder, _ int) { e.Len(0) }, (func(*codec.Encoder, int))(nil)
	if s.byTime != nil {
		byTime = s.byTime.Encoder(ids)
	} else if s.ownFixed != nil {
		none, own := byTime, s.ownFixed.Encoder(ids)
		byTime = func(e *codec.Encoder, nth int) {
			if s.ownFixed.Has(ids[nth]) {
				own(e, nth)
			} else {
				none(e, nth)
			}
		}
	}
	if s.byKey != nil {
		byKey = s.byKey.Encoder(ids)
	}
	return func(e *codec.Encoder, nth int) {
		if s.Rules.IDs { // first, so that they can be read without the rest
			s.byKey.EncodeIDs(e, ids[nth], layer)
		}
		byTime(e, nth)
		keyed := s.byKey != nil && s.byKey.Has(ids[nth])
		if e.Bool(keyed); keyed {
			byKey(e, nth)
		}
		if s.empty != nil {
			s.empty.Encode(e, ids[nth])
		}
		s.encodeSections(e, ids[nth])
	}
}

// DecodeKey reads the state of the key that was admitted last.
func (s *Set) DecodeKey(d *codec.Decoder, version int, id keys.ID) {
	if version < 3 {
		s.decodeShared(d, version, id)
		return
	}
	if s.Rules.IDs {
		s.DecodeIDs(d, id)
	}
	if ahead := *d; ahead.Len() == 0 {
		d.Len()
	} else if d.Check(s.fixedByTime, "slices are in the wrong layout") {
		if s.fixedLayout(); s.PerKey {
			s.ownFixed.DecodeKey(d, version, id, nil)
		} else {
			s.byTime.DecodeKey(d, version, id)
		}
	}
	if d.Bool() {
		s.keyLayout().DecodeKey(d, version, id, nil)
	}
	if s.empty != nil {
		s.empty.Decode(d, version, id)
	}
	s.decodeSections(d, id)
}

// DecodeIDs reads a key's event ids for Dedupe, from the start of its record. The record may be from an older
// layer.
func (s *Set) DecodeIDs(d *codec.Decoder, id keys.ID) { s.byKey.DecodeIDs(d, id) }

// LacksIDs reports whether the next older layer has more of a key's event ids.
func (s *Set) LacksIDs(id keys.ID) bool { return s.Rules.IDs && s.byKey.LacksIDs(id) }

// decodeShared reads versions 1 and 2, in which all definitions share a key's slices. Each layout gets a copy.
func (s *Set) decodeShared(d *codec.Decoder, version int, id keys.ID) {
	if s.timeTakes != nil {
		ahead := *d
		s.timeTakes.DecodeKey(&ahead, version, id)
		if more := ahead.Bool(); !more || !ahead.OK() {
			*d = ahead
			return
		}
	}
	s.keyLayout().DecodeKey(d, version, id, func() {
		if s.empty != nil {
			s.empty.Decode(d, version, id)
		} else {
			d.Check(d.Len() == 0, "a key has state that no window needs")
		}
	})
}

// Resume completes a restore, once all keys are decoded and renumbered.
func (s *Set) Resume() {
	if s.watch != nil {
		s.watch.Resume()
	}
	if s.PerKey {
		s.Disown() // which parks the gathered corrections
		s.awaitCommon()
	}
	s.resumeTour()
	for id := range s.Keys.Each {
		s.Abandon(id)
	}
	for _, part := range s.all {
		part.Resume()
	}
	for _, id := range slices.AppendSeq(slices.Collect(maps.Keys(s.unseen)), maps.Keys(s.ahead)) {
		s.VisitAt(&s.reviews, id, eventtime.MinTime)
	}
	if !s.PerKey {
		s.Disown()
	}
}

// Reindex prepares for Adopt: keys are afterwards encoded for a job whose ith definition is the one with the index
// order[i] here. The set can then be used only for encoding.
func (s *Set) Reindex(order []int32) {
	if s.byKey != nil {
		s.byKey.Reindex(order)
	}
	if s.empty != nil {
		s.empty.Reindex(order)
	}
	if s.zoned != nil {
		s.zoned.Reindex(order)
	}
	for id, list := range s.unseen {
		s.unseen[id] = reindexed(list, order, func(u *unseen) *int32 { return &u.Index })
	}
	for id, list := range s.own.since {
		s.own.since[id] = reindexed(list, order, func(own *since) *int32 { return &own.Index })
	}
}

// reindexed gives the items of a list the new indexes of their definitions, and drops those of the removed ones.
func reindexed[T any](list []T, order []int32, indexOf func(*T) *int32) (kept []T) {
	for _, item := range list {
		index := indexOf(&item)
		if position := slices.Index(order, *index); position >= 0 {
			*index = int32(position)
		} else if *index != expiredAlone {
			continue
		}
		kept = append(kept, item)
	}
	return kept
}
