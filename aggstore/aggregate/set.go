package aggregate

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/internal/base/column"
)

// Distinct returns the exact number of distinct values. All NaNs count as one value, and so do 0
// and -0.
//
// It keeps every value of the unexpired windows in memory. A value costs O(1) when it enters a
// window and when it leaves, and a result costs O(1).
func Distinct[V comparable]() Function[V, int64] {
	return tallying("distinct", newBag[V], func(b *bag[V]) int64 { return int64(len(b.counts)) + min(b.nans, 1) })
}

// Union returns the distinct values in ascending order, with NaN first, or nil if there are none.
// It is like [Distinct], except that a result with d values costs O(d log d).
func Union[V cmp.Ordered]() Function[V, []V] { return UnionFunc(cmp.Compare[V]) }

// UnionFunc is [Union] with the values sorted by compare, as in [slices.SortFunc]. The compare
// function must not return 0 for values that differ.
func UnionFunc[V comparable](compare func(a, b V) int) Function[V, []V] {
	return unless(needs(compare != nil), tallying("union", newBag[V], func(b *bag[V]) []V {
		values := slices.Grow([]V(nil), len(b.counts))
		b.each(func(v V, _ int64) { values = append(values, v) })
		slices.SortFunc(values, compare)
		return values
	}))
}

// tally counts how often each value occurs.
type tally[V any] interface {
	change(v V, by int64)
	each(visit func(v V, count int64))
}

func tallying[V any, A tally[V], R any](name string, fresh func() A, result func(A) R) Function[V, R] {
	return wrap(column.Sliding(opsOf(Spec[V, A, R]{
		Name:       name,
		Properties: holistic,
		New:        fresh,
		Add:        func(a A, v V) A { a.change(v, 1); return a },
		Remove:     func(a A, v V) A { a.change(v, -1); return a },
		Merge:      func(into, from A) A { from.each(into.change); return into },
		Result:     result,
	})))
}

// bag is a multiset. It counts NaNs separately, because a map cannot look them up.
type bag[V comparable] struct {
	counts map[V]int64
	nan    V
	nans   int64
}

func newBag[V comparable]() *bag[V] { return &bag[V]{counts: map[V]int64{}} }

func (b *bag[V]) change(v V, by int64) {
	switch {
	case isNaN(v):
		b.nan, b.nans = v, b.nans+by
	case by < 0 && b.counts[v] == -by:
		delete(b.counts, v)
	default:
		b.counts[unsignedZero(v)] += by
	}
}

func (b *bag[V]) each(visit func(V, int64)) {
	for v, count := range b.counts {
		visit(v, count)
	}
	if b.nans > 0 {
		visit(b.nan, b.nans)
	}
}

func isNaN[V comparable](v V) bool { return v != v } //nolint:gocritic // only NaN differs from itself

// unsignedZero turns -0 into 0, so that a result does not depend on which of them arrived first.
func unsignedZero[V comparable](v V) (zero V) {
	if v == zero {
		return zero
	}
	return v
}
