package tidemark_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

func byValue(a, b result) int   { return cmp.Compare(a.Value, b.Value) }
func initial(key string) string { return key[:1] }

func topOf(t require.TestingT, p *sums, n int) *sums {
	top, err := tidemark.Top(p, n, byValue)
	require.NoError(t, err)
	return top
}

func rollupOf(t require.TestingT, p *sums, fn aggregate.Function[int64, int64], windows ...windowtypes.Definition) *sums {
	rollup, err := tidemark.Rollup(p, initial, fn, windows...)
	require.NoError(t, err)
	return rollup
}

func briefly(results []result) (lines []string) {
	for _, r := range results {
		lines = append(lines, brief(r))
	}
	return lines
}

var (
	lenient    = tidemark.Config{Watermark: ascending, Lateness: time.Minute}
	tenSeconds = windowtypes.Tumbling(10 * time.Second)
)

func at(key string, seconds, value int64) reading {
	return reading{Key: key, Seconds: seconds, Value: value}
}

func TestTopGivesTheGreatestFirstAndOnlyWhatACorrectionChanges(t *testing.T) {
	s := simtest.Pipeline(t, topOf(t, newSums(t, lenient), 2))
	s.Send(at("a", 1, 1), at("b", 2, 5), at("c", 3, 7), at("d", 4, 5), at("clock", 10, 0))
	assert.Equal(t, []string{"c 10s on_time 7", "b 10s on_time 5"}, briefly(s.Results()), "b came before d")
	s.Send(at("a", 5, 1))
	assert.Empty(t, s.Results())
	s.Send(at("a", 5, 4))
	assert.Equal(t, []string{"b 10s retract 0", "a 10s late 6"}, briefly(s.Results()))
	s.Send(at("c", 5, -9))
	assert.Equal(t, []string{"c 10s retract 0", "b 10s late 5"}, briefly(s.Results()))
}

func TestTopSurvivesACompareThatNeverTies(t *testing.T) {
	calls := 0
	top, err := tidemark.Top(newSums(t, lenient), 1, func(a, b result) int {
		if calls++; calls > 1000 {
			panic("equal rows take turns for ever")
		}
		return cmp.Or(byValue(a, b), 1)
	})
	require.NoError(t, err)
	s := simtest.Pipeline(t, top)
	s.Send(at("a", 1, 5), at("b", 2, 4), at("clock", 10, 0), at("b", 3, 1), at("b", 4, 1))
	results := briefly(s.Results())
	assert.Equal(t, "b 10s late 6", results[len(results)-1])
}

func TestStagesHoldNoRowThatCannotChange(t *testing.T) {
	const keys = 500
	held := func(cfg tidemark.Config, attach func(*sums) *sums) int {
		p := newSums(t, cfg)
		first, whole := simtest.Pipeline(t, p), simtest.Pipeline(t, attach(p))
		for i := range 20 * keys {
			for _, s := range []*simtest.PipelineScript[reading, string, int64]{first, whole} {
				s.Send(at(fmt.Sprint("k", i%keys), int64(i/keys*10), 1))
			}
		}
		return whole.Stats().Slices - first.Stats().Slices
	}
	top := func(p *sums) *sums { return topOf(t, p, 3) }
	daily := func(p *sums) *sums { return rollupOf(t, p, aggregate.Max[int64](), windowtypes.Tumbling(24*time.Hour)) }
	assert.Zero(t, held(tidemark.Config{Watermark: ascending}, top))
	assert.Zero(t, held(tidemark.Config{Watermark: ascending, Lateness: time.Minute, Final: true}, top))
	assert.Equal(t, 6*keys, held(lenient, top))
	assert.Equal(t, 1, held(tidemark.Config{Watermark: ascending}, daily))
	assert.Equal(t, 6*keys+1, held(lenient, daily))
}

