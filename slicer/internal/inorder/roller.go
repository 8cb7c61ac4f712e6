package inorder

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// roller is a window that moves over a key's slices, first in and first out, at O(1)
// merges a slice. It is what package rolling does, Two-Stacks beside subtraction for
// medians and the like, but in the operator's slots. Definitions share the slices,
// and snapshots store them, so it leaves them as they are.
type roller struct {
	// The window has the slices at [head, tail).
	head, split, tail int64
	// front[i] is the merge of the i+1 strides before split, and back that of the slices from split on.
	front      []column.Slot
	back, view column.Slot
}

// stride returns how many slices share a partial in front. Folding a few more costs
// less than the partials would, above all where those are sketches.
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
	}
	if head > r.split {
		w.Vacate(&r.back)
		r.split = r.tail
		w.stack(k, r)
	}
}

// stack makes the partials in front.
func (w *Windows) stack(k *key, r *roller) {
	for hi := r.split; hi-w.stride() >= r.head && w.sharesPartials(); hi -= w.stride() {
		w.parts = append(k.leaves(w.parts[:0], hi-w.stride(), hi), r.front[max(len(r.front)-1, 0):]...)
		r.front = append(r.front, w.Pool.Merge(w.parts))
	}
}

func (w *Windows) extendTo(k *key, r *roller, tail int64) {
	for ; r.tail < tail; r.tail++ {
		leaf := k.slices.At(r.tail).leaf
		if w.Needs.Views {
			w.Accs.Enter(w.Occupy(&r.view), leaf)
		}
		if w.sharesPartials() && r.tail >= r.split {
			back := w.Occupy(&r.back)
			w.Accs.Merge(back, back, leaf, 1)
		}
	}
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
		n := len(r.front)
		w.parts = append(k.leaves(w.parts[:0], r.head, r.split-int64(n)*w.stride()), r.front[max(n-1, 0):]...)
		if r.back != layout.NoSlot {
			w.parts = append(w.parts, r.back)
		}
	}
	w.Accs.Fold(view, w.parts)
	return view
}
