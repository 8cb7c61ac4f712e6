package rolling

import (
	"fmt"

	"github.com/tidemark/tidemark/aggstore/aggregate"
)

// BInt is a [Window] that can also aggregate any range of its values, so one structure can serve
// windows of many lengths. It keeps base intervals, which are partial aggregates of 2, 4, 8, …
// values. An insert costs O(1), amortised, an evict needs no merge, and a range of m values costs
// O(log m).
type BInt[V, R any] struct{ pyramid[V, R] }

// NewBInt returns a BInt for an associative function, which need not be commutative.
func NewBInt[V, R any](fn aggregate.Function[V, R], cfg Config) (*BInt[V, R], error) {
	r, err := open(fn, cfg, associative)
	if err != nil {
		return nil, err
	}
	w := new(BInt[V, R])
	w.init(r.NewBare(), cfg, w.Evict)
	return w, nil
}

// Range is like Query, but only for the values at positions [lo, hi), where 0 is the oldest. It
// returns [ErrRange] unless 0 <= lo <= hi <= Len().
func (w *BInt[V, R]) Range(lo, hi int) (result R, err error) {
	if lo < 0 || lo > hi || hi > w.Len() {
		return result, fmt.Errorf("%w: [%d, %d) in a window of %d values", ErrRange, lo, hi, w.Len())
	}
	return w.result(w.head+int64(lo), w.head+int64(hi))
}