func TestACorrectionDoesNotGoOverAllRowsAgain(t *testing.T) {
	const keys, late = 4000, 200
	var steps int
	counting := aggregate.Spec[int64, int64, int64]{
		Name: "counting", Result: func(acc int64) int64 { return acc },
		Add:    func(acc, v int64) int64 { steps++; return acc + v },
		Merge:  func(acc, v int64) int64 { steps++; return acc + v },
		Remove: func(acc, v int64) int64 { steps++; return acc - v },
	}
	rollup := func(laws aggregate.Properties, window windowtypes.Definition) *sums {
		counting.Properties = laws
		return rollupOf(t, newSums(t, lenient), aggregate.Define(counting), window)
	}
	top, err := tidemark.Top(newSums(t, lenient), 10, func(a, b result) int { steps++; return byValue(a, b) })
	require.NoError(t, err)
	likeMax := aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true}
	likeMedian := aggregate.Properties{Associative: true, Commutative: true, Invertible: true}
	for name, p := range map[string]*sums{
		"top": top, "max": rollup(likeMax, tenSeconds), "max of a session": rollup(likeMax, windowtypes.Session(time.Second)),
		"median": rollup(likeMedian, windowtypes.Sliding(20*time.Second, 10*time.Second)),
	} {
		s, random := simtest.Pipeline(t, p), rand.New(rand.NewPCG(1, 2))
		for i := range 2 * keys {
			s.Send(at(fmt.Sprint("k", i%keys), int64(i/keys*10), random.Int64N(1000)))
		}
		s.Send(at("clock", 30, 0), at("k0", 0, 1), at("k0", 10, 1))
		steps = 0
		for i := range late {
			s.Send(at(fmt.Sprint("k", random.IntN(keys)), int64(i%2*10), 500))
		}
		assert.Less(t, steps, 100*late, name)
		assert.NotZero(t, steps, name)
	}
}

func TestAnErrorPassesThroughUntilItIsCorrected(t *testing.T) {
	for name, attach := range map[string]func(*sums) *sums{
		"top":     func(p *sums) *sums { return topOf(t, p, 1) },
		"roll-up": func(p *sums) *sums { return rollupOf(t, p, aggregate.Min[int64](), tenSeconds) },
	} {
		s := simtest.Pipeline(t, attach(newSums(t, lenient)))
		s.Send(at("ab", 1, math.MaxInt64), at("ab", 2, 1), at("ac", 3, 5), at("clock", 10, 0))
		results := s.Results()
		assert.ErrorIs(t, results[len(results)-1].Err, aggregate.ErrOverflow, name)
		s.Checkpoint()
		s.Restart()
		s.Send(at("ab", 4, -math.MaxInt64))
		want := map[string][]string{"top": {"ab 10s retract 0"}, "roll-up": {"a 10s late 1"}}
		assert.Equal(t, want[name], briefly(s.Results()))
	}
	s := simtest.Pipeline(t, rollupOf(t, newSums(t, tidemark.Config{}), aggregate.Min[int64](), tenSeconds))
	s.Send(at("ab", 1, math.MaxInt64), at("ab", 2, 1), at("ac", 3, 5))
	s.Flush()
	assert.ErrorIs(t, s.Results()[0].Err, aggregate.ErrOverflow, "without lateness")
}

func TestARowThatARollupCannotTakeIsReported(t *testing.T) {
	for _, cfg := range []tidemark.Config{{}, lenient} {
		for _, key := range []any{math.NaN(), []int{1}} {
			p, err := tidemark.Rollup(newSums(t, cfg), func(string) any { return key }, aggregate.Sum[int64](), tenSeconds)
			require.NoError(t, err)
			s := simtest.Pipeline(t, p)
			s.Send(at("a", 1, 1))
			s.Flush()
			assert.ErrorIs(t, s.Results()[0].Err, slicer.ErrKey)
		}
		s := simtest.Pipeline(t, rollupOf(t, newSums(t, cfg), aggregate.Sum[int64](), windowtypes.Tumbling(50*365*24*time.Hour)))
		s.Send(at("a", 9e9, 1))
		s.Flush()
		assert.ErrorIs(t, s.Results()[0].Err, slicer.ErrTimeRange)
	}
}

