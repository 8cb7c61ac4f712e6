package slicer_test

import (
	"io"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// calls counts the work that an operator asks of its function.
type calls struct{ adds, merges, removes int }

func (c *calls) operator(t *testing.T, properties aggregate.Properties, windows ...windowtypes.Definition) *slicer.Operator[string, int64, int64] {
	return c.operatorOf(t, properties, slicer.Config{Windows: windows})
}

func (c *calls) operatorOf(t *testing.T, properties aggregate.Properties, config slicer.Config) *slicer.Operator[string, int64, int64] {
	op, err := slicer.New[string](aggregate.Define(aggregate.Spec[int64, int64, int64]{
		Properties: properties,
		Add:        func(sum, v int64) int64 { c.adds++; return sum + v },
		Merge:      func(a, b int64) int64 { c.merges++; return a + b },
		Remove:     func(sum, v int64) int64 { c.removes++; return sum - v },
		Result:     func(sum int64) int64 { return sum },
	}), config)
	require.NoError(t, err)
	return op
}

var mergeable = aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true}

// tick adds an event at each of n times, advancing after each, and returns the number of results.
func tick(t *testing.T, op *slicer.Operator[string, int64, int64], n eventtime.Time) (results int) {
	for at := range n {
		if _, err := op.Add("a", at, 1); err != nil {
			t.Fatal(err)
		}
		op.Advance(at, func(row) { results++ })
	}
	return results
}

func TestAnEventIsAddedOnceInEachLayoutWhateverTheDefinitions(t *testing.T) {
	var c calls
	op := c.operator(t, mergeable, windowtypes.Tumbling(7), windowtypes.Sliding(100, 3), windowtypes.Session(2), windowtypes.Session(50))
	tick(t, op, 1000)
	require.Equal(t, 2*1000, c.adds)
}

func TestSlidingWindowsCostAFewMergesEach(t *testing.T) {
	for _, windows := range [][]windowtypes.Definition{
		{windowtypes.Sliding(20_000, 1)},
		{windowtypes.Sliding(31, 1)},
		{windowtypes.Sliding(31, 1), windowtypes.Session(5)},
		{windowtypes.Sliding(1000, 1)},
		{windowtypes.Count(31, 1)},
		{windowtypes.Count(20_000, 1)},
		{windowtypes.Trailing(31)},
		{windowtypes.Trailing(20_000), windowtypes.Trailing(500)},
		{windowtypes.Cumulative(20_000, 1)},
		{windowtypes.Sliding(20_000, 1), windowtypes.Sliding(19_000, 1), windowtypes.Sliding(500, 1)},
	} {
		var c calls
		results := tick(t, c.operator(t, mergeable, windows...), 60_000)
		require.Less(t, c.merges, 6*results, "%v", windows)
	}
}

func TestAGrowingFunctionPaysOnceForEachValueThatEntersOrLeaves(t *testing.T) {
	var c calls
	tick(t, c.operator(t, aggregate.Properties{Commutative: true, Invertible: true}, windowtypes.Sliding(1000, 1)), 5000)
	require.Equal(t, calls{adds: 4999, removes: 4000}, c)
}

func TestEndlessWindowsHoldAFewSlices(t *testing.T) {
	for _, windows := range [][]windowtypes.Definition{
		{windowtypes.Session(5)},
		{windowtypes.Session(5), windowtypes.Tumbling(3)},
		{windowtypes.Session(5), windowtypes.Session(1)},
		{windowtypes.Session(1), windowtypes.Tumbling(time.Hour)},
		{windowtypes.Marker(), windowtypes.Count(2, 2)},
	} {
		op := summing(slicer.Config{}, windows...)
		tick(t, op, 10_000)
		require.LessOrEqual(t, op.Stats().Slices, 3, "%v", windows)
	}
}

func TestASteadyStreamDoesNotAllocate(t *testing.T) {
	op := summing(slicer.Config{}, windowtypes.Tumbling(100), windowtypes.Sliding(5000, 10), windowtypes.Session(50))
	keys, now := []string{"a", "b", "c"}, eventtime.Time(0)
	stream := func() {
		for end := now + 20_000; now < end; now++ {
			_, _ = op.Add(keys[now/8%3], now-now%5*3, 1)
			op.Advance(now-20, func(row) {})
		}
	}
	stream()
	// The B-tree of pages makes a node now and then.
	require.Less(t, testing.AllocsPerRun(5, stream), 50.0)
	require.Zero(t, op.Stats().Rejected)
}

func TestASessionThatGrowsBackwardsMergesNothing(t *testing.T) {
	var c calls
	op := c.operator(t, mergeable, windowtypes.Session(5))
	for at := range eventtime.Time(1000) {
		_, err := op.Add("a", -at, 1)
		require.NoError(t, err)
	}
	require.Equal(t, calls{adds: 1000}, c)
}

func heapInUse() int64 {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc)
}

func TestMemoryFallsAfterAPeak(t *testing.T) {
	op, err := slicer.New[int](aggregate.Sum[int](), over(windowtypes.Tumbling(10), windowtypes.Session(3)))
	require.NoError(t, err)
	before := heapInUse()
	for key := range 100_000 {
		_, _ = op.Add(key, 0, 1)
	}
	_, _ = op.Add(77_777, 100, 1)
	peak := heapInUse() - before
	op.Advance(50, nil)
	require.Less(t, heapInUse()-before, peak/20)

	var keys []int
	op.Flush(func(r slicer.Result[int, int]) { keys = append(keys, r.Key) })
	require.Equal(t, []int{77_777, 77_777}, keys)
}

