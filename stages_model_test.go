package tidemark_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// standing is the rows that a changelog has left.
type standing map[string]result

func (s standing) apply(t require.TestingT, results ...result) standing {
	for _, r := range results {
		_, stands := s[rowKey(r)]
		switch {
		case r.Empty || r.Kind == slicer.Early:
		case r.Kind == slicer.Retract:
			delete(s, rowKey(r))
		default:
			require.False(t, stands && r.Kind == slicer.Complete, "%v is complete twice", r)
			s[rowKey(r)] = r
		}
	}
	return s
}

func (s standing) sorted() []result {
	return slices.SortedFunc(maps.Values(s), func(a, b result) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Key, b.Key))
	})
}

// laterStage is a stage, and the same calculation by brute force on a table.
type laterStage struct {
	attach  func(*sums) (*sums, error)
	compute func([]result) []result
	windows []windowtypes.Definition
	// prompt says that it shows each change at once.
	prompt      bool
	closedRight bool
}

func byValueThenKey(a, b result) int {
	return cmp.Or(cmp.Compare(a.Value%13, b.Value%13), cmp.Compare(b.Key, a.Key))
}

func byRemainder(a, b result) int { return cmp.Compare(a.Value%13, b.Value%13) }

// greaterThan counts the rows of r's window that rank before it.
func greaterThan(r result, rows []result, compare func(a, b result) int) (n int) {
	for _, other := range rows {
		if other.Index == r.Index && other.End == r.End && compare(other, r) > 0 {
			n++
		}
	}
	return n
}

func topStage(n int, ties bool, windows []windowtypes.Definition, closedRight bool) laterStage {
	top, compare := tidemark.Top[reading, string, int64], byValueThenKey
	if ties {
		top, compare = tidemark.TopWithTies, byRemainder
	}
	compute := func(rows []result) []result {
		return slices.DeleteFunc(slices.Clone(rows), func(r result) bool { return greaterThan(r, rows, compare) >= n })
	}
	return laterStage{func(p *sums) (*sums, error) { return top(p, n, compare) }, compute, windows, true, closedRight}
}

type twinFunction struct {
	real  aggregate.Function[int64, int64]
	naive func([]int64) int64
}

func twiceTheMedian(values []int64) int64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]
}

func inOrderDigest(values []int64) (digest int64) {
	for _, v := range values {
		digest = (digest*31 + v) % 1_000_003
	}
	return digest
}

var (
	doubledMedian = aggregate.Map(aggregate.Median[int64](), func(m float64) int64 { return int64(2 * m) })
	commutative   = []twinFunction{
		{aggregate.Sum[int64](), sum},
		{aggregate.Max[int64](), slices.Max[[]int64]},
		{doubledMedian, twiceTheMedian},
		{aggregate.Distinct[int64](), func(values []int64) int64 { return int64(len(slices.Compact(slices.Sorted(slices.Values(values))))) }},
		{
			aggregate.All(aggregate.Into(doubledMedian, func(total *int64, m int64) { *total += m }), aggregate.Into(aggregate.Min[int64](), func(total *int64, m int64) { *total += m })),
			func(values []int64) int64 { return twiceTheMedian(values) + slices.Min(values) },
		},
	}
	orderly = []twinFunction{
		{aggregate.Map(aggregate.Collect[int64](), inOrderDigest), inOrderDigest},
		{aggregate.Last[int64](), func(values []int64) int64 { return values[len(values)-1] }},
	}
	fixedWindows = []windowtypes.Definition{
		windowtypes.Tumbling(2 * time.Second), windowtypes.Tumbling(15 * time.Second), windowtypes.Sliding(11*time.Second, 3*time.Second),
		windowtypes.Sliding(2*time.Second, 5*time.Second), windowtypes.Cumulative(12*time.Second, 4*time.Second), windowtypes.Band(eventtime.Unix(-10), eventtime.Unix(25)),
	}
	sessionWindows = []windowtypes.Definition{windowtypes.Session(2 * time.Second), windowtypes.Session(5 * time.Second)}
	heldWindows    = []windowtypes.Definition{windowtypes.Trailing(4 * time.Second), windowtypes.CappedSession(3*time.Second, 7*time.Second)}
)

