package rolling

import (
	"fmt"
	"math"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/ordertree"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// OrderTree is a [Window] that also keeps its values sorted, in an
// order-statistics tree. Every method costs O(log n).
type OrderTree[T aggregate.Number, R any] struct {
	store[T]
	tree  ordertree.Tree[T]
	nodes nodeSummaries[T, R]
	ids   []int32 // scratch space for Lowest
}

// NewOrderTree returns an OrderTree for an associative and commutative function.
func NewOrderTree[T aggregate.Number, R any](fn aggregate.Function[T, R], cfg Config) (*OrderTree[T, R], error) {
	r, err := open(fn, cfg, aggregate.Properties{Associative: true, Commutative: true})
	if err != nil {
		return nil, err
	}
	w := &OrderTree[T, R]{nodes: nodeSummaries[T, R]{col: r.NewBare()}}
	w.bounds = newBounds(cfg, w.Evict)
	return w, nil
}

// Insert implements [Window]. It returns [ErrRange] for NaN, which has no rank.
func (w *OrderTree[T, R]) Insert(t eventtime.Time, v T) error {
	if math.IsNaN(float64(v)) {
		return fmt.Errorf("%w: NaN has no rank", ErrRange)
	}
	if err := w.put(t, v); err != nil {
		return err
	}
	w.tree.Insert(v)
	return nil
}

// Evict removes the oldest value, and reports whether there was one.
func (w *OrderTree[T, R]) Evict() bool {
	v, ok := w.take()
	if ok {
		w.tree.Delete(v)
	}
	return ok
}

// Query returns the aggregate of all values in the window.
func (w *OrderTree[T, R]) Query() (R, error) { return w.Lowest(1) }

// Rank returns the number of values less than v.
func (w *OrderTree[T, R]) Rank(v T) int { return w.tree.Rank(v) }

// Quantile returns [aggregate.Quantile] of the values. It fails with [ErrRange]
// unless q is from 0 to 1.
func (w *OrderTree[T, R]) Quantile(q float64) (float64, error) {
	if err := quantile.Check(q); err != nil {
		return math.NaN(), fmt.Errorf("%w: %w", ErrRange, err)
	}
	return quantile.Of(q, w.Len(), func(rank int) float64 { return float64(w.tree.At(rank)) }), nil
}

// Lowest is like Query, but only for the lowest q × Len() values, rounded up. It returns [ErrRange]
// unless q is from 0 to 1.
func (w *OrderTree[T, R]) Lowest(q float64) (result R, err error) {
	if err := quantile.Check(q); err != nil {
		return result, fmt.Errorf("%w: %w", ErrRange, err)
	}
	count, fraction := quantile.Share(q, w.Len())
	if fraction > 0 {
		count++
	}
	var rest []T
	w.ids, rest = w.tree.Lowest(count, &w.nodes, w.ids[:0])
	w.nodes.OfSummaries(0, w.ids)
	w.nodes.add(0, rest)
	return w.nodes.col.Result(0)
}

// nodeSummaries keeps the tree's summary i in slot i. Slot 0 is for the answer.
type nodeSummaries[T aggregate.Number, R any] struct {
	col   column.Column[T, R]
	size  int32
	slots []column.Slot
	times []eventtime.Time // all Untimed
}

func (s *nodeSummaries[T, R]) slot(id int32) column.Slot {
	if id >= s.size {
		s.size = 2*id + 1
		s.col.Grow(int(s.size))
	}
	return column.Slot(id)
}

func (s *nodeSummaries[T, R]) add(slot column.Slot, values []T) {
	for len(s.times) < len(values) {
		s.times = append(s.times, column.Untimed)
	}
	s.col.AddAll(slot, s.times[:len(values)], values)
}

func (s *nodeSummaries[T, R]) OfValues(id int32, values []T) {
	slot := s.slot(id)
	s.col.Clear(slot, slot+1)
	s.add(slot, values)
}

func (s *nodeSummaries[T, R]) OfSummaries(id int32, parts []int32) {
	s.slots = s.slots[:0]
	for _, part := range parts {
		s.slots = append(s.slots, column.Slot(part))
	}
	s.col.Fold(s.slot(id), s.slots)
}
