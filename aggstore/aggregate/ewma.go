package aggregate

import (
	"errors"
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// EWMA returns the mean of a window's values, each weighted by 2^(-age/halfLife), or NaN
// if there is none. It costs O(1) for each value and merge, in any order. It needs the events'
// times, so package rolling refuses it.
func EWMA[T Number](halfLife time.Duration) Function[T, float64] {
	merge := func(a, b decayed) decayed {
		if a.sums.weight == 0 || b.sums.weight != 0 && b.newest > a.newest {
			a, b = b, a
		}
		fade := math.Exp2(-column.Seconds(b.newest, a.newest) / halfLife.Seconds())
		faded := weighted{float64(b.sums.sum * fade), float64(b.sums.weight * fade)}
		if math.IsInf(b.sums.sum, 0) { // no weight is truly 0
			faded.sum = b.sums.sum
		}
		return decayed{a.newest, a.sums.plus(faded)}
	}
	r := column.Ops[T, decayed, float64]{
		Name: "ewma " + eventtime.FormatDuration(halfLife), Properties: column.Properties(algebraic), Merge: merge,
		Add:    func(a decayed, t eventtime.Time, v T) decayed { return merge(a, decayed{t, weighted{float64(v), 1}}) },
		Result: func(a decayed) (float64, error) { return a.sums.sum / a.sums.weight, nil },
	}.Recipe()
	if r.Rules.Timed = true; halfLife <= 0 {
		r.Err = errors.New("the half-life must be positive")
	}
	return wrap(r)
}

// decayed measures ages from its newest value, so that no weight overflows.
type decayed struct {
	newest eventtime.Time `tidemark:"1"`
	sums   weighted       `tidemark:"2"`
}
