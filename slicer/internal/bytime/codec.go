package bytime

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Encoder implements layout.Layout. A snapshot goes key by key in either layout,
// so that each can read the other's.
func (l *Layout) Encoder(ids []keys.ID) func(*codec.Encoder, int) {
	ends, total := make([]int32, len(ids)), int32(0)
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
		e.Bool(false) // no sessions, ranks or empty windows
	}
}

// DecodeKey implements layout.Layout.
func (l *Layout) DecodeKey(d *codec.Decoder, version int, id keys.ID) {
	l.uses = append(l.uses, 0)
	l.DecodeSlices(d, version, l.SliceStarts(), func(start eventtime.Time) column.Slot {
		slice := l.slices.Floor(start)
		if slice == nil || slice.Start != start {
			slice = l.slices.Insert(start, l.stripes.open(0))
		}
		return l.slotIn(slice.Partial, id)
	})
	d.Check(!d.Bool(), "a key has state that no window needs")
}
