package aggregate

import (
	"errors"
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// EWMA returns the exponentially weighted mean of a window's values, or NaN if there are none. A
// value's weight is 2^(-age/halfLife). It costs O(1) for each value and merge, in any order of
// arrival. It needs the events' timestamps, so it does not work with package rolling.
func EWMA[T Number](halfLife time.Duration) Function[T, float64] {
	merge := func(a, b decayed) decayed {
		if a.sums.weight == 0 || b.sums.weight != 0 && b.newest > a.newest {
			a, b = b, a
		}
		// Apply the decay in steps, because a single factor would underflow to 0 while a huge value
		// still matters. After three steps, no finite value matters.
		const step = 1000.0
		halvings := column.Seconds(b.newest, a.newest) / halfLife.Seconds()
		for left := min(halvings, 3*step); left > 0; left -= step {
			fade := math.Exp2(-min(left, step))
			b.sums = faded{b.sums.sum.Times(fade), float64(b.sums.weight * fade)}
		}
		return decayed{a.newest, faded{a.sums.sum.Plus(b.sums.sum), a.sums.weight + b.sums.weight}}
	}
	r := column.Merging(column.Ops[T, decayed, float64]{
		Name: "ewma " + eventtime.FormatDuration(halfLife), Properties: column.Properties(algebraic), Merge: merge,
		Add: func(a decayed, t eventtime.Time, v T) decayed {
			return merge(a, decayed{t, faded{column.WideOf(float64(v)), 1}})
		},
		Result: func(a decayed) (float64, error) { return a.sums.sum.Over(column.WideOf(a.sums.weight)), nil },
		Codec:  column.WideCodec(func(a *decayed) []*column.Wide { return []*column.Wide{&a.sums.sum} }),
	})
	if r.Rules.Timed = true; halfLife <= 0 {
		r.Err = errors.New("the half-life must be positive")
	}
	return wrap(r)
}

// decayed is the accumulator of EWMA. It measures ages from its newest value, so that no weight
// overflows.
type decayed struct {
	newest eventtime.Time `tidemark:"1"`
	sums   faded          `tidemark:"2"`
}

type faded struct {
	sum    column.Wide `tidemark:"1"`
	weight float64     `tidemark:"2"`
}