func TestARefusedRowDoesNotOvertakeFinalResults(t *testing.T) {
	unusableIfX := func(key string) float64 { return map[string]float64{"x": math.NaN()}[key] }
	first, err := tidemark.Rollup(newSums(t, lenient), unusableIfX, aggregate.Sum[int64](), windowtypes.Trailing(time.Second))
	require.NoError(t, err)
	second, err := tidemark.Rollup(first, func(float64) string { return "all" }, aggregate.Sum[int64](), tenSeconds)
	require.NoError(t, err)
	s := simtest.Pipeline(t, second)
	s.Send(at("a", 1, 2), at("x", 21, 1), at("a", 31, 3))
	s.Checkpoint()
	s.Restart()
	s.Flush()
	results := s.Results()
	require.Equal(t, []string{"all 10s on_time 2", "all 30s on_time 0", "all 40s on_time 3"}, briefly(results))
	assert.ErrorIs(t, results[1].Err, slicer.ErrKey)
}

func TestARowWithABadKeyAndTimeIsRefusedUnderTheZeroKey(t *testing.T) {
	for _, cfg := range []tidemark.Config{{}, lenient} {
		p, err := tidemark.Rollup(newSums(t, cfg), func(string) any { return []int{1} }, aggregate.Sum[int64](), windowtypes.Tumbling(50*365*24*time.Hour))
		require.NoError(t, err)
		s := simtest.Pipeline(t, p)
		s.Send(at("a", 9e9, 1))
		s.Flush()
		assert.Nil(t, s.Results()[0].Key, "a later stage has to look it up")
	}
}

func TestTheWholeStreamRollsUp(t *testing.T) {
	always := windowtypes.Band(eventtime.MinTime, eventtime.MaxTime)
	for _, cfg := range []tidemark.Config{{}, lenient, {ClosedRight: true, Lateness: eventtime.Forever}} {
		cfg.Windows = []windowtypes.Definition{always}
		s := simtest.Pipeline(t, topOf(t, rollupOf(t, newSums(t, cfg), aggregate.Sum[int64](), always), 1))
		s.Send(at("ab", 1, 2), at("b", 2, 4), at("ac", 3, 3))
		s.Flush()
		s.Expect("band:-inf/+inf a [-inf, +inf) on_time 5")
	}
}

func TestARowMovesWhenItsKeyIsMappedElsewhere(t *testing.T) {
	region := "east"
	p, err := tidemark.Rollup(newSums(t, lenient), func(string) string { return region }, aggregate.Sum[int64](), tenSeconds)
	require.NoError(t, err)
	s := simtest.Pipeline(t, p)
	s.Send(at("host", 1, 2), at("host", 10, 0))
	region = "west"
	s.Send(at("host", 2, 3))
	assert.Equal(t, []string{"east 10s on_time 2", "east 10s retract 0", "west 10s late 5"}, briefly(s.Results()))
}

func TestStagesRefuseWhatTheyCannotCompute(t *testing.T) {
	over := func(windows ...windowtypes.Definition) *sums { return newSums(t, tidemark.Config{Windows: windows}) }
	fn, session, count := aggregate.Sum[int64](), windowtypes.Session(time.Second), windowtypes.Count(2, 2)
	for cause, err := range map[string]error{
		"pipeline is nil":      fails(tidemark.Top((*sums)(nil), 1, byValue)),
		"top of 0":             fails(tidemark.Top(over(tenSeconds), 0, byValue)),
		"compares":             fails(tidemark.Top(over(tenSeconds), 1, nil)),
		"with session:1s":      fails(tidemark.Top(over(tenSeconds, session), 1, byValue)),
		"with count:2":         fails(tidemark.Top(rollupOf(t, over(tenSeconds), fn, count), 1, byValue)),
		"this job has 2":       fails(tidemark.Rollup(over(tenSeconds, session), initial, fn, tenSeconds)),
		"cannot read count:2":  fails(tidemark.Rollup(over(count), initial, fn, tenSeconds)),
		"cannot read marker":   fails(tidemark.Rollup(over(windowtypes.Marker()), initial, fn, tenSeconds)),
		"no markers":           fails(tidemark.Rollup(over(tenSeconds), initial, fn, windowtypes.Marker())),
		"no windows":           fails(tidemark.Rollup(over(tenSeconds), initial, fn)),
		"zero Definition":      fails(tidemark.Rollup(over(tenSeconds), initial, fn, windowtypes.Definition{})),
		"function for its key": fails(tidemark.Rollup(over(tenSeconds), (func(string) string)(nil), fn, tenSeconds)),
		"undefined":            fails(tidemark.Rollup(over(tenSeconds), initial, aggregate.Function[int64, int64]{}, tenSeconds)),
		"use a band":           fails(tidemark.Rollup(over(windowtypes.Band(0, eventtime.MaxTime)), initial, fn, tenSeconds)),
	} {
		assert.ErrorIs(t, err, slicer.ErrConfig, cause)
		assert.ErrorContains(t, err, cause)
	}
	svc, _ := serve(t, topOf(t, over(tenSeconds), 1))
	_, _, err := svc.Query(t.Context(), "a", eventtime.Interval{End: 1})
	assert.ErrorContains(t, err, "cannot be queried")
	require.NoError(t, svc.Stop(t.Context()))
}

