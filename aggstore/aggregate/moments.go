package aggregate

import (
	"math"

	"github.com/tidemark/tidemark/internal/base/column"
)

// Mean returns the arithmetic mean, or NaN if there is no value. Integers add
// up exactly, however large. It costs O(1) for each value and merge.
func Mean[T Number]() Function[T, float64] {
	if column.IsFloat[T]() {
		return meanOf("mean", func(v T) weighted { return weighted{float64(v), 1} })
	}
	type exact struct {
		sum   column.Int128 `tidemark:"1"`
		count int64         `tidemark:"2"`
	}
	return Define(Spec[T, exact, float64]{
		Name:       "mean",
		Properties: Properties{Associative: true, Commutative: true, Invertible: true, SizePreserving: true},
		Add:        func(a exact, v T) exact { return exact{a.sum.Plus(column.Widen(v)), a.count + 1} },
		Remove:     func(a exact, v T) exact { return exact{a.sum.Minus(column.Widen(v)), a.count - 1} },
		Merge:      func(a, b exact) exact { return exact{a.sum.Plus(b.sum), a.count + b.count} },
		Result:     func(a exact) float64 { return a.sum.Float() / float64(a.count) },
	})
}

// WeightedMean returns the sum of value times weight over the sum of the
// weights, in floating point, or NaN if the weights add up to 0. It costs O(1)
// for each event and merge.
func WeightedMean[E any, T, W Number](value func(E) T, weight func(E) W) Function[E, float64] {
	return meanOf("weighted_mean", func(e E) weighted {
		w := float64(weight(e))
		return weighted{float64(float64(value(e)) * w), w}
	}).unless(needs(value != nil && weight != nil))
}

type weighted struct {
	sum    float64 `tidemark:"1"`
	weight float64 `tidemark:"2"`
}

func (a weighted) plus(b weighted) weighted { return weighted{a.sum + b.sum, a.weight + b.weight} }

func meanOf[V any](name string, weigh func(V) weighted) Function[V, float64] {
	return Define(Spec[V, weighted, float64]{
		Name:       name,
		Properties: algebraic,
		Add:        func(a weighted, v V) weighted { return a.plus(weigh(v)) },
		Merge:      weighted.plus,
		Result: func(a weighted) float64 {
			if a.weight == 0 {
				return math.NaN()
			}
			return a.sum / a.weight
		},
	})
}

// Variance returns the sample variance. It is NaN below two values, and if a
// value is NaN or infinite. It stays accurate where values are large and close
// together, and costs O(1) for each value and merge.
func Variance[T Number]() Function[T, float64] {
	return spread("variance", func(m moments[T]) float64 { return m.variance(1) })
}

// StdDev returns the square root of the [Variance].
func StdDev[T Number]() Function[T, float64] {
	return spread("stddev", func(m moments[T]) float64 { return math.Sqrt(m.variance(1)) })
}

// VariancePop is [Variance] for a whole population: it divides by n rather
// than n-1, so it is 0 for one value, and NaN for none.
func VariancePop[T Number]() Function[T, float64] {
	return spread("variance_pop", func(m moments[T]) float64 { return m.variance(0) })
}

// StdDevPop returns the square root of [VariancePop].
func StdDevPop[T Number]() Function[T, float64] {
	return spread("stddev_pop", func(m moments[T]) float64 { return math.Sqrt(m.variance(0)) })
}

func spread[T Number](name string, result func(moments[T]) float64) Function[T, float64] {
	return Define(Spec[T, moments[T], float64]{
		Name:       name,
		Properties: algebraic,
		Add: func(m moments[T], v T) moments[T] {
			return m.merge(moments[T]{count: 1, origin: v, squares: difference(v, v)}) // NaN unless v is finite
		},
		Merge:  moments[T].merge,
		Result: result,
	})
}

// moments measures its mean from one of its values, so that the digits that
// all the values have in common use up none of the mean's precision.
type moments[T Number] struct {
	count   int64   `tidemark:"1"`
	origin  T       `tidemark:"2"`
	mean    float64 `tidemark:"3"` // of value - origin
	squares float64 `tidemark:"4"` // the sum of the squared deviations from the mean
}

// merge is the pairwise update of Chan, Golub and LeVeque.
func (a moments[T]) merge(b moments[T]) moments[T] {
	switch {
	case a.count == 0:
		return b
	case b.count == 0:
		return a
	}
	gap := difference(b.origin, a.origin) + (b.mean - a.mean)
	step := float64(gap * (float64(b.count) / float64(a.count+b.count)))
	return moments[T]{a.count + b.count, a.origin, a.mean + step, a.squares + b.squares + float64(gap*step*float64(a.count))}
}

func (a moments[T]) variance(correction int64) float64 {
	if a.count <= correction {
		return math.NaN()
	}
	return a.squares / float64(a.count-correction)
}

// difference returns a-b, rounded once.
func difference[T Number](a, b T) float64 {
	switch {
	case column.IsFloat[T]():
		return float64(a) - float64(b)
	case a < b:
		return -float64(uint64(b) - uint64(a))
	}
	return float64(uint64(a) - uint64(b))
}
