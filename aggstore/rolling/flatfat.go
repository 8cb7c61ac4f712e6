package rolling

import (
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
)

// FlatFAT is a [Window] whose values can be updated in place. It is the Reactive Aggregator: a flat
// tree of accumulators over a ring buffer. An insert costs O(1), amortised, an evict needs no
// merge, and an update or a query costs O(log n).
type FlatFAT[V, R any] struct{ pyramid[V, R] }

// NewFlatFAT returns a FlatFAT for an associative function, which need not be commutative.
func NewFlatFAT[V, R any](fn aggregate.Function[V, R], cfg Config) (*FlatFAT[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	w := new(FlatFAT[V, R])
	w.init(r.NewBare(), cfg, w.Evict)
	return w, nil
}

// Update replaces the value at position i, where 0 is the oldest. It returns [ErrRange] if there is
// no such value.
func (w *FlatFAT[V, R]) Update(i int, v V) error {
	if i < 0 || i >= w.Len() {
		return fmt.Errorf("%w: index %d in a window of %d values", ErrRange, i, w.Len())
	}
	w.set(w.head+int64(i), v)
	return nil
}