func TestASnapshotNeedsTheSameStages(t *testing.T) {
	p := newSums(t, lenient)
	jobs := []*sums{
		p, topOf(t, p, 1), topOf(t, p, 2), rollupOf(t, p, aggregate.Sum[int64](), tenSeconds), rollupOf(t, p, aggregate.Max[int64](), tenSeconds),
		rollupOf(t, p, aggregate.Sum[int64](), windowtypes.Tumbling(time.Minute)), rollupOf(t, topOf(t, p, 1), aggregate.Sum[int64](), tenSeconds),
		rollupOf(t, newSums(t, tidemark.Config{}), aggregate.Sum[int64](), tenSeconds),
	}
	for i, writer := range jobs {
		var saved bytes.Buffer
		require.NoError(t, writer.Snapshot(&saved))
		for _, reader := range slices.Delete(slices.Clone(jobs), i, i+1) {
			assert.ErrorIs(t, reader.Restore(bytes.NewReader(saved.Bytes())), snapshot.ErrOtherJob)
			assert.ErrorIs(t, reader.Adopt(bytes.NewReader(saved.Bytes())), snapshot.ErrOtherJob)
		}
	}
}

func TestATopAdoptsOtherWindowsAndLateness(t *testing.T) {
	cfg := lenient
	cfg.Windows = []windowtypes.Definition{windowtypes.Tumbling(5 * time.Second), tenSeconds}
	s := simtest.Pipeline(t, topOf(t, newSums(t, cfg), 1))
	s.Send(at("a", 1, 2), at("b", 2, 1), at("clock", 10, 0))
	s.Results()
	s.Checkpoint()
	cfg.Windows, cfg.Lateness = []windowtypes.Definition{tenSeconds, windowtypes.Tumbling(time.Minute)}, time.Hour
	assert.Equal(t, []eventtime.Time{eventtime.MinTime, eventtime.Unix(60)}, s.Adopt(topOf(t, newSums(t, cfg), 1)))
	s.Send(at("a", 3, -2))
	s.Expect("tumbling:10s a [0s, 10s) retract", "tumbling:10s b [0s, 10s) late 1")
}

func TestStagesComeBackFromACheckpointDirectory(t *testing.T) {
	dir, got := filepath.Join(t.TempDir(), "state"), table{}
	for round := range int64(4) {
		p := topOf(t, rollupOf(t, newSums(t, lenient), aggregate.Sum[int64](), tenSeconds), 1)
		saved, _, err := checkpoint.Open(dir, p)
		require.NoError(t, err)
		svc, err := p.Serve(t.Context(), func(r result) error {
			got.apply(t, r)
			return nil
		})
		require.NoError(t, err)
		for _, e := range []reading{at("a1", 1, 4-round), at("z", 10, 0), at(fmt.Sprint("b", round), 2, 3)} {
			require.NoError(t, svc.Push(t.Context(), e))
			_, err := saved.SaveLive(t.Context(), svc, func(int64) []byte { return nil })
			require.NoError(t, err)
		}
		require.NoError(t, errors.Join(svc.Stop(t.Context()), saved.Close()))
	}
	assert.Equal(t, table{rowKey(result{Window: tenSeconds, Key: "b", End: eventtime.Unix(10)}): 12}, got)
}

