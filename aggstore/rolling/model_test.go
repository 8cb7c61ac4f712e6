package rolling_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
	"github.com/tidemark/tidemark/eventtime"
)

type algorithm[V, R any] struct {
	name string
	open func(aggregate.Function[V, R], rolling.Config) (rolling.Window[V, R], error)
}

func algorithms[V, R any](paneSize int) []algorithm[V, R] {
	type (
		function = aggregate.Function[V, R]
		window   = rolling.Window[V, R]
	)
	return []algorithm[V, R]{
		{"New", rolling.New[V, R]},
		{"Recompute", rolling.NewRecompute[V, R]},
		{"Subtract", rolling.NewSubtract[V, R]},
		{"Panes", func(fn function, cfg rolling.Config) (window, error) { return rolling.NewPanes(fn, paneSize, cfg) }},
		{"Deque", rolling.NewDeque[V, R]},
		{"TwoStacks", rolling.NewTwoStacks[V, R]},
		{"DABA", rolling.NewDABA[V, R]},
		{"FlatFAT", func(fn function, cfg rolling.Config) (window, error) { return rolling.NewFlatFAT(fn, cfg) }},
		{"BInt", func(fn function, cfg rolling.Config) (window, error) { return rolling.NewBInt(fn, cfg) }},
	}
}

var configs = []rolling.Config{{}, {Count: 1}, {Count: 16}, {Count: 37}, {Age: 1}, {Age: 60}, {Count: 20, Age: 25}}