func isAmong(definitions ...windowtypes.Definition) func(windowtypes.Definition) bool {
	return func(d windowtypes.Definition) bool { return slices.Contains(definitions, d) }
}

func drawWindows(t *rapid.T, most int, choices []windowtypes.Definition) []windowtypes.Definition {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(choices), 1, most, windowtypes.Definition.String).Draw(t, "windows")
}

// drawRollup returns one that reads a definition. A key has one row at each end, so it alone has no ties in time.
func drawRollup(t *rapid.T, input windowtypes.Definition, closedRight bool, last bool) laterStage {
	keyOf, functions, choices := func(key string) string { return key }, slices.Concat(commutative, orderly), slices.Concat(fixedWindows, sessionWindows, sessionWindows)
	if groups := rapid.IntRange(0, 3).Draw(t, "groups"); groups > 0 {
		keyOf, functions = func(key string) string { return fmt.Sprint(int(key[len(key)-1]) % groups) }, commutative
	} else if last {
		choices = append(choices, windowtypes.Count(3, 2))
	}
	most := 1
	if last {
		most = 3
	}
	fn, windows := rapid.SampledFrom(functions).Draw(t, "function"), drawWindows(t, most, append(choices, heldWindows...))
	includesEnd := strings.HasPrefix(input.String(), "trailing") || closedRight && isAmong(fixedWindows...)(input)
	cfg := slicer.Config{Windows: windows, ClosedRight: closedRight && slices.ContainsFunc(windows, isAmong(fixedWindows...))}
	compute := func(rows []result) []result {
		m := model.New[string](fn.naive, cfg)
		for _, r := range rows {
			if !includesEnd {
				r.End--
			}
			m.Add(keyOf(r.Key), r.End, r.Value)
		}
		return m.Advance(eventtime.MaxTime)
	}
	prompt := !slices.ContainsFunc(append(windows, input), func(d windowtypes.Definition) bool {
		return !isAmong(slices.Concat(fixedWindows, sessionWindows)...)(d)
	})
	return laterStage{func(p *sums) (*sums, error) { return tidemark.Rollup(p, keyOf, fn.real, windows...) }, compute, windows, prompt, closedRight}
}

type stagedJob struct {
	first  ruledJob
	stages []laterStage
}

func drawStagedJob(t *rapid.T) (job stagedJob) {
	cfg, fn, count := drawConfig(t), aggregate.Sum[int64](), rapid.IntRange(1, 3).Draw(t, "stages")
	cfg.Final = cfg.Final && rapid.Bool().Draw(t, "really final")
	cfg.Lateness = rapid.SampledFrom([]time.Duration{cfg.Lateness, 12 * time.Second, 12 * time.Second, eventtime.Forever}).Draw(t, "lateness")
	if cfg.Windows = drawWindows(t, 1, slices.Concat(fixedWindows, sessionWindows, sessionWindows, sessionWindows, heldWindows)); count == 1 && rapid.Bool().Draw(t, "several") {
		cfg.Windows = drawWindows(t, 3, fixedWindows)
	}
	cfg.ClosedRight = isAmong(fixedWindows...)(cfg.Windows[0]) && rapid.Bool().Draw(t, "closed right")
	if rapid.IntRange(0, 9).Draw(t, "series") == 9 {
		fn, cfg.EmptyWindows, cfg.Final = aggregate.Map(aggregate.Increase[int64](), func(v float64) int64 { return int64(v) }), 0, true
	}
	job.first = ruledJob{cfg, fn}
	for windows, closedRight := cfg.Windows, cfg.ClosedRight; count > 0; count-- {
		next := topStage(rapid.IntRange(1, 4).Draw(t, "n"), rapid.Bool().Draw(t, "ties"), windows, closedRight)
		if len(windows) == 1 && (!isAmong(fixedWindows...)(windows[0]) || rapid.Bool().Draw(t, "rollup")) {
			next = drawRollup(t, windows[0], closedRight, count == 1)
		}
		job.stages, windows, closedRight = append(job.stages, next), next.windows, next.closedRight
	}
	return job
}

