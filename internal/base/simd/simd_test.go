package simd

import (
	"math/big"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

// bothPaths checks a property with the assembly, where there is any, and without.
func bothPaths(t *testing.T, property func(*rapid.T)) {
	available := accelerated
	defer func() { accelerated = available }()
	for _, accelerated = range []bool{available, false} {
		rapid.Check(t, property)
	}
}

func TestSumMinAndMaxAreExact(t *testing.T) {
	bothPaths(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64(), 24, 100).Draw(t, "values")
		values = values[rapid.IntRange(0, 23).Draw(t, "skipped"):]
		want := new(big.Int)
		for _, v := range values {
			want.Add(want, big.NewInt(v))
		}
		low, high := Sum(values)
		got := new(big.Int).Lsh(big.NewInt(int64(high)), 64)
		require.Equal(t, want.String(), got.Add(got, new(big.Int).SetUint64(low)).String())
		require.Equal(t, slices.Max(values), Max(values[0], values[1:]))
		require.Equal(t, slices.Min(values), Min(values[0], values[1:]))
	})
}

func TestWithinStopsAtTheFirstTimeOutside(t *testing.T) {
	bothPaths(t, func(t *rapid.T) {
		start := eventtime.Time(rapid.Int64Range(-1<<62, 1<<62).Draw(t, "start"))
		end := start + eventtime.Time(rapid.Int64Range(1, 1<<40).Draw(t, "width"))
		var times []eventtime.Time
		want := eventtime.MinTime
		for range rapid.IntRange(0, 70).Draw(t, "inside") {
			times = append(times, eventtime.Time(rapid.Int64Range(int64(start), int64(end-1)).Draw(t, "time")))
			want = max(want, times[len(times)-1])
		}
		inside := len(times)
		if rapid.Bool().Draw(t, "goes on") {
			times = append(times, rapid.SampledFrom([]eventtime.Time{start - 1, end, eventtime.MinTime, eventtime.MaxTime}).Draw(t, "outside"))
			times = append(times, slices.Repeat([]eventtime.Time{end - 1}, 20)...)
		}
		n, greatest := Within(times, start, end)
		require.Equal(t, inside, n)
		require.Equal(t, want, greatest)
	})
}

func TestPartKeepsEachSideInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.Int64Range(-9, 9), 0, MostParted).Draw(t, "numbers")
		if rapid.Bool().Draw(t, "full") && len(numbers) > 0 {
			numbers = slices.Repeat(numbers, MostParted)[:MostParted]
		}
		at := eventtime.Time(rapid.Int64Range(-10, 10).Draw(t, "at"))
		checkPart(t, at, numbers, func(i int) float64 { return float64(i) })
		checkPart(t, at, numbers, strconv.Itoa)
	})
}

func checkPart[V any](t *rapid.T, at eventtime.Time, numbers []int64, value func(int) V) {
	times, values := make([]eventtime.Time, len(numbers)), make([]V, len(numbers))
	wantTimes, wantValues := map[bool][]eventtime.Time{true: {}, false: {}}, map[bool][]V{true: {}, false: {}}
	for i, n := range numbers {
		times[i], values[i] = eventtime.Time(n), value(i)
		early := times[i] < at
		wantTimes[early], wantValues[early] = append(wantTimes[early], times[i]), append(wantValues[early], values[i])
	}
	p := NewParting[V]()
	before := p.Part(at, times, values)
	require.Equal(t, wantTimes, map[bool][]eventtime.Time{true: p.Before.Times[:before], false: p.Rest.Times[:len(times)-before]})
	require.Equal(t, wantValues, map[bool][]V{true: p.Before.Values[:before], false: p.Rest.Values[:len(times)-before]})
}
