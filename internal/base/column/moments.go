package column

import "math"

// Moments measures its mean from near one of its values, so that the digits that
// all the values have in common use up none of the mean's precision.
type Moments[T Number] struct {
	count   int64   `tidemark:"1"`
	origin  T       `tidemark:"2"`
	mean    float64 `tidemark:"3"` // of value - origin
	squares float64 `tidemark:"4"` // the sum of the squared deviations from the mean
}

// MomentsOf returns those of the one value origin + rest.
func MomentsOf[T Number](origin T, rest float64) Moments[T] {
	return Moments[T]{1, origin, rest, difference(origin, origin)} // NaN unless it is finite
}

// Merge is the pairwise update of Chan, Golub and LeVeque.
func (a Moments[T]) Merge(b Moments[T]) Moments[T] {
	switch {
	case a.count == 0:
		return b
	case b.count == 0:
		return a
	}
	gap := difference(b.origin, a.origin) + (b.mean - a.mean)
	step := float64(gap * (float64(b.count) / float64(a.count+b.count)))
	return Moments[T]{a.count + b.count, a.origin, a.mean + step, a.squares + b.squares + float64(gap*step*float64(a.count))}
}

// Variance divides by the count less a correction, and is NaN unless that is positive.
func (a Moments[T]) Variance(correction int64) float64 {
	if a.count <= correction {
		return math.NaN()
	}
	return a.squares / float64(a.count-correction)
}

// difference returns a-b, rounded once.
func difference[T Number](a, b T) float64 {
	switch {
	case IsFloat[T]():
		return float64(a) - float64(b)
	case a < b:
		return -float64(uint64(b) - uint64(a))
	}
	return float64(uint64(a) - uint64(b))
}
