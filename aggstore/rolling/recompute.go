package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// NewRecompute returns a window that aggregates all its values again for each query, at O(n). It
// accepts any function, and is the baseline for the other algorithms.
func NewRecompute[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, aggregate.Properties{})
	if err != nil {
		return nil, err
	}
	w := &recompute[V, R]{col: oneSlot(r)}
	w.bounds = newBounds(cfg, w.Evict)
	return w, nil
}

// oneSlot returns a column with the single accumulator 0.
func oneSlot[V, R any](r column.Recipe[V, R]) column.Column[V, R] {
	c := r.NewBare()
	c.Grow(1)
	return c
}

type recompute[V, R any] struct {
	store[V]
	col column.Column[V, R]
}

func (w *recompute[V, R]) Insert(t eventtime.Time, v V) error { return w.put(t, v) }

func (w *recompute[V, R]) Evict() bool {
	_, ok := w.take()
	return ok
}

func (w *recompute[V, R]) Query() (R, error) {
	w.col.Clear(0, 1)
	for position := w.head; position < w.tail; position++ {
		w.col.Add(0, column.Untimed, *w.values.At(position))
	}
	return w.col.Result(0)
}
