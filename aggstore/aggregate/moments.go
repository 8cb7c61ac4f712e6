package aggregate

import (
	"math"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Mean returns the arithmetic mean, or NaN if there are no values. Integers are summed exactly,
// however large they are. It costs O(1) for each value and merge.
func Mean[T Number]() Function[T, float64] {
	if column.IsFloat[T]() {
		return mergeable(Spec[T, scalable, float64]{
			Name: "mean", Properties: algebraic, Merge: scalable.plus, Result: scalable.mean,
			Add: func(a scalable, v T) scalable { return a.plus(scalable{float64(v), 1}) },
		})
	}
	type exact struct {
		sum   column.Int128 `tidemark:"1"`
		count int64         `tidemark:"2"`
	}
	return mergeable(Spec[T, exact, float64]{
		Name:       "mean",
		Properties: Properties{Associative: true, Commutative: true, Invertible: true, SizePreserving: true},
		Add:        func(a exact, v T) exact { return exact{a.sum.Plus(column.Widen(v)), a.count + 1} },
		Remove:     func(a exact, v T) exact { return exact{a.sum.Minus(column.Widen(v)), a.count - 1} },
		Merge:      func(a, b exact) exact { return exact{a.sum.Plus(b.sum), a.count + b.count} },
		Result:     func(a exact) float64 { return a.sum.Float() / float64(a.count) },
	})
}

// scalable is the accumulator of a floating-point mean. It switches to a larger unit if the sum
// would overflow, since the mean may still fit.
type scalable struct {
	sum float64 `tidemark:"1"`
	// count is negative if the sum is in units of hugeUnit.
	count float64 `tidemark:"2"`
}

const hugeUnit = 0x1p64

func (a scalable) plus(b scalable) scalable {
	if sum := a.sum + b.sum; a.count >= 0 && b.count >= 0 && !math.IsInf(sum, 0) {
		return scalable{sum, a.count + b.count}
	}
	a, b = a.scaled(), b.scaled()
	return scalable{a.sum + b.sum, a.count + b.count}
}

func (a scalable) scaled() scalable {
	if a.count < 0 {
		return a
	}
	return scalable{a.sum / hugeUnit, -a.count}
}

func (a scalable) mean() float64 {
	if a.count < 0 {
		return a.sum / -a.count * hugeUnit
	}
	return a.sum / a.count
}

// WeightedMean returns the sum of value times weight, divided by the sum of the weights. It is NaN
// if the weights add up to 0. It computes in floating point, without overflow or underflow in the
// products and sums. It costs O(1) for each event and merge.
func WeightedMean[E any, T, W Number](value func(E) T, weight func(E) W) Function[E, float64] {
	return unless(needs(value != nil && weight != nil), wrap(column.Merging(column.Ops[E, weighted, float64]{
		Name: "weighted_mean", Properties: column.Properties(algebraic), Codec: column.WideCodec((*weighted).Fields),
		Add: func(a weighted, _ eventtime.Time, e E) weighted {
			a.Add(float64(value(e)), float64(weight(e)))
			return a
		},
		Merge:  func(a, b weighted) weighted { a.Merge(&b); return a },
		Result: func(a weighted) (float64, error) { return a.Mean(), nil },
	})))
}

type weighted = column.Weighted

// Variance returns the sample variance. It is NaN if there are fewer than two values, or if any
// value is NaN or infinite. It stays accurate even if the values are large and close together. It
// costs O(1) for each value and merge.
func Variance[T Number]() Function[T, float64] {
	return spread("variance", func(m moments[T]) float64 { return m.Variance(1) })
}

// StdDev returns the square root of the [Variance].
func StdDev[T Number]() Function[T, float64] {
	return spread("stddev", func(m moments[T]) float64 { return m.StdDev(1) })
}

// VariancePop returns the population variance. Unlike [Variance], it divides by n instead of n-1,
// so it is 0 for one value. It is NaN for no values.
func VariancePop[T Number]() Function[T, float64] {
	return spread("variance_pop", func(m moments[T]) float64 { return m.Variance(0) })
}

// StdDevPop returns the square root of [VariancePop].
func StdDevPop[T Number]() Function[T, float64] {
	return spread("stddev_pop", func(m moments[T]) float64 { return m.StdDev(0) })
}

func spread[T Number](name string, result func(moments[T]) float64) Function[T, float64] {
	return mergeable(Spec[T, moments[T], float64]{
		Name:       name,
		Properties: algebraic,
		Add: func(m moments[T], v T) moments[T] {
			return m.Merge(column.MomentsOf(v, 0))
		},
		Merge:  moments[T].Merge,
		Result: result,
	})
}

type moments[T Number] = column.Moments[T]
