package eventtime_test

import (
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
)

// anyInt64 favours the limits, where arithmetic goes wrong.
var anyInt64 = rapid.OneOf(rapid.Int64(), rapid.Int64Min(math.MaxInt64-2e9), rapid.Int64Max(math.MinInt64+2e9))

// saturated applies op in unbounded arithmetic, and clamps the result.
func saturated(op func(z, x, y *big.Int) *big.Int, x, y int64) int64 {
	z := op(new(big.Int), big.NewInt(x), big.NewInt(y))
	switch {
	case z.IsInt64():
		return z.Int64()
	case z.Sign() < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}

func TestArithmeticSaturates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := anyInt64.Draw(t, "x"), anyInt64.Draw(t, "y")
		at := eventtime.Time(x)
		sum := saturated((*big.Int).Add, x, y)
		if at == eventtime.MinTime || at == eventtime.MaxTime {
			sum = x
		}
		assert.EqualValues(t, sum, at.Add(time.Duration(y)))
		assert.EqualValues(t, max(saturated((*big.Int).Sub, x, y), -math.MaxInt64), at.Sub(eventtime.Time(y)))
		assert.EqualValues(t, saturated((*big.Int).Mul, x, 1e9), eventtime.Unix(x))
		assert.EqualValues(t, saturated((*big.Int).Mul, x, 1e6), eventtime.UnixMilli(x))
		assert.EqualValues(t, saturated((*big.Int).Mul, x, 1e3), eventtime.UnixMicro(x))
	})
}

func TestEveryTimeSurvivesConversion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := eventtime.Time(anyInt64.Draw(t, "at"))
		assert.Equal(t, at, eventtime.FromTime(at.Time().In(time.FixedZone("", -3600))))
	})
}

func TestTimesThatDoNotFitBecomeInfinite(t *testing.T) {
	for _, early := range []time.Time{{}, eventtime.MinTime.Time().Add(-1), time.Unix(math.MinInt64/2, 5)} {
		assert.Equal(t, eventtime.MinTime, eventtime.FromTime(early))
	}
	for _, late := range []time.Time{eventtime.MaxTime.Time().Add(1), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)} {
		assert.Equal(t, eventtime.MaxTime, eventtime.FromTime(late))
	}
}

func TestAnIntervalIsHalfOpen(t *testing.T) {
	i := eventtime.Interval{Start: -1, End: 1}
	assert.Equal(t, []bool{false, true, true, false}, []bool{i.Contains(-2), i.Contains(-1), i.Contains(0), i.Contains(1)})
	assert.Equal(t, "[1969-12-31T23:59:59.999999999Z, 1970-01-01T00:00:00.000000001Z)", i.String())
	assert.Equal(t, "[-inf, +inf)", eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}.String())
}
