package inorder

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// roller is a window that slides over a key's slices, at O(1) merges for each slice. It uses the algorithms of
// package rolling: Two-Stacks, and subtraction for medians and the like. But it works on the operator's slots, and
// never modifies a slice, because definitions share them and snapshots store them.
//
// Merging two large sketches costs as much as adding hundreds of values to one. So for a bulky function, front and
// back change only once in each stride of slices, and their merge is cached. A result then adds only the slices at
// both ends to that.
type roller struct {
	// The window has the slices at [head, tail).
	head, split, tail int64
	// front[i] is the merge of the i+1 strides before split, and back that of the slices from split to backEnd.
	front      []column.Slot
	back, view column.Slot
	// middle, if there is one, is the merge of front's last and back.
	middle column.Slot
}

// stride returns how many slices share one partial in front. Merging a few more slices for each result is cheaper
// than keeping a partial for each slice, above all with sketches.
func (w *Windows) stride() int64 {
	if w.Bulky {
		return 32
	}
	return 4
}

func (w *Windows) sharesPartials() bool { return !w.Needs.Leaves && !w.Needs.OnlyViews }

func (r *roller) eachSlot(visit func(*column.Slot)) {
	for i := range r.front {
		visit(&r.front[i])
	}
	visit(&r.back)
	visit(&r.view)
	visit(&r.middle)
}

// restart empties the window, and puts it at a position.
func (w *Windows) restart(r *roller, p int64) {
	r.eachSlot(w.Vacate)
	r.head, r.split, r.tail, r.front = p, p, p, r.front[:0]
}

func (w *Windows) evictTo(k *key, r *roller, head int64) {
	if head >= r.tail {
		w.restart(r, head)
		return
	}
	for p := r.head; p < head && w.Needs.Views; p++ {
		w.Accs.Leave(r.view, k.slices.At(p).leaf)
	}
	r.head = head
	for n := len(r.front); n > 0 && r.split-int64(n)*w.stride() < head; n-- {
		w.Pool.Release(r.front[n-1])
		r.front = r.front[:n-1]
		w.Vacate(&r.middle)
	}
	if head > r.split {
		w.Vacate(&r.back)
		w.Vacate(&r.middle)
		r.split = r.tail
		w.stack(k, r)
	}
}

// stack builds the partials in front.
func (w *Windows) stack(k *key, r *roller) {
	for hi := r.split; hi-w.stride() >= r.head && w.sharesPartials(); hi -= w.stride() {
		w.parts = append(k.leaves(w.parts[:0], hi-w.stride(), hi), r.front[max(len(r.front)-1, 0):]...)
		r.front = append(r.front, w.Pool.Merge(w.parts))
	}
}

// byStrides reports whether back grows a stride at a time. While it is shorter than one, it is cheap to merge.
func (w *Windows) byStrides(r *roller) bool { return w.Bulky && r.tail-r.split >= w.stride() }

// backEnd returns the position after the last slice in back.
func (w *Windows) backEnd(r *roller) int64 {
	if w.byStrides(r) {
		return r.tail - (r.tail-r.split)%w.stride()
	}
	return max(r.tail, r.split)
}

func (w *Windows) extendTo(k *key, r *roller, tail int64) {
	p := w.backEnd(r)
	for ; r.tail < tail; r.tail++ {
		if w.Needs.Views {
			w.Accs.Enter(w.Occupy(&r.view), k.slices.At(r.tail).leaf)
		}
	}
	for end := w.backEnd(r); p < end && w.sharesPartials(); p++ {
		back := w.Occupy(&r.back)
		w.Accs.Merge(back, back, k.slices.At(p).leaf, 1)
		w.Vacate(&r.middle)
	}
}

// partials appends front's last partial and back, or their cached merge if that will serve several results.
func (w *Windows) partials(parts []column.Slot, r *roller) []column.Slot {
	n := len(parts)
	if parts = append(parts, r.front[max(len(r.front)-1, 0):]...); r.back != layout.NoSlot {
		parts = append(parts, r.back)
	}
	if !w.byStrides(r) {
		return parts
	}
	if r.middle == layout.NoSlot {
		r.middle = w.Pool.Merge(parts[n:])
		w.Accs.Tidy(r.middle)
	}
	return append(parts[:n], r.middle)
}

func (w *Windows) viewOf(k *key, r *roller) column.Slot {
	view := w.Scratch
	if w.Needs.Views {
		view = w.Occupy(&r.view)
	}
	switch {
	case w.Needs.OnlyViews:
		return view
	case w.Needs.Leaves:
		w.parts = k.leaves(w.parts[:0], r.head, r.tail)
	default:
		w.parts = k.leaves(w.parts[:0], r.head, r.split-int64(len(r.front))*w.stride())
		w.parts = k.leaves(w.partials(w.parts, r), w.backEnd(r), r.tail)
	}
	w.Accs.Fold(view, w.parts)
	return view
}