func (j stagedJob) pipeline(t require.TestingT, stages int) *sums {
	p, err := j.first.pipeline()
	require.NoError(t, err)
	for _, s := range j.stages[:stages] {
		p, err = s.attach(p)
		require.NoError(t, err)
	}
	return p
}

// expect returns the table of the windows that are complete at a watermark, from that of the first stage.
func (j stagedJob) expect(t require.TestingT, first standing, w eventtime.Time) table {
	rows := first.sorted()
	for _, s := range j.stages {
		rows = slices.DeleteFunc(s.compute(rows), func(r result) bool {
			return r.End > w || r.End == w && s.closedRight && isAmong(fixedWindows...)(r.Window)
		})
	}
	return table{}.apply(t, rows...)
}

func (j stagedJob) prompt() bool {
	return !j.first.cfg.Final && !slices.ContainsFunc(j.stages, func(s laterStage) bool { return !s.prompt })
}

func TestStagesAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job, readings := drawStagedJob(t), drawReadings(t)
		first, whole := simtest.Pipeline(t, job.pipeline(t, 0)), simtest.Pipeline(t, job.pipeline(t, len(job.stages)))
		input, got, once := standing{}, table{}, standing{}
		var changelog []result
		take := func() {
			rows := whole.Results()
			input.apply(t, first.Results()...)
			got.apply(t, rows...)
			once.apply(t, rows...)
			changelog = append(changelog, rows...)
		}
		for some := range slices.Chunk(readings, rapid.IntRange(5, 40).Draw(t, "chunk")) {
			first.Send(some...)
			whole.Send(some...)
			if take(); job.prompt() {
				require.Equal(t, job.expect(t, input, first.Stats().Watermark), got)
			}
			whole.Checkpoint()
			job.first.cfg.Shards = rapid.IntRange(1, 3).Draw(t, "shards")
			if rapid.Bool().Draw(t, "adopt") {
				whole.Adopt(job.pipeline(t, len(job.stages)))
			} else {
				whole.Restart()
			}
		}
		first.Flush()
		whole.Flush()
		take()
		require.Equal(t, job.expect(t, input, eventtime.MaxTime), got)
		require.Zero(t, whole.Stats().Slices, "all has expired")

		var inOneBatch trace
		require.NoError(t, job.pipeline(t, len(job.stages)).Run(context.Background(), filled(readings), inOneBatch.emit))
		require.Equal(t, changelog, inOneBatch.Results, "batches, shards and restarts change nothing")
	})
}

// filled returns an input that has all its events ready.
func filled[E any](events []E) tidemark.Input[E] {
	in := make(chan E, len(events))
	for _, e := range events {
		in <- e
	}
	close(in)
	return tidemark.FromChan(in)
}

func TestGatheredCorrectionsAndEarlyResultsLeaveTheStagesTheSameTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job, readings := drawStagedJob(t), drawReadings(t)
		first := simtest.Pipeline(t, job.pipeline(t, 0))
		if cfg := &job.first.cfg; !cfg.Final && !isAmong(heldWindows...)(cfg.Windows[0]) {
			cfg.Early, cfg.CorrectEvery, cfg.Shards = 3*time.Second, 2*time.Second, rapid.IntRange(1, 2).Draw(t, "shards")
		}
		whole := simtest.Pipeline(t, job.pipeline(t, len(job.stages)))
		for some := range slices.Chunk(readings, 9) {
			first.Send(some...)
			whole.Send(some...)
			whole.Wait(drawSeconds(t, 2, "pause"))
		}
		first.Flush()
		whole.Flush()
		require.Equal(t, job.expect(t, standing{}.apply(t, first.Results()...), eventtime.MaxTime), table{}.apply(t, whole.Results()...))
	})
}

