package inorder

import (
	"unsafe"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
)

const (
	atOnce = 64  // keys whose state is fetched together
	cached = 256 // keys whose state stays in the processor's cache through an advance
	reach  = 5   // oldest slices of a key that its next result is likely to need
)

// warm prefetches what the given keys will need, so that the cache misses overlap.
func (w *Windows) warm(ids []keys.ID) {
	for _, id := range ids {
		simd.Claim(unsafe.Slice(w.byKey[id], 1))
	}
	for _, id := range ids {
		w.byKey[id].claimEnds()
	}
	w.parts = w.parts[:0]
	for _, id := range ids {
		w.parts = w.byKey[id].busySlots(w.parts)
	}
	if w.Accs.Warm(w.parts); len(w.Trailing) > 0 {
		w.Whole.WarmKeys(ids)
	}
}

func (w *Windows) warmReleased() {
	if w.PerKey { // the released events are all of one key, which is in the CPU cache
		return
	}
	w.parts = w.parts[:0]
	for i := range w.released {
		w.parts = append(w.parts, w.released[i].leaf, w.released[i].twin)
	}
	if w.Rules.Series {
		w.parts = w.fixed.LastSlots(w.parts, w.ids)
	}
	w.Accs.Warm(w.parts)
	w.warm(w.ids)
}

// warmAhead is called before each result. Once in every atOnce results, it prefetches the keys of the next ones.
func (w *Windows) warmAhead() {
	if ahead := w.Agenda.Ahead(); len(w.visited) > cached && len(ahead)%atOnce == 0 {
		w.ids = w.ids[:0]
		for i := range min(len(ahead), atOnce) {
			if w.Has(ahead[i].Key) {
				w.ids = append(w.ids, ahead[i].Key)
			}
		}
		w.warm(w.ids)
	}
}

func (k *key) claimEnds() {
	if q := &k.slices; q.Len() > 0 {
		simd.Claim(unsafe.Slice(q.At(q.Head), 1))
		simd.Claim(unsafe.Slice(q.At(min(q.Head+reach, q.Tail)-1), 1))
		simd.Claim(unsafe.Slice(q.At(q.Tail-1), 1))
		simd.Claim(unsafe.Slice(q.At(q.Tail), 1))
	}
	for i := range k.lanes {
		if tops := k.lanes[i].tops(); len(tops) > 0 {
			simd.Claim(tops)
		}
	}
}

// tops returns the partials that the next result is likely to need.
func (r *roller) tops() []column.Slot { return r.front[max(len(r.front)-2, 0):] }

// busySlots appends the slots at both ends of the key's windows.
func (k *key) busySlots(slots []column.Slot) []column.Slot {
	q := &k.slices
	if slots = append(slots, k.memory); q.Len() == 0 {
		return slots
	}
	slots = append(k.leaves(slots, q.Head, min(q.Head+reach, q.Tail-1)), q.At(q.Tail-1).leaf)
	for i := range k.lanes {
		r := &k.lanes[i].roller
		slots = append(append(slots, r.back), r.tops()...)
	}
	return slots
}
