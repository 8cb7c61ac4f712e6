package rolling

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
)

// hybrid is for an aggregate.All that mixes, say, a median with a maximum. Subtraction suits only
// the first, and merging only the second. It uses the same kind of column as the operator, with one
// value in each leaf and the answer as a view, so that each field takes its own cheap path.
type hybrid[V, R any] struct{ pyramid[V, R] }

func newHybrid[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, aggregate.Properties{})
	if err != nil {
		return nil, err
	}
	w := new(hybrid[V, R])
	w.init(r.New(), cfg, w.Evict)
	return w, nil
}

func (w *hybrid[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.pyramid.Insert(t, v); err != nil {
		return err
	}
	w.col.Enter(answer, w.slot(w.tail-1))
	return nil
}

func (w *hybrid[V, R]) Evict() bool {
	if w.Len() > 0 {
		w.col.Leave(answer, w.slot(w.head))
	}
	return w.pyramid.Evict()
}
