package sketch

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

var (
	methods = []Method{TDigest{}, GreenwaldKhanna{}}
	probes  = []float64{0, 0.001, 0.01, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.99, 0.999, 1}
)

func recipe[V, R any](fn aggregate.Function[V, R]) column.Recipe[V, R] {
	return column.Ref[V, R](fn).Recipe()
}

// sliced returns a column whose first n slots share out the values, with n more to spare.
func sliced[V, R any](fn aggregate.Function[V, R], values []V, n int) column.Column[V, R] {
	c := recipe(fn).New()
	c.Grow(2*n + 1)
	for i := range n {
		run := values[i*len(values)/n : (i+1)*len(values)/n]
		c.AddAll(column.Slot(i), make([]eventtime.Time, len(run)), run)
	}
	return c
}

// merged returns the results of the first n slots, merged in a row and as a balanced tree.
func merged[V, R any](t testing.TB, c column.Column[V, R], n column.Slot) []R {
	c.Fold(2*n, firstSlots(n))
	for i := range n - 1 {
		c.Merge(n+i, 2*i, 2*i+1, 1)
	}
	return []R{result(t, c, 2*n), result(t, c, 2*n-2)}
}

func firstSlots(n column.Slot) (slots []column.Slot) {
	for slot := range n {
		slots = append(slots, slot)
	}
	return slots
}

func result[V, R any](t testing.TB, c column.Column[V, R], slot column.Slot) R {
	r, err := c.Result(slot)
	require.NoError(t, err)
	return r
}

func generate[V any](n int, draw func(i int) V) []V {
	values := make([]V, n)
	for i := range values {
		values[i] = draw(i)
	}
	return values
}

// rankError is how far from q the ranks that v could have are, as a share of the values.
func rankError(sorted []float64, q, v float64) float64 {
	below, upTo := sort.SearchFloat64s(sorted, v), sort.SearchFloat64s(sorted, math.Nextafter(v, math.Inf(1)))
	want := q * float64(len(sorted)-1)
	return max(0, float64(min(below, upTo-1))-want, want-float64(max(below, upTo-1))) / float64(len(sorted))
}

func TestWithinOnePercentOfRankAfterMerging1000Slices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, data := range []struct {
		name string
		n    int
		draw func(i int) float64
	}{
		{"uniform", 50_000, func(int) float64 { return random.Float64() }},
		{"heavy tail", 50_000, func(int) float64 { return math.Exp(3 * random.NormFloat64()) }},
		{"ascending", 50_000, func(i int) float64 { return float64(i) }},
		{"descending", 50_000, func(i int) float64 { return float64(-i) }},
		{"few values", 50_000, func(int) float64 { return float64(random.IntN(7)) }},
		{"mostly one value", 50_000, func(int) float64 { return max(0, random.Float64()-0.6) }},
		{"two far clusters", 50_000, func(i int) float64 { return float64(i%2)*1e9 + random.Float64() }},
		{"near the limits", 50_000, func(int) float64 { return (2*random.Float64() - 1) * math.MaxFloat64 }},
		{"slices that are summaries", 1_100_000, func(i int) float64 { return random.NormFloat64() + float64(i)/1e6 }},
	} {
		values := generate(data.n, data.draw)
		sorted := slices.Sorted(slices.Values(values))
		for _, method := range methods {
			worst := 0.0
			for _, results := range merged(t, sliced(Quantiles[float64](method, probes...), values, 1000), 1000) {
				for i, q := range probes {
					worst = max(worst, rankError(sorted, q, results[i]))
				}
				assert.True(t, slices.IsSorted(results), "%s, %T: %v", data.name, method, results)
				assert.Equal(t, []float64{sorted[0], sorted[data.n-1]}, []float64{results[0], results[len(probes)-1]}, "%s, %T", data.name, method)
			}
			t.Logf("%s, %T: %.3f%%", data.name, method, 100*worst)
			assert.LessOrEqual(t, worst, 0.01, "%s, %T", data.name, method)
		}
	}
}

