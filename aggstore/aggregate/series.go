package aggregate

import (
	"math"

	"github.com/tidemark/tidemark/internal/base/column"
)

// Increase returns by how much a counter rose: the sum of each event's step from the
// key's event before, which may lie in an earlier window. A step is the difference, or
// the new value after a fall, which is taken for a reset. A key's first event has none.
// Events of one instant count as their greatest. The differences of integers are exact, however large they are.
//
// It is a series function, and only an operator can run it. That holds each event until
// its order is settled, and emits every window once, when no event can change it. It keeps a
// key's last value until slicer.Config.EvictAfter has passed. Each value and merge costs O(1).
func Increase[T Number]() Function[T, float64] {
	return wrap(column.Counter("increase", column.AmountOf[T], func(rise column.Rise) float64 { return rise.Float() }))
}

// Rate returns the [Increase] for each second between the events that it came from, so that missed
// readings do not change it. It is NaN for a window with no step, such as one with only a key's first event.
func Rate[T Number]() Function[T, float64] {
	return wrap(column.Counter("rate", column.AmountOf[T], func(rise column.Rise) float64 {
		if rise.Seconds == 0 {
			return math.NaN()
		}
		return rise.Float() / rise.Seconds
	}))
}

// Integral returns the sum of value times seconds, where a value holds until the key's
// next one or the window's end. So a window starts with the value that an earlier event left,
// and an empty one has only that. The time before a key's first value does not count.
// It is a series function: see [Increase].
func Integral[T Number]() Function[T, float64] {
	return wrap(column.Level("integral", toFloat[T], column.Area.Integral))
}

// TimeWeightedMean returns the [Integral] over the seconds that count, or NaN if none do.
func TimeWeightedMean[T Number]() Function[T, float64] {
	return wrap(column.Level("time_weighted_mean", toFloat[T], column.Area.Mean))
}

func toFloat[T Number](v T) float64 { return float64(v) }
