package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
)

// NewDABA returns a window for an associative function, using the De-Amortized Banker's Aggregator.
// It spreads the work of [NewTwoStacks] evenly over all operations: an insert or an evict does at
// most two merges, and a query at most one. Choose it if the worst-case latency matters more than
// the average.
func NewDABA[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	c := r.NewBare()
	if w := new(directDABA); w.reach(c) {
		w.init(w.column, cfg, w.Evict)
		return any(w).(Window[V, R]), nil
	}
	w := new(daba[V, R])
	w.init(c, cfg, w.Evict)
	return w, nil
}

// daba moves the back stack to the front one step at a time. It starts such a flip as soon as the
// two stacks are equally long, and finishes before the old front runs out. The slots of each range
// hold:
//
//	[head, left)   the merge from the slot up to split
//	[left, right)  the merge from the slot up to right: the old front, which lacks carry
//	[right, done)  one value: the old back, which is as long as [left, right)
//	[done, split)  the merge from the slot up to split
//	[split, tail)  one value; back holds their total
//
// carry is the total of [right, split).
type daba[V, R any] struct {
	stacks[V, R]
	left, right, done int64
}

func (w *daba[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.stacks.Insert(t, v); err != nil {
		return err
	}
	w.step()
	return nil
}

func (w *daba[V, R]) Evict() bool {
	if w.head == w.tail {
		return false
	}
	if w.head++; w.sparse(w.head, w.tail) {
		w.shrink()
	}
	w.step()
	return true
}

// step restores the invariant that [head, left) is one longer than [split, tail).
func (w *daba[V, R]) step() {
	if w.left == w.split && !w.startFlip() {
		return
	}
	if !w.shift() {
		left, last := w.slot(w.left), w.slot(w.done-1)
		w.col.Combine(left, left, carry)
		w.col.Combine(last, last, w.first(w.done, w.split))
		w.left, w.done = w.left+1, w.done-1
	}
}

// shift takes a step that needs no merge, if the flip is over.
func (w *daba[V, R]) shift() bool {
	if w.left != w.right {
		return false
	}
	w.left++
	w.right, w.done = w.left, w.left
	return true
}

// startFlip makes the back stack a part of the front, and reports whether that leaves work to do.
func (w *daba[V, R]) startFlip() bool {
	w.col.Move(carry, back, 1)
	if w.head == w.split { // at most one value is left, which is its own total
		w.left, w.right, w.done, w.split = w.tail, w.tail, w.tail, w.tail
		return false
	}
	w.left, w.done, w.split = w.head, w.tail, w.tail
	return true
}
