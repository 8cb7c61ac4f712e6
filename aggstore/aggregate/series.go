package aggregate

import (
	"math"

	"github.com/tidemark/tidemark/internal/base/column"
)

// Increase returns how much a counter rose in a window. It sums the step from each event's
// predecessor to the event. The predecessor is the key's previous event, even if that is in an
// earlier window, so a key's first event has no step.
//
// A step is the difference between the two values, and is exact for integers of any size. If the
// value fell, the counter is assumed to have been reset, and the step is the new value. Several
// events with one timestamp count as their greatest value.
//
// Increase is a series function, which means that it looks across the edges of windows. It works in
// a pipeline or an operator, but not in package rolling. Events are buffered until their order is
// certain, and each window is emitted once, when no event can change it. A key's last value is kept
// until slicer.Config.EvictAfter has passed. It costs O(1) for each value and merge.
func Increase[T Number]() Function[T, float64] {
	return wrap(column.Counter("increase", column.AmountOf[T], func(rise column.Rise) float64 { return rise.Float() }))
}

// Rate returns the [Increase] per second. It divides by the time that the steps span, not by the
// window's length, so missed readings do not distort it. It is NaN for a window with no step, such
// as one that has only a key's first event.
func Rate[T Number]() Function[T, float64] {
	return wrap(column.Counter("rate", column.AmountOf[T], func(rise column.Rise) float64 {
		if rise.Seconds == 0 {
			return math.NaN()
		}
		return rise.Float() / rise.Seconds
	}))
}

// Integral returns the sum of each value times the seconds for which it held. A value holds until
// the key's next event or the end of the window. So a window starts with the last value from before
// it, and an empty window has that value throughout. Time before a key's first event does not
// count.
//
// It is a series function: see [Increase].
func Integral[T Number]() Function[T, float64] {
	return wrap(column.Level("integral", toFloat[T], column.Area.Integral))
}

// TimeWeightedMean returns the [Integral] divided by the seconds that it covers, or NaN if it
// covers none.
func TimeWeightedMean[T Number]() Function[T, float64] {
	return wrap(column.Level("time_weighted_mean", toFloat[T], column.Area.Mean))
}

func toFloat[T Number](v T) float64 { return float64(v) }