func TestARollupThatIsStoppedInAFloodGoesOnWhole(t *testing.T) {
	flood := windowtypes.Sliding(100_000*time.Second, time.Second)
	readings := []reading{at("a", 0, 1), at("b", 0, 2), at("b", 25, 3), at("c", 1e6, 4), at("a", 1e6, 5)}
	run := func(cfg tidemark.Config, stopEvery int) (got digest) {
		var saved bytes.Buffer
		full := errors.New("enough for now")
		for err := full; err != nil; {
			require.ErrorIs(t, err, full)
			p, left := topOf(t, rollupOf(t, newSums(t, cfg), aggregate.Sum[int64](), flood), 2), stopEvery
			if saved.Len() > 0 {
				require.NoError(t, p.Restore(&saved))
			}
			err = p.Run(t.Context(), filled(readings[p.Taken():]), func(r result) error {
				if left--; left < 0 {
					return full
				}
				got.rows, got.hash = got.rows+1, got.hash*31+uint64(r.End)+uint64(r.Value)
				return nil
			})
			require.NoError(t, p.Snapshot(&saved))
			require.Less(t, saved.Len(), 2_500_000, "it keeps the work, and not all its results")
		}
		return got
	}
	want := run(tidemark.Config{Watermark: ascending}, 1e9)
	require.Equal(t, 400_020, want.rows)
	assert.Equal(t, want, run(tidemark.Config{Watermark: ascending, Shards: 2}, 110_000))
	assert.Equal(t, want, run(lenient, 110_000))
}

func TestClosedRightPassesThroughARollupWithoutFixedWindows(t *testing.T) {
	first := newSums(t, tidemark.Config{ClosedRight: true})
	trailing := rollupOf(t, first, aggregate.Sum[int64](), windowtypes.Trailing(time.Second))
	s := simtest.Pipeline(t, rollupOf(t, trailing, aggregate.Sum[int64](), windowtypes.Tumbling(time.Hour)))
	s.Send(at("a", 3600, 1))
	s.Flush()
	assert.Equal(t, []string{"a 1h0m0s on_time 1"}, briefly(s.Results()))
}

func TestARollupOrdersRowsWithOneEndTheSameInAnyBatches(t *testing.T) {
	for _, session := range []windowtypes.Definition{windowtypes.Session(3 * time.Second), windowtypes.CappedSession(3*time.Second, time.Minute)} {
		t.Run(session.String(), func(t *testing.T) {
			job := func() *sums {
				cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(7 * time.Second)}, Watermark: ascending, ClosedRight: true}
				return rollupOf(t, newSums(t, cfg), aggregate.Sum[int64](), tenSeconds, session, windowtypes.Band(0, eventtime.MaxTime))
			}
			// The session and the first ten seconds of "a" both end at 10 s. The roll-up sees a
			// watermark of exactly 10 s only if the events come one by one.
			readings := []reading{at("a", 7, 1), at("b", 8, 0), at("b", 10, 0), at("b", 11, 0)}
			oneByOne := simtest.Pipeline(t, job())
			for _, r := range readings {
				oneByOne.Send(r)
			}
			oneByOne.Flush()
			var inOneBatch trace
			require.NoError(t, job().Run(t.Context(), filled(readings), inOneBatch.emit))
			assert.Equal(t, oneByOne.Results(), inOneBatch.Results)

			restarted := simtest.Pipeline(t, job())
			restarted.Send(readings[:2]...)
			restarted.Checkpoint()
			restarted.Restart()
			restarted.Send(readings[2:]...)
			restarted.Flush()
			assert.Equal(t, inOneBatch.Results, restarted.Results())
		})
	}
}

func TestARefusalIsRetractedWithItsRow(t *testing.T) {
	cfg := lenient
	cfg.Windows = []windowtypes.Definition{windowtypes.Session(5 * time.Second)}
	p, err := tidemark.Rollup(newSums(t, cfg), func(key string) float64 { return map[string]float64{"x": math.NaN()}[key] }, aggregate.Sum[int64](), tenSeconds)
	require.NoError(t, err)
	s := simtest.Pipeline(t, p)
	s.Send(at("x", 1, 1), at("clock", 20, 0), at("x", 3, 1))
	var kinds []string
	for _, r := range s.Results() {
		kinds = append(kinds, fmt.Sprint(r.Kind, " ", r.End.Sub(0), " ", r.Err != nil))
	}
	assert.Equal(t, []string{"on_time 6s true", "retract 6s false", "late 8s true"}, kinds)
}

