package aggregate_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// spaced returns the result of values that come a gap apart, in a window that ends a gap after
// the last. It checks that a snapshot and restore after each value changes no bit of it.
func spaced[V any](t *testing.T, fn aggregate.Function[V, float64], gap time.Duration, values ...V) float64 {
	cfg := slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(gap * time.Duration(len(values))), windowtypes.Tumbling(3 * gap)}}
	open := func() *slicer.Operator[int, V, float64] {
		op, err := slicer.New[int](fn, cfg)
		require.NoError(t, err)
		return op
	}
	run := func(restore bool) (result float64) {
		op := open()
		for i, v := range values {
			at := eventtime.Time(gap) * eventtime.Time(i)
			_, err := op.Add(0, at, v)
			require.NoError(t, err)
			if op.Advance(at, func(slicer.Result[int, float64]) {}); restore {
				saved := save(t, op)
				op = open()
				require.NoError(t, op.Restore(saved))
			}
		}
		op.Flush(func(r slicer.Result[int, float64]) {
			if r.Index == 0 {
				result = r.Value
			}
		})
		return result
	}
	result := run(false)
	require.Equal(t, math.Float64bits(result), math.Float64bits(run(true)))
	return result
}

type weighed struct{ value, weight float64 }

var weightedMean = aggregate.WeightedMean(func(w weighed) float64 { return w.value }, func(w weighed) float64 { return w.weight })

func TestWeightedMeanAtEveryScale(t *testing.T) {
	random, exponents := rand.New(rand.NewPCG(1, 1)), []int{-1074, -1030, -540, 0, 510, 1020}
	for _, valueExponent := range exponents {
		for _, weightExponent := range exponents {
			for _, spread := range []int{4, 2000} {
				draw := func(least int) float64 { return math.Ldexp(1+random.Float64(), min(least+random.IntN(spread), 1023)) }
				events, sum, weights := make([]weighed, 10), new(big.Rat), new(big.Rat)
				for i := range events {
					events[i] = weighed{draw(valueExponent), draw(weightExponent)}
					v, w := new(big.Rat).SetFloat64(events[i].value), new(big.Rat).SetFloat64(events[i].weight)
					sum.Add(sum, v.Mul(v, w))
					weights.Add(weights, w)
				}
				want, _ := sum.Quo(sum, weights).Float64()
				for range 3 {
					random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
					require.InDelta(t, want, spaced(t, weightedMean, 1, events...), want*1e-14+5e-324, "%v", events)
				}
			}
		}
	}
}

func TestWeightedMeanAtTheLimits(t *testing.T) {
	const top = math.MaxFloat64
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range []struct {
		want   float64
		events []weighed
	}{
		{top, []weighed{{top, 0.1}, {top, 0.2}, {top, 0.3}, {top, 0.01}}},
		{1, []weighed{{1e300, 1e300}, {1e300, -1e300}, {1, 1}}},
		{3, []weighed{{top, 0}, {3, 5e-324}}},
		{inf, []weighed{{top, 2}, {0, -1}}},
		{inf, []weighed{{1e300, 1e300}, {inf, 1e-300}}},
		{nan, []weighed{{1e300, 1e300}, {nan, 1}}},
		{nan, []weighed{{1, top}, {1, top}, {2, -top}, {2, -top}}},
		{nan, []weighed{{1, math.Float64frombits(0x7ff0_0000_0000_0001)}}}, // the NaN that marks a wide float in a snapshot
	} {
		if got := spaced(t, weightedMean, 1, c.events...); math.IsNaN(c.want) || math.IsInf(c.want, 0) {
			assert.True(t, got == c.want || math.IsNaN(got) && math.IsNaN(c.want), "%v gives %v", c.events, got)
		} else {
			assert.InEpsilon(t, c.want, got, 1e-15, "%v", c.events)
		}
	}
}

// Scaling the values by a power of two must scale the result, and change none of its digits.
func TestResultsScaleWithTheValues(t *testing.T) {
	values := []float64{3, 1.5, 3.75, 3.5, 0.25, 3.25, 0, 3.5}
	for _, c := range []struct {
		fn            aggregate.Function[float64, float64]
		gap           time.Duration
		values, power int // the exponents of the values' factor and of the result's
	}{
		{aggregate.EWMA[float64](time.Minute), time.Second, 1022, 1022},
		{aggregate.TimeWeightedMean[float64](), time.Hour, 1022, 1022},
		{aggregate.TimeWeightedMean[float64](), 1, -1020, -1020},
		{aggregate.Variance[float64](), 1, 511, 1022},
		{aggregate.VariancePop[float64](), 1, 511, 1022},
		{aggregate.StdDev[float64](), 1, 1022, 1022},
		{aggregate.StdDevPop[float64](), 1, 600, 600},
	} {
		scaled := each(values, func(v float64) float64 { return math.Ldexp(v, c.values) })
		assert.Equal(t, math.Ldexp(spaced(t, c.fn, c.gap, values...), c.power), spaced(t, c.fn, c.gap, scaled...), c.fn.String())
	}
}

func TestHugeAreasCancel(t *testing.T) {
	assert.Equal(t, 3600.0, spaced(t, aggregate.Integral[float64](), time.Hour, 1e308, -1e308, 0, 1))
}

func TestEWMAOfOldValues(t *testing.T) {
	ewma := aggregate.EWMA[float64](time.Second)
	assert.Equal(t, 0x1p-500, spaced(t, ewma, 1500*time.Second, 0x1p1000, 0))
	assert.Equal(t, math.Inf(1), spaced(t, ewma, 24*time.Hour, math.Inf(1), 0))
	faded := spaced(t, ewma, 700*time.Second, slices.Concat([]float64{-1}, make([]float64, 4))...)
	assert.Zero(t, math.Float64bits(faded), "0 and not -0")
	assert.Zero(t, spaced(t, ewma, 700*time.Second, slices.Concat([]float64{-1}, make([]float64, 20))...))
}