func TestPeekAfterStagesShowsWhatAFlushWouldLeave(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job, readings := drawStagedJob(t), drawReadings(t)
		job.first.cfg.Shards = rapid.IntRange(1, 2).Draw(t, "shards")
		if !job.first.cfg.Final && !isAmong(heldWindows...)(job.first.cfg.Windows[0]) && rapid.Bool().Draw(t, "gathers") {
			job.first.cfg.CorrectEvery = time.Minute
		}
		s := simtest.Pipeline(t, job.pipeline(t, len(job.stages)))
		s.Send(readings...)
		shown, open := table{}.apply(t, s.Results()...), table{}
		for key := range 12 {
			open.apply(t, s.Peek(fmt.Sprint(key))...)
		}
		s.Flush()
		last := s.Results()
		final := maps.Clone(shown).apply(t, last...)
		for id, value := range open {
			require.Contains(t, final, id)
			require.Equal(t, final[id], value, id)
		}
		for _, r := range last {
			if _, stands := final[rowKey(r)]; stands && !r.Empty {
				require.Contains(t, open, rowKey(r), "what is still to come is open")
			}
		}
	})
}

func TestATopIsRankedAtAnyMomentAndEarly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings, n := drawConfig(t), drawReadings(t), rapid.IntRange(1, 4).Draw(t, "n")
		cfg.Windows, cfg.Final, cfg.EmptyWindows, cfg.Shards = drawWindows(t, 2, fixedWindows), false, 0, rapid.IntRange(1, 2).Draw(t, "shards")
		top := rapid.SampledFrom([]func(*sums, int, func(a, b result) int) (*sums, error){tidemark.Top[reading, string, int64], tidemark.TopWithTies[reading, string, int64]}).Draw(t, "top")
		start := func(cfg tidemark.Config) *simtest.PipelineScript[reading, string, int64] {
			p, err := top(newSums(t, cfg), n, byRemainder)
			require.NoError(t, err)
			return simtest.Pipeline(t, p)
		}
		counts, unpaced := simtest.Pipeline(t, newSums(t, cfg)), start(cfg)
		cfg.Early, cfg.EarlyChanged = time.Second, rapid.Bool().Draw(t, "only changed")
		s, shown := start(cfg), table{}
		for some := range slices.Chunk(readings, 15) {
			for _, script := range []*simtest.PipelineScript[reading, string, int64]{counts, unpaced, s} {
				script.Send(some...)
			}
			var all []result
			for key := range 12 {
				all = append(all, counts.Peek(fmt.Sprint(key))...)
			}
			s.Wait(time.Second)
			shown.apply(t, s.Results()...)
			ranking, places := s.Ranking(), map[string]int{}
			for i, r := range ranking {
				require.Equal(t, 1+greaterThan(r.Result, all, byRemainder), r.Rank)
				require.LessOrEqual(t, r.Rank, n)
				require.True(t, slices.ContainsFunc(all, func(own result) bool { return own == r.Result }), "%v is its key's present row", r)
				require.Contains(t, shown, rowKey(r.Result), "the early ranking has it too")
				require.Equal(t, shown[rowKey(r.Result)], r.Value)
				if places[fmt.Sprint(r.Index, r.End)]++; places[fmt.Sprint(r.Index, r.End)] > 1 {
					require.GreaterOrEqual(t, r.Rank, ranking[i-1].Rank)
				}
			}
			for _, r := range all {
				if _, stands := shown[rowKey(r)]; !slices.ContainsFunc(ranking, func(own tidemark.Ranked[string, int64]) bool { return own.Result == r }) {
					require.False(t, stands, "%v is no leader", r)
					require.GreaterOrEqual(t, places[fmt.Sprint(r.Index, r.End)], n, "%v could have a place", r)
				}
			}
			s.Checkpoint()
			s.Restart()
		}
		s.Flush()
		unpaced.Flush()
		require.Equal(t, table{}.apply(t, unpaced.Results()...), shown.apply(t, s.Results()...), "early rankings change no final one")
	})
}
