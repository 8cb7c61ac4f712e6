package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
)

// NewTwoStacks returns a window for an associative function. Each operation costs O(1), amortised:
// once in n evicts, it merges the whole window. It keeps an accumulator for each value, so the
// function should be size-preserving.
func NewTwoStacks[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	c := r.NewBare()
	if w := new(directStacks); w.reach(c) {
		w.init(w.column, cfg, w.Evict)
		return any(w).(Window[V, R]), nil
	}
	w := new(twoStacks[V, R])
	w.init(c, cfg, w.Evict)
	return w, nil
}

// twoStacks keeps, in each slot before the split, the merge from there up to the split.
type twoStacks[V, R any] struct{ stacks[V, R] }

func (w *twoStacks[V, R]) Evict() bool {
	if w.head == w.split {
		if w.head == w.tail {
			return false
		}
		w.flip()
	}
	if w.head++; w.sparse(w.head, w.tail) {
		w.shrink()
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
