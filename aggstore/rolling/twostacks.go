package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
)

// NewTwoStacks returns a window for an associative function, in which each
// operation costs O(1), amortised: one evict in n merges the whole window.
// It keeps an accumulator for each value, so they should be size-preserving.
func NewTwoStacks[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	w := &twoStacks[V, R]{ring: newRing(r.NewBare(), 1)}
	w.bounds = newBounds(cfg, w.Evict)
	return w, nil
}

// twoStacks keeps both stacks in one ring. A slot before the split holds the
// merge of the values from it up to the split. The later slots hold one value
// each, and back holds their total.
type twoStacks[V, R any] struct {
	bounds
	ring[V, R]
	split int64
}

func (w *twoStacks[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.admit(t); err != nil {
		return err
	}
	if w.full(w.head, w.tail) {
		w.refit(w.head, w.tail)
	}
	w.tail++
	w.col.Push(w.slot(w.tail-1), back, v)
	return nil
}

func (w *twoStacks[V, R]) Evict() bool {
	if w.head == w.split {
		if w.head == w.tail {
			return false
		}
		w.flip()
	}
	if w.head++; w.sparse(w.head, w.tail) {
		w.refit(w.head, w.tail)
	}
	return true
}

// flip moves every value to the front stack.
func (w *twoStacks[V, R]) flip() {
	for hi, rest := w.tail, nothing; hi > w.head; {
		lo := max(w.head, (hi-1)&^w.mask) // where the ring wraps
		w.col.Suffixes(w.slot(lo), w.slot(hi-1)+1, rest)
		hi, rest = lo, w.slot(lo)
	}
	w.split = w.tail
	w.clear(back)
}

func (w *twoStacks[V, R]) Query() (R, error) { return w.col.ResultOf(w.first(w.head, w.split), back) }