func TestEmptyWindowsNeedNoMemoryEach(t *testing.T) {
	op := summing(slicer.Config{EmptyWindows: 1_000_000}, seconds)
	addAt(op, 0, 200_001)
	before, empty := heapInUse(), 0
	op.Flush(func(r row) {
		if !r.Empty {
			return
		}
		if empty++; empty == 1 {
			require.Less(t, heapInUse()-before, int64(1<<20))
		}
	})
	require.Equal(t, 200_000, empty)
}

func TestACorrectionOfAGrowingFunctionPaysForTheLateValue(t *testing.T) {
	for _, window := range []windowtypes.Definition{windowtypes.Sliding(30_000, 1000), windowtypes.Tumbling(1000), windowtypes.Session(500)} {
		for _, perTick := range []int{1, 10} {
			var c calls
			op := c.operatorOf(t, aggregate.Properties{Commutative: true, Invertible: true}, slicer.Config{Windows: []windowtypes.Definition{window}, Lateness: 3000})
			random, events, corrections := rand.New(rand.NewPCG(1, 1)), 0, 0
			for i := range 100_000 * perTick {
				now := eventtime.Time(i / perTick)
				at := now
				if random.IntN(100) == 0 {
					at -= eventtime.Time(random.IntN(3000))
				}
				if at%2000 < 1400 { // with pauses that end a session
					_, _ = op.Add("a", at, 1)
					events++
				}
				op.Advance(now, func(r row) {
					if r.Kind == slicer.Correction {
						corrections++
					}
				})
			}
			require.Greater(t, corrections, 200)
			require.Less(t, c.adds+c.removes, 7*events, "%v, %d a tick", window, perTick)
		}
	}
}

func TestFineSlicesAreMergedOnlyOnRequest(t *testing.T) {
	candles := []windowtypes.Definition{windowtypes.Tumbling(1), windowtypes.Tumbling(60), windowtypes.Tumbling(300), windowtypes.Tumbling(3600)}
	for _, windows := range [][]windowtypes.Definition{candles, append(candles, windowtypes.Session(5))} {
		fine, merged := summing(slicer.Config{}, windows...), summing(slicer.Config{MergeSlices: true}, windows...)
		require.Equal(t, tick(t, fine, 3599), tick(t, merged, 3599))
		require.Equal(t, 3599+len(windows)-len(candles), fine.Stats().Slices, "a session has one slice of its own")
		require.Less(t, merged.Stats().Slices, 16)

		sum, covered, err := merged.Query("a", eventtime.Interval{Start: 10, End: 20})
		require.NoError(t, err)
		require.Equal(t, eventtime.Interval{Start: 0, End: 3300}, covered)
		require.EqualValues(t, 3300, sum)
	}
}

func TestACorrectionMergesOnlyItsOwnKey(t *testing.T) {
	var c calls
	op := c.operatorOf(t, mergeable, slicer.Config{Windows: []windowtypes.Definition{windowtypes.Sliding(500, 1)}, Lateness: 100})
	for at := range eventtime.Time(700) {
		for key := range 200 {
			_, _ = op.Add(strconv.Itoa(key), at, 1)
		}
		op.Advance(at, nil)
	}
	c = calls{}
	_, _ = op.Add("7", 689, 1)
	results := 0
	op.Advance(699, func(row) { results++ })
	require.Equal(t, 10, results)
	require.Less(t, c.merges, 25*results)
}

func TestASliceWithFewOfManyKeysIsSmall(t *testing.T) {
	op, err := slicer.New[int](aggregate.Sum[int](), over(windowtypes.Tumbling(1)))
	require.NoError(t, err)
	for key := range 50_000 {
		_, _ = op.Add(key, 0, 1)
	}
	for i := range 50_000 {
		_, _ = op.Add(i*7919%50_000, eventtime.Time(1+i/10), 1)
	}
	require.Less(t, op.SlotsInUse(), 4*op.Stats().Slices)
}

// The key stays live throughout, so nothing that it has kept goes with it.
func TestCorrectedSessionsLeaveNothingBehind(t *testing.T) {
	op, now, corrections := summing(slicer.Config{Lateness: 25}, windowtypes.Session(3)), eventtime.Time(0), 0
	correct := func(sessions int) {
		for range sessions {
			now += 10
			_, _ = op.Add("a", now, 1)
			op.Advance(now+5, nil)
			_, _ = op.Add("a", now, 1)
			op.Advance(now+6, func(row) { corrections++ })
		}
	}
	correct(100)
	before := heapInUse()
	correct(30_000)
	require.Less(t, heapInUse()-before, int64(100_000))
	require.Equal(t, 30_100, corrections)
	require.Equal(t, 1, op.Stats().Keys)
}

func TestAKeyWithOneSessionStaysSmallThroughASnapshot(t *testing.T) {
	const keys, mostBytes = 100_000, 200
	op, err := slicer.New[int](aggregate.Sum[int](), over(windowtypes.Session(3)))
	require.NoError(t, err)
	before := heapInUse()
	for key := range keys {
		_, _ = op.Add(key, 0, 1)
	}
	require.NoError(t, op.Snapshot(io.Discard))
	require.Less(t, heapInUse()-before, int64(keys*mostBytes))
	require.Equal(t, keys, op.Stats().Keys)
}
