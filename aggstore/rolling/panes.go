package rolling

import (
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// NewPanes returns a window for an associative function. It groups consecutive values into panes of
// the given size, and keeps one accumulator for each pane. An insert costs one add. A query merges
// n/size panes, and re-adds the remaining values of a partly evicted pane.
//
// Choose it for large accumulators, such as sketches, and rare queries. If you query after every m
// values, pick a size that divides both m and n, so that no pane is partly evicted at a query.
func NewPanes[V, R any](fn aggregate.Function[V, R], size int, cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	if size < 1 {
		return nil, fmt.Errorf("%w: a pane of %d values is too small: the size must be at least 1", ErrConfig, size)
	}
	w := &panes[V, R]{ring: newRing(r.NewBare(), 1), size: int64(size)}
	w.bounds = newBounds(cfg, w.Evict)
	return w, nil
}

type panes[V, R any] struct {
	store[V]
	ring[V, R] // of the panes in [oldest, next)
	size       int64
	oldest     int64
	next       int64
	merged     []column.Slot // scratch space for Query
}

func (w *panes[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.put(t, v); err != nil {
		return err
	}
	if w.tail > w.next*w.size {
		if w.full(w.oldest, w.next) {
			w.refit(w.oldest, w.next)
		}
		w.next++
	}
	w.col.Add(w.slot(w.next-1), column.Untimed, v)
	return nil
}

func (w *panes[V, R]) Evict() bool {
	_, ok := w.take()
	if w.head-w.oldest*w.size == w.size {
		w.clear(w.slot(w.oldest))
		if w.oldest++; w.sparse(w.oldest, w.next) {
			w.refit(w.oldest, w.next)
			w.merged = nil
		}
	}
	return ok
}

func (w *panes[V, R]) Query() (R, error) {
	pane := w.oldest
	w.clear(carry)
	if w.head > pane*w.size {
		pane++
		for position := w.head; position < min(pane*w.size, w.tail); position++ {
			w.col.Add(carry, column.Untimed, *w.values.At(position))
		}
	}
	for w.merged = append(w.merged[:0], carry); pane < w.next; pane++ {
		w.merged = append(w.merged, w.slot(pane))
	}
	w.col.Fold(answer, w.merged)
	return w.col.Result(answer)
}