func TestLimitsBoundTheStages(t *testing.T) {
	for name, attach := range map[string]func(*sums) *sums{
		"roll-up": func(p *sums) *sums { return rollupOf(t, p, aggregate.Sum[int64](), windowtypes.Tumbling(time.Hour)) },
		"top of sessions": func(p *sums) *sums {
			return rollupOf(t, topOf(t, p, 1), aggregate.Sum[int64](), windowtypes.Session(time.Hour))
		},
	} {
		for _, lateness := range []time.Duration{0, time.Second} {
			s := simtest.Pipeline(t, attach(newSums(t, tidemark.Config{Watermark: ascending, Lateness: lateness, Limits: slicer.Limits{Keys: 3}})))
			for i, key := range "abcdefgh" {
				s.Send(at(string(key), int64(20*i), 1))
			}
			s.Flush()
			refused := slices.DeleteFunc(s.Results(), func(r result) bool { return !errors.Is(r.Err, slicer.ErrLimit) })
			assert.Len(t, refused, 5, name)
		}
	}
}

func TestACumulativeRollupTakesEachRowOnce(t *testing.T) {
	steps := 0
	likeMedian := aggregate.Define(aggregate.Spec[int64, int64, int64]{
		Name: "counting", Properties: aggregate.Properties{Associative: true, Commutative: true, Invertible: true},
		Result: func(acc int64) int64 { return acc },
		Add:    func(acc, v int64) int64 { steps++; return acc + v },
		Merge:  func(acc, v int64) int64 { steps++; return acc + v },
		Remove: func(acc, v int64) int64 { steps++; return acc - v },
	})
	const events = 3000
	first := newSums(t, tidemark.Config{Watermark: ascending, Lateness: time.Minute})
	s := simtest.Pipeline(t, rollupOf(t, first, likeMedian, windowtypes.Cumulative(24*time.Hour, 10*time.Second)))
	for i := range int64(events) {
		s.Send(at("a", 5*i-i%7/6*30, 1))
	}
	assert.Less(t, steps, 30*events)
	assert.NotZero(t, s.Stats().Late)
}

func TestEarlyRankingsDoNotUseUpTheLimit(t *testing.T) {
	s := simtest.Pipeline(t, topOf(t, newSums(t, tidemark.Config{
		Windows: []windowtypes.Definition{windowtypes.Sliding(100*time.Second, 10*time.Second)}, Lateness: time.Second,
		Limits: slicer.Limits{Slices: 20}, Early: time.Second,
	}), 1))
	s.Send(at("a", 1, 1), at("b", 1, 4), at("c", 1, 2), at("d", 1, 3))
	s.Wait(time.Second)
	s.Checkpoint()
	s.Restart()
	s.Flush()
	rows := s.Results()
	require.Len(t, rows, 20, "an early and a complete row for each window")
	for _, r := range rows {
		assert.Equal(t, "b 4 <nil>", fmt.Sprint(r.Key, " ", r.Value, " ", r.Err))
	}
	assert.Zero(t, s.Stats().Slices)
}

func TestRollupByReadsNoKeyFromARowWithAnError(t *testing.T) {
	keyOf := func(key string, total int64) string { return fmt.Sprint(key, 10/total) }
	s := simtest.Pipeline(t, must(tidemark.RollupBy(newSums(t, tidemark.Config{}), keyOf, func(total int64) int64 { return total }, aggregate.Sum[int64](), tenSeconds)))
	s.Send(at("a", 1, math.MaxInt64), at("a", 2, 1), at("b", 3, 5))
	s.Flush()
	rows := s.Results()
	require.Len(t, rows, 2)
	assert.ErrorIs(t, rows[0].Err, aggregate.ErrOverflow)
	assert.Equal(t, []string{"", "b2"}, []string{rows[0].Key, rows[1].Key})
}
