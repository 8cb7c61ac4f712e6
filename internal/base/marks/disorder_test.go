package marks

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestABucketOverestimatesByASixteenthAtMost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Min(0).Draw(t, "d"))
		require.Less(t, int(bucketOf(d)), bucketCount)
		top := bucketTop(int(bucketOf(d)))
		require.GreaterOrEqual(t, top, d)
		require.LessOrEqual(t, top-d, d/16)
	})
}

func TestDisorderIsTheQuantileOfTheRecentEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := NewDisorder(rapid.SampledFrom([]float64{0.01, 0.5, 0.9, 1}).Draw(t, "quantile"))
		d.size = 10
		var buckets []uint16
		for _, behind := range rapid.SliceOfN(rapid.Int64Min(0), 1, 50).Draw(t, "behind") {
			buckets = append(buckets, bucketOf(time.Duration(behind)))
			d.add(buckets[len(buckets)-1])
			recent := slices.Sorted(slices.Values(buckets[max(len(buckets)-d.size, 0):]))
			require.Equal(t, int(recent[int(math.Ceil(d.quantile*float64(len(recent))))-1]), d.cursor)
		}
	})
}
