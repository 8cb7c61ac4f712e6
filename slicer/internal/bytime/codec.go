package bytime

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Encode implements layout.Layout. A snapshot goes key by key in either layout,
// so that each can read the other's.
func (l *Layout) Encode(e *codec.Encoder, key func(keys.ID)) {
	next, total := make([]int32, len(l.uses)), int32(0)
	for id, n := range l.uses {
		next[id], total = total, total+n
	}
	byKey := make([]aggstore.Slice[column.Slot], total)
	for slice := range l.slices.In(allTime) {
		for id, slot := range l.stripes.each(slice.Partial) {
			byKey[next[id]] = aggstore.Slice[column.Slot]{Start: slice.Start, Partial: slot}
			next[id]++
		}
	}
	for id := range l.Keys.Each {
		key(id)
		e.Len(int(l.uses[id]))
		for _, slice := range byKey[next[id]-l.uses[id] : next[id]] {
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
