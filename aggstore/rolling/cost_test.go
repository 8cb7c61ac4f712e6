package rolling_test

import (
	"math/bits"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/rolling"
	"github.com/tidemark/tidemark/aggstore/sketch"
	"github.com/tidemark/tidemark/eventtime"
)

// meter records the most adds and merges that one operation took.
type meter struct {
	rolling.Window[int64, uint64]
	adds, merges         int
	insert, evict, query struct{ adds, merges int }
	operations           int
}

func metered[W rolling.Window[int64, uint64]](open func(aggregate.Function[int64, uint64], rolling.Config) (W, error)) *meter {
	m := new(meter)
	m.Window = must(open(orderedHash(&m.adds, &m.merges), rolling.Config{}))
	return m
}

func (m *meter) measure(worst *struct{ adds, merges int }) func() {
	adds, merges := m.adds, m.merges
	m.operations++
	return func() { worst.adds, worst.merges = max(worst.adds, m.adds-adds), max(worst.merges, m.merges-merges) }
}

func (m *meter) Insert(t eventtime.Time, v int64) error {
	defer m.measure(&m.insert)()
	return m.Window.Insert(t, v)
}

func (m *meter) Evict() bool {
	defer m.measure(&m.evict)()
	return m.Window.Evict()
}

func (m *meter) Query() (uint64, error) {
	defer m.measure(&m.query)()
	return m.Window.Query()
}

// run fills and drains the window, up to thousands of values.
func (m *meter) run(t *testing.T) *meter {
	drive(t, m, rolling.Config{}, 30_000, small, func([]int64) { must(m.Query()) })
	return m
}

func TestDABABoundsEveryOperation(t *testing.T) {
	m := metered(rolling.NewDABA[int64, uint64]).run(t)
	// An insert adds its value to its own slot and to the total. A query's one
	// combine is two merges, since it must start with a copy.
	type calls = struct{ adds, merges int }
	assert.Equal(t, []calls{{2, 2}, {0, 2}, {0, 2}}, []calls{m.insert, m.evict, m.query})
}

func TestTwoStacksIsOnlyAmortised(t *testing.T) {
	m := metered(rolling.NewTwoStacks[int64, uint64]).run(t)
	assert.Greater(t, m.evict.merges, 1000)
	assert.Less(t, m.adds+m.merges, 3*m.operations)
}

func TestFlatFATIsLogarithmic(t *testing.T) {
	var adds, merges int
	const n = 5000
	w, levels := must(rolling.NewFlatFAT(orderedHash(&adds, &merges), rolling.Config{Count: n})), bits.Len(n)
	for v := range int64(4 * n) {
		require.NoError(t, w.Insert(0, v))
	}
	assert.Less(t, merges, 3*4*n, "inserts are O(1), amortised")
	for i := range n {
		require.NoError(t, w.Insert(0, 1))
		merges = 0
		require.NoError(t, w.Update(i, 0))
		require.LessOrEqual(t, merges, 2*levels)
		merges = 0
		must(w.Query())
		require.LessOrEqual(t, merges, 2*levels)
	}
}

func TestBIntTakesFewPartials(t *testing.T) {
	for evicted := range 70 {
		var adds, merges int
		w := must(rolling.NewBInt(orderedHash(&adds, &merges), rolling.Config{Count: 100}))
		for v := range int64(100 + evicted) {
			require.NoError(t, w.Insert(0, v))
		}
		adds, merges = 0, 0
		must(w.Range(48, 66)) // positions 49 to 66, counted from 1
		assert.Zero(t, adds)
		assert.True(t, merges >= 2 && merges <= 6, "%d partials", merges)
	}
}

func TestPanesMergeOnePartialEach(t *testing.T) {
	var adds, merges int
	w := must(rolling.NewPanes(orderedHash(&adds, &merges), 50, rolling.Config{Count: 1000}))
	for v := range int64(3000) {
		require.NoError(t, w.Insert(0, v))
	}
	must(w.Query())
	assert.Equal(t, []int{3000, 20}, []int{adds, merges})
}

func TestNewPicksACheapAlgorithm(t *testing.T) {
	var calls int
	counted := func(v int64) int64 { calls++; return v }
	type both struct {
		median float64
		hash   uint64
	}
	median := aggregate.Into(aggregate.Over(counted, aggregate.Median[int64]()), func(b *both, m float64) { b.median = m })
	hash := aggregate.Into(orderedHash(&calls, &calls), func(b *both, h uint64) { b.hash = h })
	for fn, most := range map[aggregate.Function[int64, both]]int{aggregate.All(median): 2, aggregate.All(hash): 6, aggregate.All(median, hash): 20} {
		const rounds = 5000
		w := must(rolling.New(fn, rolling.Config{Count: 1000}))
		calls = 0
		for v := range int64(rounds) {
			require.NoError(t, w.Insert(0, v))
			must(w.Query())
		}
		assert.LessOrEqual(t, calls, most*rounds, fn.String())
	}
}

func TestNewKeepsFewCopiesOfASketch(t *testing.T) {
	users := aggregate.Into(sketch.Distinct[int](sketch.HyperLogLog{}), func(n *int64, count int64) { *n = count })
	before, w := heap(), must(rolling.New(aggregate.All(users), rolling.Config{Count: 5000}))
	for v := range 12_000 {
		require.NoError(t, w.Insert(0, v))
	}
	assert.Less(t, heap()-before, int64(5000<<10))
	assert.InEpsilon(t, 5000, must(w.Query()), 0.03)
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// everyWindow has a window of each algorithm.
func everyWindow(cfg rolling.Config) map[string]queue {
	windows := map[string]queue{
		"TwoHeaps":  must(rolling.NewTwoHeaps[int64](cfg)),
		"OrderTree": must(rolling.NewOrderTree(aggregate.Sum[int64](), cfg)),
		"Moments":   must(rolling.NewMoments[int64](cfg)),
	}
	for _, fn := range []aggregate.Function[int64, int64]{aggregate.Min[int64](), aggregate.Sum[int64]()} {
		for _, a := range algorithms[int64, int64](2) {
			if w, err := a.open(fn, cfg); err == nil {
				windows[fn.String()+"/"+a.name] = w
			}
		}
	}
	return windows
}

// queue is a window, whatever its result.
type queue interface {
	Insert(t eventtime.Time, v int64) error
	Advance(t eventtime.Time)
	Len() int
}

func TestMemoryFollowsTheWindow(t *testing.T) {
	for name, w := range everyWindow(rolling.Config{Age: 100}) {
		before := heap()
		for v := range int64(60_000) { // a burst, and then a trickle of rising values
			must(0, w.Insert(eventtime.Time(max(0, v-30_000)), v))
		}
		assert.Less(t, heap()-before, int64(64<<10), name)
		assert.Equal(t, 100, w.Len())
	}
}

func TestARoundAllocatesNothing(t *testing.T) {
	for _, a := range algorithms[int64, int64](8) {
		for _, fn := range []aggregate.Function[int64, int64]{aggregate.Max[int64](), aggregate.Sum[int64](), aggregate.Range[int64]()} {
			w, err := a.open(fn, rolling.Config{Count: 100})
			if err != nil {
				continue
			}
			assert.Zero(t, testing.AllocsPerRun(4, func() { // which rounds down, so that one of the runtime's own does not count
				for v := range int64(1000) {
					must(0, w.Insert(0, v%7))
					must(w.Query())
				}
			}), "%v/%s", fn, a.name)
		}
	}
}
