package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
)

// NewDABA returns a window for an associative function that does the work of
// [NewTwoStacks] a little at a time: the De-Amortized Banker's Aggregator. No
// insert or evict combines more than two pairs of accumulators, and no query
// more than one. Choose it where one slow operation matters more than the average.
func NewDABA[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	w := &daba[V, R]{ring: newRing(r.NewBare(), 1)}
	w.bounds = newBounds(cfg, w.Evict)
	return w, nil
}

// daba starts a flip as soon as its two stacks are equally long, and is done
// before the old front runs out. The slots of each stretch hold:
//
//	[head, left)   the merge from the slot up to split
//	[left, right)  the merge from the slot up to right: the old front, which lacks carry
//	[right, done)  one value: the old back, which is as long as [left, right)
//	[done, split)  the merge from the slot up to split
//	[split, tail)  one value; back holds their total
//
// carry is the total of [right, split).
type daba[V, R any] struct {
	bounds
	ring[V, R]
	left, right, done, split int64
}

func (w *daba[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.admit(t); err != nil {
		return err
	}
	if w.full(w.head, w.tail) {
		w.refit(w.head, w.tail)
	}
	w.tail++
	w.col.Push(w.slot(w.tail-1), back, v)
	w.step()
	return nil
}

func (w *daba[V, R]) Evict() bool {
	if w.head == w.tail {
		return false
	}
	if w.head++; w.sparse(w.head, w.tail) {
		w.refit(w.head, w.tail)
	}
	w.step()
	return true
}

// step makes [head, left) one longer than [split, tail) again.
func (w *daba[V, R]) step() {
	if w.left == w.split && !w.startFlip() {
		return
	}
	left, done := w.left, w.done
	if w.left++; left == w.right {
		w.right, w.done = w.left, w.left
		return
	}
	w.done--
	w.col.Combine(w.slot(left), w.slot(left), carry)
	w.col.Combine(w.slot(done-1), w.slot(done-1), w.first(done, w.split))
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

func (w *daba[V, R]) Query() (R, error) { return w.col.ResultOf(w.first(w.head, w.split), back) }
