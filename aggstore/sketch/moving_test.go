package sketch

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// A moving window gives a result for every slice. Value i has the time i/perSlice.
type moving struct {
	window   windowtypes.Definition
	perSlice int
}

const movingSize = 3000 // values in a full window

var movingWindows = []moving{
	{windowtypes.Trailing(movingSize), 1},
	{windowtypes.Trailing(movingSize / 10), 10},
	{windowtypes.Count(movingSize, 1), 1},
	{windowtypes.Count(movingSize, 30), 30},
}

func (m moving) String() string { return fmt.Sprint(m.window) }

// play returns the results for values, by the number of values that had come. If restoreEvery
// is positive, the operator is replaced from its snapshot after every so many values.
func (m moving) play(t testing.TB, fn aggregate.Function[float64, float64], values []float64, restoreEvery int) map[int]float64 {
	open := func() *slicer.Operator[int, float64, float64] {
		op, err := slicer.New[int](fn, slicer.Config{Windows: []windowtypes.Definition{m.window}})
		require.NoError(t, err)
		return op
	}
	op, results := open(), make(map[int]float64, len(values)/m.perSlice)
	for i, v := range values {
		if _, err := op.Add(0, eventtime.Time(i/m.perSlice), v); err != nil {
			t.Fatal(err)
		}
		op.Advance(eventtime.Time((i+1)/m.perSlice), func(r slicer.Result[int, float64]) { results[(int(r.End)+1)*m.perSlice] = r.Value })
		if restoreEvery > 0 && i%restoreEvery == 0 {
			var saved bytes.Buffer
			require.NoError(t, op.Snapshot(&saved))
			op = open()
			require.NoError(t, op.Restore(&saved))
		}
	}
	require.NotEmpty(t, results)
	return results
}

func asFloat(fn aggregate.Function[float64, int64]) aggregate.Function[float64, float64] {
	return aggregate.Map(fn, func(n int64) float64 { return float64(n) })
}

var defaults = []aggregate.Function[float64, float64]{
	Quantile[float64](TDigest{}, 0.9), Quantile[float64](GreenwaldKhanna{}, 0.9), asFloat(Distinct[float64](HyperLogLog{})),
}

// drifting returns values that rise, so that a slice too many or too few shows in a quantile.
// The number of different ones in a window passes from a few to thousands.
func drifting(n int) []float64 {
	random := rand.New(rand.NewPCG(1, 1))
	return generate(n, func(i int) float64 { return math.Floor(float64(i*i) / 1e5 * (1 + random.Float64()) * float64(i) / 1e4) })
}

func TestMovingWindowsKeepTheErrorBounds(t *testing.T) {
	values := drifting(9000)
	for _, m := range movingWindows {
		digests, gks, counts := m.play(t, defaults[0], values, 0), m.play(t, defaults[1], values, 0), m.play(t, defaults[2], values, 0)
		for end := range counts {
			if end/m.perSlice%23 != 0 {
				continue
			}
			window := slices.Sorted(slices.Values(values[max(end-movingSize, 0):end]))
			require.LessOrEqual(t, rankError(window, 0.9, digests[end]), 0.01, "%v up to %d", m, end)
			require.LessOrEqual(t, rankError(window, 0.9, gks[end]), 0.01, "%v up to %d", m, end)
			require.Equal(t, result(t, bare(defaults[2], window), 0), counts[end], "%v up to %d", m, end)
		}
	}
}

func TestMovingWindowsRestoreToTheBit(t *testing.T) {
	values := drifting(7500)
	for _, m := range movingWindows {
		for _, fn := range defaults {
			require.Equal(t, m.play(t, fn, values, 0), m.play(t, fn, values, 487), "%v of %v", fn, m)
		}
	}
}

// A function beside a sketch shares the sketch's partials, and may depend on their order.
func TestMovingWindowsMergeInOrder(t *testing.T) {
	hashed := aggregate.Define(aggregate.Spec[float64, [2]uint32, float64]{
		Name:       "polynomial hash",
		Properties: aggregate.Properties{Associative: true, SizePreserving: true},
		New:        func() [2]uint32 { return [2]uint32{0, 1} },
		Add:        func(a [2]uint32, v float64) [2]uint32 { return [2]uint32{a[0]*31 + uint32(v), a[1] * 31} },
		Merge:      func(a, b [2]uint32) [2]uint32 { return [2]uint32{a[0]*b[1] + b[0], a[1] * b[1]} },
		Result:     func(a [2]uint32) float64 { return float64(a[0]) },
	})
	beside := aggregate.All(aggregate.Into(hashed, func(r *float64, hash float64) { *r = hash }), aggregate.Into(defaults[2], func(*float64, float64) {}))
	values := drifting(7500)
	for _, m := range append(movingWindows, moving{windowtypes.Trailing(20), 1}, moving{windowtypes.Trailing(50), 1}, moving{windowtypes.Count(64, 1), 1}) {
		require.Equal(t, m.play(t, hashed, values, 0), m.play(t, beside, values, 487), "%v", m)
	}
}

// A sketch here has 7 to 24 KB, and merging two large ones makes a third. So the bytes count those merges.
func TestAMovingWindowDoesNotCopyASketchForEachResult(t *testing.T) {
	// Those of the quantiles leave room for the race detector, under which sync.Pool drops buffers.
	limits := []uint64{24_000, 16_000, 7000}
	for _, different := range []int{900, 1e9} {
		random := rand.New(rand.NewPCG(1, 1))
		values := generate(9000, func(int) float64 { return float64(random.IntN(different)) })
		for _, m := range movingWindows {
			for i, fn := range defaults {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				m.play(t, fn, values, 0)
				runtime.ReadMemStats(&after)
				perValue := (after.TotalAlloc - before.TotalAlloc) / uint64(len(values))
				assert.Less(t, perValue, limits[i], "%v of %v, %d different values", fn, m, different)
			}
		}
	}
}

// BenchmarkMovingWindow times 20,000 values, beside the exact functions.
func BenchmarkMovingWindow(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	values := generate(20_000, func(int) float64 { return random.Float64() })
	for _, m := range movingWindows {
		for _, fn := range append(defaults, aggregate.Quantile[float64](0.9), asFloat(aggregate.Distinct[float64]())) {
			b.Run(fmt.Sprintf("%v/%v", m, fn), func(b *testing.B) {
				for b.Loop() {
					m.play(b, fn, values, 0)
				}
			})
		}
	}
}
