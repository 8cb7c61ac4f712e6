package inorder

import (
	"sort"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// position returns the position of the first slice that starts at or after a rank.
func (k *key) position(from rank) int64 {
	q := &k.slices
	return q.Head + int64(sort.Search(q.Len(), func(i int) bool { return q.At(q.Head+int64(i)).first >= from }))
}

// fromRank is like position, and afterTime finds the first slice that starts after t. Both search linearly from p,
// for a slice that is near it.
func (k *key) fromRank(p int64, from rank) int64 {
	for p = max(p, k.slices.Head); p < k.slices.Tail && k.slices.At(p).first < from; {
		p++
	}
	return p
}

func (k *key) afterTime(p int64, t eventtime.Time) int64 {
	for p = max(p, k.slices.Head); p < k.slices.Tail && k.slices.At(p).t <= t; {
		p++
	}
	return p
}

// View returns the slot from which to read a window that this package listed. It is valid until the next call.
func (w *Windows) View(due *layout.Due) column.Slot {
	d := w.All[due.Index]
	if !w.Has(due.Key) { // only a damaged snapshot leads here
		w.Accs.Clear(w.Scratch, w.Scratch+1)
		return w.Scratch
	}
	w.warmAhead()
	k := w.byKey[due.Key]
	r := &k.lanes[d.Lane].roller
	switch w.Keys.Change(due.Key); {
	case d.Shape.Kind == shape.Trailing:
		w.evictTo(k, r, k.afterTime(r.head, due.Start))
	case d.Slides():
		w.evictTo(k, r, k.fromRank(r.head, due.Ranks.Start))
	default:
		lo := k.position(due.Ranks.Start)
		return w.fold(k, lo, k.fromRank(lo, due.Ranks.End))
	}
	w.extendTo(k, r, k.fromRank(r.tail, due.Ranks.End))
	return w.viewOf(k, r)
}

// fold merges the slices at [lo, hi) into a view. It is for windows that do not overlap, and so have no partials
// to reuse.
func (w *Windows) fold(k *key, lo, hi int64) column.Slot {
	w.parts = k.leaves(w.parts[:0], lo, hi)
	if w.Needs.Views {
		w.Accs.Clear(w.Scratch, w.Scratch+1)
		for _, leaf := range w.parts {
			w.Accs.Enter(w.Scratch, leaf)
		}
	}
	w.Accs.Fold(w.Scratch, w.parts)
	return w.Scratch
}

func (k *key) leaves(parts []column.Slot, lo, hi int64) []column.Slot {
	for p := lo; p < hi; p++ {
		parts = append(parts, k.slices.At(p).leaf)
	}
	return parts
}
