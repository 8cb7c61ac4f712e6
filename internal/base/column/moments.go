package column

import "math"

// Moments measures its mean from near one of its values, so that the digits that
// all the values have in common use up none of the mean's precision.
type Moments[T Number] struct {
	count  int64   `tidemark:"1"`
	origin T       `tidemark:"2"`
	mean   float64 `tidemark:"3"` // of value - origin
	// squares is the sum of the squared deviations from the mean. One that would overflow is negated,
	// and has the deviations in hugeUnits. A Wide would make the struct too large for registers, and four times as slow.
	squares float64 `tidemark:"4"`
}

const hugeUnit = 0x1p600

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
	squares := a.squares + b.squares + float64(gap*step*float64(a.count))
	if a.squares < 0 || b.squares < 0 || squares > math.MaxFloat64 {
		squares = -(inHugeUnits(a.squares) + inHugeUnits(b.squares) + float64(gap/hugeUnit*(step/hugeUnit)*float64(a.count)))
	}
	return Moments[T]{a.count + b.count, a.origin, a.mean + step, squares}
}

func inHugeUnits(squares float64) float64 {
	if squares < 0 {
		return -squares
	}
	return float64(squares / hugeUnit / hugeUnit)
}

// Variance divides by the count less a correction, and is NaN unless that is positive.
func (a Moments[T]) Variance(correction int64) float64 {
	variance, unit := a.variance(correction)
	return variance * unit * unit
}

// StdDev is the square root of the Variance, and may be finite where that is not.
func (a Moments[T]) StdDev(correction int64) float64 {
	variance, unit := a.variance(correction)
	return math.Sqrt(variance) * unit
}

func (a Moments[T]) variance(correction int64) (variance, unit float64) {
	switch {
	case a.count <= correction:
		return math.NaN(), 1
	case a.squares < 0:
		return -a.squares / float64(a.count-correction), hugeUnit
	}
	return a.squares / float64(a.count-correction), 1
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
