package rolling

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// stacks is what Two-Stacks and DABA share: two stacks in one ring. The oldest
// slot holds the merge of the values up to the split. The slots after the split
// hold one value each, and back holds their total.
type stacks[V, R any] struct {
	bounds
	ring[V, R]
	split int64
	room  int64 // below this length, an insert need not prepare
}

func (w *stacks[V, R]) init(c column.Column[V, R], cfg Config, evict func() bool) {
	w.ring, w.bounds = newRing(c, 1), newBounds(cfg, evict)
}

// prepare makes room for an insert, in the bounds and in the ring.
func (w *stacks[V, R]) prepare(t eventtime.Time) error {
	if err := w.admit(t); err != nil {
		return err
	}
	if w.full(w.head, w.tail) {
		w.refit(w.head, w.tail)
	}
	w.room = min(w.free, w.mask+1)
	return nil
}

func (w *stacks[V, R]) shrink() {
	w.refit(w.head, w.tail)
	w.room = 0
}

func (w *stacks[V, R]) Insert(t eventtime.Time, v V) error {
	if w.tail-w.head >= w.room {
		if err := w.prepare(t); err != nil {
			return err
		}
	}
	w.tail++
	w.col.Push(w.slot(w.tail-1), back, v)
	return nil
}

func (w *stacks[V, R]) Query() (R, error) { return w.col.ResultOf(w.first(w.head, w.split), back) }
