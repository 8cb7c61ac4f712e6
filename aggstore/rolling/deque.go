package rolling

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fifo"
)

// NewDeque returns a window that uses a monotonic deque. It keeps only the values that no later
// value has beaten, which is O(log n) of them on random data. An insert costs O(1), amortised, and
// an evict or a query O(1).
//
// The function must select among its values. In package aggregate, those are Min, Max, Range,
// ArgMin, ArgMax, MinFunc, MaxFunc, First and Last, and their combinations through Over, Where, Map
// and All.
func NewDeque[V, R any](fn aggregate.Function[V, R], cfg Config) (Window[V, R], error) {
	r, err := open(fn, cfg, aggregate.Properties{})
	if err != nil {
		return nil, err
	}
	if r.Contests == nil {
		return nil, unfit(r.Name, "a selection, such as a minimum")
	}
	w := &deque[V, R]{col: oneSlot(r)}
	for _, beats := range r.Contests {
		w.contests = append(w.contests, contest[V]{beats: beats})
	}
	w.bounds = newBounds(cfg, w.Evict)
	return w, nil
}

type deque[V, R any] struct {
	bounds
	contests []contest[V] // a range has two: for the least and for the greatest
	col      column.Column[V, R]
	winners  []*candidate[V] // scratch space for Query
}

type contest[V any] struct {
	fifo.Queue[candidate[V]] // from the best to the newest
	beats                    func(newer, older V) bool
}

type candidate[V any] struct {
	position int64
	value    V
}

func (w *deque[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.admit(t); err != nil {
		return err
	}
	for i := range w.contests {
		c := &w.contests[i]
		for c.Len() > 0 && c.beats(v, c.At(c.Tail-1).value) {
			c.DropNewest()
		}
		c.Push(candidate[V]{w.tail, v})
	}
	w.tail++
	return nil
}

func (w *deque[V, R]) Evict() bool {
	if w.head == w.tail {
		return false
	}
	for i := range w.contests {
		if c := &w.contests[i]; c.At(c.Head).position == w.head {
			c.Pop()
		}
	}
	w.head++
	return true
}

func (w *deque[V, R]) Query() (R, error) {
	w.winners = w.winners[:0]
	for i := range w.contests {
		if c := &w.contests[i]; c.Len() > 0 {
			w.winners = append(w.winners, c.At(c.Head))
		}
	}
	if len(w.winners) > 1 { // ties are decided by age, so add them in order
		slices.SortFunc(w.winners, func(a, b *candidate[V]) int { return cmp.Compare(a.position, b.position) })
	}
	w.col.Clear(0, 1)
	for _, winner := range w.winners {
		w.col.Add(0, column.Untimed, winner.value)
	}
	return w.col.Result(0)
}
