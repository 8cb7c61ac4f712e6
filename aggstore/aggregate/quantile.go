package aggregate

import (
	"math"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/ordertree"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// Median returns the [Quantile] 0.5.
func Median[T Number]() Function[T, float64] { return Quantile[T](0.5) }

// Quantile returns the exact quantile q, which must be from 0 to 1. For example, 0.99 gives the
// p99. It interpolates linearly between ranks, as SQL's percentile_cont does. The result is NaN if
// any value is NaN, or if there are no values. Use [Map] to convert it to another type, such as
// time.Duration.
//
// It keeps every value of the unexpired windows in memory. A value costs O(log n) when it enters a
// window and when it leaves, and a result costs O(log n).
func Quantile[T Number](q float64) Function[T, float64] {
	return ranking("quantile", []float64{q}, func(t *ordertree.Tree[T]) float64 { return quantileOf(t, q) })
}

// Quantiles returns a [Quantile] for each of qs. They share one copy of the values.
func Quantiles[T Number](qs ...float64) Function[T, []float64] {
	qs = slices.Clone(qs)
	return ranking("quantiles", qs, func(t *ordertree.Tree[T]) []float64 {
		results := make([]float64, len(qs))
		for i, q := range qs {
			results[i] = quantileOf(t, q)
		}
		return results
	})
}

func ranking[T Number, R any](name string, qs []float64, result func(*ordertree.Tree[T]) R) Function[T, R] {
	type tree = *ordertree.Tree[T]
	return unless(quantile.Check(qs...), wrap(column.Sliding(column.Ops[T, tree, R]{
		Name:       name + "(" + quantile.List(qs...) + ")",
		Properties: column.Properties(holistic),
		New:        func() tree { return new(ordertree.Tree[T]) },
		Add:        func(t tree, _ eventtime.Time, v T) tree { t.Insert(v); return t },
		Remove:     func(t tree, v T) tree { t.Delete(v); return t },
		Merge:      func(into, from tree) tree { into.Merge(from); return into },
		Result:     func(t tree) (R, error) { return result(t), nil },
		Sort:       slices.Sort[[]T], // sorted values take similar paths down the tree
	})))
}

func quantileOf[T Number](t *ordertree.Tree[T], q float64) float64 {
	if t.NaNs() > 0 {
		return math.NaN()
	}
	return quantile.Of(q, t.Len(), func(rank int) float64 { return float64(t.At(rank)) })
}
