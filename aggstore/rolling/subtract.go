package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// NewSubtract returns a window with a single accumulator. An insert adds the value to it, and an
// evict removes the value from it. The function must be commutative and exactly invertible. A
// floating-point sum is not, because a large value would leave a rounding error behind.
func NewSubtract[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, aggregate.Properties{Commutative: true, Invertible: true})
	if err != nil {
		return nil, err
	}
	w := &subtract[V, R]{col: oneSlot(r)}
	w.remover, w.bounds = w.col.(column.Remover[V]), newBounds(cfg, w.Evict)
	return w, nil
}

type subtract[V, R any] struct {
	store[V]
	col     column.Column[V, R]
	remover column.Remover[V]
}

func (w *subtract[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.put(t, v); err != nil {
		return err
	}
	w.col.Add(0, column.Untimed, v)
	return nil
}

func (w *subtract[V, R]) Evict() bool {
	v, ok := w.take()
	if ok {
		w.remover.Remove(0, v)
	}
	return ok
}

func (w *subtract[V, R]) Query() (R, error) { return w.col.Result(0) }