// drive makes random calls, in phases that fill and drain the window so that
// rings wrap, grow and shrink. After each it hands check what the window should
// hold, which check may change along with the window.
func drive[V, R any](t *testing.T, w rolling.Window[V, R], cfg rolling.Config, steps int, draw func(*rand.Rand) V, check func([]V)) {
	random, now := rand.New(rand.NewPCG(uint64(cfg.Count), uint64(cfg.Age))), eventtime.Time(-100)
	var values []V
	var times []eventtime.Time
	for step := range steps {
		drop := 0
		switch inserts := []int{85, 50, 10, 60, 30}[step*10/steps%5]; {
		case random.IntN(40) == 0:
			now += eventtime.Time(random.IntN(20))
			w.Advance(now)
		case random.IntN(100) < inserts:
			now += eventtime.Time(random.IntN(3))
			values, times = append(values, draw(random)), append(times, now)
			require.NoError(t, w.Insert(now, values[len(values)-1]))
		default:
			require.Equal(t, len(values) > 0, w.Evict())
			drop = min(1, len(values))
		}
		for drop < len(values) && (cfg.Count > 0 && len(values)-drop > cfg.Count || cfg.Age > 0 && time.Duration(now-times[drop]) >= cfg.Age) {
			drop++
		}
		values, times = values[drop:], times[drop:]
		require.Equal(t, len(values), w.Len(), "%+v, step %d", cfg, step)
		check(values)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func small(random *rand.Rand) int64 { return random.Int64N(41) - 20 }

func odd(random *rand.Rand) float64 {
	if random.IntN(30) == 0 {
		return []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[random.IntN(3)]
	}
	return []float64{-2, math.Copysign(0, -1), 0, 0, 1.5}[random.IntN(5)]
}

// agree checks that exactly the algorithms not in refused take fn, and give naive's results.
func agree[V, R any](t *testing.T, fn aggregate.Function[V, R], draw func(*rand.Rand) V, naive func([]V) R, refused ...string) {
	for _, a := range algorithms[V, R](5) {
		t.Run(fn.String()+"/"+a.name, func(t *testing.T) {
			for _, cfg := range configs {
				w, err := a.open(fn, cfg)
				if slices.Contains(refused, a.name) {
					require.ErrorIs(t, err, rolling.ErrConfig)
					continue
				}
				require.NoError(t, err)
				drive(t, w, cfg, 700, draw, func(values []V) { require.Equal(t, naive(values), must(w.Query()), "%+v", cfg) })
			}
		})
	}
}

func fold[V, A any](start A, step func(A, V) A) func([]V) A {
	return func(values []V) A {
		acc := start
		for _, v := range values {
			acc = step(acc, v)
		}
		return acc
	}
}

var (
	naiveSum = fold(0, func(sum, v int64) int64 { return sum + v })
	naiveMax = fold(math.MinInt64, func(best, v int64) int64 { return max(best, v) })
	// naiveHash changes if any two different values swap places.
	naiveHash = fold(0, func(hash uint64, v int64) uint64 { return 31*hash + uint64(v) })
)

type polynomial struct{ hash, power uint64 }

// orderedHash is naiveHash as an associative function, which counts its calls.
func orderedHash(adds, merges *int) aggregate.Function[int64, uint64] {
	return aggregate.Define(aggregate.Spec[int64, polynomial, uint64]{
		Name:       "hash",
		Properties: aggregate.Properties{Associative: true, SizePreserving: true},
		New:        func() polynomial { return polynomial{0, 1} },
		Add: func(p polynomial, v int64) polynomial {
			*adds++
			return polynomial{31*p.hash + uint64(v), 31 * p.power}
		},
		Merge: func(a, b polynomial) polynomial {
			*merges++
			return polynomial{a.hash*b.power + b.hash, a.power * b.power}
		},
		Result: func(p polynomial) uint64 { return p.hash },
	})
}

func naiveMedian[T int64 | float64](values []T) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	if n == 0 || math.IsNaN(float64(sorted[0])) {
		return math.NaN()
	}
	return float64(sorted[(n-1)/2]+sorted[n/2]) / 2
}

// exactly tells the zeros apart, and makes NaN equal to itself.
func exactly(f float64) uint64 {
	if math.IsNaN(f) {
		return math.MaxUint64
	}
	return math.Float64bits(f)
}

func TestAlgorithmsAgreeWithTheModel(t *testing.T) {
	agree(t, aggregate.Sum[int64](), small, naiveSum, "Deque")
	agree(t, aggregate.Max[int64](), small, naiveMax, "Subtract")
	agree(t, aggregate.Min[int64](), small, fold(math.MaxInt64, func(best, v int64) int64 { return min(best, v) }), "Subtract")
	agree(t, aggregate.Sum[float64](), func(random *rand.Rand) float64 { return float64(small(random)) / 4 },
		fold(0, func(sum, v float64) float64 { return sum + v }), "Subtract", "Deque")
	agree(t, aggregate.Max[int](), func(random *rand.Rand) int { return random.IntN(99) }, fold(math.MinInt, func(best, v int) int { return max(best, v) }), "Subtract")
	agree(t, orderedHash(new(int), new(int)), small, naiveHash, "Subtract", "Deque")
	agree(t, aggregate.Collect[int64](), small, func(values []int64) []int64 { return append([]int64(nil), values...) }, "Subtract", "Deque")

	for _, fn := range []struct {
		fn    aggregate.Function[float64, float64]
		naive func([]float64) float64
	}{
		{aggregate.Min[float64](), fold(math.Inf(1), func(best, v float64) float64 { return min(best, v) })},
		{aggregate.Range[float64](), func(values []float64) float64 {
			if len(values) == 0 {
				return 0
			}
			return slices.Max(values) - slices.Min(values)
		}},
	} {
		agree(t, aggregate.Map(fn.fn, exactly), odd, func(values []float64) uint64 { return exactly(fn.naive(values)) }, "Subtract")
	}
}

func TestComposedFunctions(t *testing.T) {
	type row [3]int64
	into := func(i int, fn aggregate.Function[int64, int64]) aggregate.Field[int64, row] {
		return aggregate.Into(fn, func(r *row, v int64) { r[i] = v })
	}
	tens, same, even := func(v int64) int64 { return v / 10 }, func(v int64) int64 { return v }, func(v int64) bool { return v%2 == 0 }
	evens := func(values []int64) []int64 {
		return slices.DeleteFunc(slices.Clone(values), func(v int64) bool { return !even(v) })
	}
	distinct := func(values []int64) int64 { return int64(len(slices.Compact(slices.Sorted(slices.Values(values))))) }

	selections := aggregate.All(into(0, aggregate.ArgMax(tens, same)), into(1, aggregate.First[int64]()), into(2, aggregate.Where(even, aggregate.Last[int64]())))
	agree(t, selections, small, func(values []int64) (r row) {
		if len(values) > 0 {
			r[0], r[1] = slices.MaxFunc(values, func(a, b int64) int { return int(tens(a) - tens(b)) }), values[0]
		}
		r[2] = fold(0, func(_, v int64) int64 { return v })(evens(values))
		return r
	}, "Subtract")

	inverses := aggregate.All(into(0, aggregate.Count[int64]()), into(1, aggregate.Where(even, aggregate.Sum[int64]())), into(2, aggregate.Distinct[int64]()))
	agree(t, inverses, small, func(values []int64) row { return row{int64(len(values)), naiveSum(evens(values)), distinct(values)} }, "Deque")

	hash := aggregate.Map(orderedHash(new(int), new(int)), func(h uint64) int64 { return int64(h) })
	mixed := aggregate.All(into(0, aggregate.Max[int64]()), into(1, aggregate.Distinct[int64]()), into(2, hash))
	agree(t, mixed, small, func(values []int64) row { return row{naiveMax(values), distinct(values), int64(naiveHash(values))} }, "Subtract", "Deque")
}

func TestAFunctionWithNoProperties(t *testing.T) {
	fn := aggregate.Define(aggregate.Spec[int64, uint64, uint64]{
		Name:   "lawless",
		Add:    func(hash uint64, v int64) uint64 { return 31*hash + uint64(v) },
		Result: func(hash uint64) uint64 { return hash },
	})
	agree(t, fn, small, naiveHash, "Subtract", "Panes", "Deque", "TwoStacks", "DABA", "FlatFAT", "BInt")
}

func TestMedians(t *testing.T) {
	spread := func(random *rand.Rand) float64 { return float64(random.IntN(200) - 100) }
	for _, cfg := range configs {
		for _, draw := range []func(*rand.Rand) float64{odd, spread} {
			for _, w := range []rolling.Window[float64, float64]{must(rolling.NewTwoHeaps[float64](cfg)), must(rolling.New(aggregate.Median[float64](), cfg))} {
				drive(t, w, cfg, 2000, draw, func(values []float64) {
					require.Equal(t, exactly(naiveMedian(values)+0), exactly(must(w.Query())), "%v", values)
				})
			}
		}
	}
}

func TestFlatFATUpdatesInPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, cfg := range configs {
		w := must(rolling.NewFlatFAT(orderedHash(new(int), new(int)), cfg))
		drive(t, w, cfg, 3000, small, func(values []int64) {
			if i := random.IntN(len(values)+2) - 1; i < 0 || i == len(values) {
				require.ErrorIs(t, w.Update(i, 0), rolling.ErrRange)
			} else {
				values[i] = small(random)
				require.NoError(t, w.Update(i, values[i]))
			}
			require.Equal(t, naiveHash(values), must(w.Query()))
		})
	}
}

func TestBIntAnswersAnyRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, cfg := range configs {
		w := must(rolling.NewBInt(orderedHash(new(int), new(int)), cfg))
		drive(t, w, cfg, 3000, small, func(values []int64) {
			lo, hi := random.IntN(len(values)+3)-1, random.IntN(len(values)+3)-1
			if got, err := w.Range(lo, hi); lo < 0 || lo > hi || hi > len(values) {
				require.ErrorIs(t, err, rolling.ErrRange)
			} else {
				require.Equal(t, naiveHash(values[lo:hi]), must(got, err))
			}
		})
	}
}

func TestOrderTree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, cfg := range configs {
		w := must(rolling.NewOrderTree(aggregate.Sum[int64](), cfg))
		drive(t, w, cfg, 4000, small, func(values []int64) {
			sorted, percent, v := slices.Sorted(slices.Values(values)), random.IntN(101), small(random)
			rank, _ := slices.BinarySearch(sorted, v)
			require.Equal(t, rank, w.Rank(v))
			require.Equal(t, naiveSum(values), must(w.Query()))
			require.Equal(t, naiveSum(sorted[:(percent*len(sorted)+99)/100]), must(w.Lowest(float64(percent)/100)))
			require.Equal(t, exactly(naiveMedian(values)), exactly(must(w.Quantile(0.5))))
		})
	}
}

func TestMomentsDoNotDrift(t *testing.T) {
	w := must(rolling.NewMoments[float64](rolling.Config{Count: 3}))
	for _, spike := range []float64{1e17, math.NaN(), math.Inf(1), -1e300} {
		for _, v := range []float64{0.1, spike, 1e9 + 1, 1e9 + 2, 1e9 + 6} {
			require.NoError(t, w.Insert(0, v))
		}
		assert.Equal(t, 1e9+3, must(w.Query()).Mean)
		assert.InDelta(t, 7, must(w.Query()).Variance, 1e-14)
	}
}
