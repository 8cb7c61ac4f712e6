package bytime

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Encoder returns a function that writes the slices of ids[i]. The keys must be live and sorted. A snapshot is
// ordered by key, not by time, so that a delta can leave out the keys that have not changed.
func (l *Layout) Encoder(ids []keys.ID) func(*codec.Encoder, int) {
	ends, total := make([]int32, len(ids)), int32(0)
	l.uses = keys.Reach(l.uses, ids[len(ids)-1])
	for i, id := range ids {
		ends[i], total = total, total+l.uses[id]
	}
	byKey := make([]aggstore.Slice[column.Slot], total)
	for slice := range l.slices.In(allTime) {
		l.stripes.among(slice.Partial, ids, func(i int, slot column.Slot) {
			byKey[ends[i]] = aggstore.Slice[column.Slot]{Start: slice.Start, Partial: slot}
			ends[i]++
		})
	}
	return func(e *codec.Encoder, i int) {
		own := byKey[ends[i]-l.uses[ids[i]] : ends[i]]
		e.Len(len(own))
		for _, slice := range own {
			l.EncodeSlice(e, slice.Start, slice.Partial)
		}
	}
}

// DecodeKey reads the slices of a key that has none yet.
func (l *Layout) DecodeKey(d *codec.Decoder, version int, id keys.ID) {
	l.uses, l.sharedCuts = keys.Reach(l.uses, id), version < 3 && len(l.Sessions) > 0
	l.DecodeSlices(d, version, l.SliceStarts(), func(start eventtime.Time) column.Slot {
		slice := l.slices.Floor(start)
		if slice == nil || slice.Start != start {
			slice = l.slices.Insert(start, l.stripes.open(0))
		}
		return l.slotIn(slice.Partial, id)
	})
}