func TestGreenwaldKhannaKeepsItsBoundAtEveryRank(t *testing.T) {
	random, qs := rand.New(rand.NewPCG(1, 1)), generate(1001, func(i int) float64 { return float64(i) / 1000 })
	for _, epsilon := range []float64{0.1, 0.03, 0.002} {
		for _, parts := range []int{1, 3, 64} {
			values := generate(20_000, func(i int) float64 { return float64(random.IntN(1 + i)) })
			c := sliced(Quantiles[float64](GreenwaldKhanna{RankError: epsilon}, qs...), values, parts)
			slices.Sort(values)
			for _, results := range merged(t, c, column.Slot(parts)) {
				for i, q := range qs {
					require.LessOrEqual(t, rankError(values, q, results[i]), epsilon)
				}
			}
		}
	}
}

func TestSummariesStaySmallAsTheyDouble(t *testing.T) {
	for _, method := range methods {
		k, err := method.scheme()
		require.NoError(t, err)
		random, s := rand.New(rand.NewPCG(1, 1)), new(summary)
		for range 1000 {
			s.add(random.Float64(), &k)
		}
		for range 30 { // to a trillion values
			shifted := &summary{points: s.allPoints(nil)}
			for i := range shifted.points {
				shifted.points[i].value += 1e-9
			}
			s.merge(shifted, &k)
			require.Less(t, len(s.points), 10_000, "%T", method)
		}
		assert.InDelta(t, 0.5, s.quantiles(&k, new([]point))(0.5), 0.05)

		k.compact, k.thin = nil, nil // one more value is no reason to go through all the points
		s.add(0, &k)
		s.merge(&summary{loose: []float64{0}}, &k)
	}
}

func TestFewValuesAreExact(t *testing.T) {
	random, inf := rand.New(rand.NewPCG(1, 1)), math.Inf(1)
	for _, values := range [][]float64{
		{}, {3}, {1, 2}, {1, math.NaN()}, {inf}, {-inf, inf}, {-inf, 1, 2, 3, inf, inf}, {math.Copysign(0, -1)},
		generate(399, func(int) float64 { return random.NormFloat64() }),
	} {
		want := result(t, bare(aggregate.Quantiles[float64](probes...), values), 0)
		for _, method := range methods {
			for _, got := range merged(t, sliced(Quantiles[float64](method, probes...), values, 5), 5) {
				assert.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "%T", method)
			}
		}
	}
}

func bare[V, R any](fn aggregate.Function[V, R], values []V) column.Column[V, R] {
	c := recipe(fn).NewBare()
	c.Grow(1)
	c.AddAll(0, make([]eventtime.Time, len(values)), values)
	return c
}

func TestBadSettings(t *testing.T) {
	for cause, err := range map[string]error{
		"Method is nil":    recipe(Quantile[int](nil, 0.5)).Err,
		"quantile 99":      recipe(Quantile[int](TDigest{}, 99)).Err,
		"at least one":     recipe(Quantiles[int](TDigest{})).Err,
		"Compression -1":   recipe(Quantile[int](TDigest{Compression: -1}, 0.5)).Err,
		"RankError NaN":    recipe(Quantile[int](GreenwaldKhanna{RankError: math.NaN()}, 0.5)).Err,
		"Precision 270":    recipe(Distinct[int](HyperLogLog{Precision: 270})).Err,
		"*int has no hash": recipe(Distinct[*int](HyperLogLog{})).Err,
	} {
		assert.ErrorContains(t, err, cause)
	}
}

// BenchmarkSketch times a value, and a result from slices of 20,000 values each.
func BenchmarkSketch(b *testing.B) {
	counts := aggregate.Map(Distinct[float64](HyperLogLog{}), func(n int64) float64 { return float64(n) })
	for _, fn := range []aggregate.Function[float64, float64]{Quantile[float64](TDigest{}, 0.99), Quantile[float64](GreenwaldKhanna{}, 0.99), counts} {
		random := rand.New(rand.NewPCG(1, 1))
		c := sliced(fn, generate(200_000, func(int) float64 { return random.Float64() }), 10)
		b.Run(fn.String()+"/value", func(b *testing.B) {
			for b.Loop() {
				c.Add(11, 0, random.Float64())
			}
		})
		b.Run(fn.String()+"/result of 10 slices", func(b *testing.B) {
			for b.Loop() {
				c.Fold(10, firstSlots(10))
				result(b, c, 10)
			}
		})
	}
}
