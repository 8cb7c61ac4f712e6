package tidemark_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

var someWindows = []windowtypes.Definition{
	windowtypes.Tumbling(5 * time.Second), windowtypes.Tumbling(10 * time.Second), windowtypes.Sliding(7*time.Second, 2*time.Second),
	windowtypes.Session(2 * time.Second), windowtypes.Session(5 * time.Second), windowtypes.Count(3, 2), windowtypes.Marker(),
}

func drawSeconds(t *rapid.T, most int, name string) time.Duration {
	return time.Duration(rapid.IntRange(0, most).Draw(t, name)) * time.Second
}

func drawConfig(t *rapid.T) tidemark.Config {
	return tidemark.Config{
		Windows:      rapid.SliceOfNDistinct(rapid.SampledFrom(someWindows), 1, 4, windowtypes.Definition.String).Draw(t, "windows"),
		Watermark:    watermark.Config{Strategy: watermark.Bounded(drawSeconds(t, 3, "delay"))},
		Lateness:     drawSeconds(t, 6, "lateness"),
		Final:        rapid.Bool().Draw(t, "final"),
		EmptyWindows: rapid.IntRange(0, 2).Draw(t, "empty"),
		EvictAfter:   drawSeconds(t, 8, "evict"),
	}
}

func drawReadings(t *rapid.T) []reading {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	readings, keys, now := make([]reading, rapid.IntRange(1, 200).Draw(t, "events")), rapid.IntRange(1, 12).Draw(t, "keys"), int64(-20)
	for i := range readings {
		now += random.Int64N(5) / 3
		r := reading{Key: fmt.Sprint(random.IntN(keys)), Seconds: now, Value: int64(i)}
		switch random.IntN(20) {
		case 0:
			r.Seconds += 30 * random.Int64N(10) / 9
		case 1, 2:
			r.Role = "marker"
		case 3, 4, 5, 6, 7:
			r.Seconds -= random.Int64N(15)
		}
		readings[i] = r
	}
	return readings
}

// trace is all that can be seen of a pipeline.
type trace struct {
	Results []result
	Dropped []string
	Stats   slicer.Stats
}

// exact keeps only whether more lateness is needed. With sessions the amount is
// a bound, which shards may make tighter.
func exact(stats slicer.Stats) slicer.Stats {
	stats.LatenessNeeded = min(stats.LatenessNeeded, 1)
	return stats
}

func (tr *trace) emit(r result) error {
	tr.Results = append(tr.Results, r)
	return nil
}

func (tr *trace) drop(r reading, outcome slicer.Outcome, err error) {
	tr.Dropped = append(tr.Dropped, fmt.Sprint(r, outcome, err))
}

func (tr *trace) pipeline(t require.TestingT, cfg tidemark.Config) *sums {
	return newSums(t, cfg, tidemark.WithMarkers(hasRole("marker")), tidemark.OnDropped(tr.drop))
}

func runAll(t require.TestingT, cfg tidemark.Config, readings []reading) (tr trace) {
	p := tr.pipeline(t, cfg)
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values(readings))) {
		require.NoError(t, err)
		tr.Results = append(tr.Results, r)
	}
	tr.Stats = exact(p.Stats())
	return tr
}

func TestPipelineAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings, delay := drawConfig(t), drawReadings(t), drawSeconds(t, 3, "delay")
		cfg.Watermark.Strategy = watermark.Bounded(delay)
		m := model.New[string](sum, slicer.Config{Windows: cfg.Windows, Lateness: cfg.Lateness, Final: cfg.Final, EmptyWindows: cfg.EmptyWindows, EvictAfter: cfg.EvictAfter})
		var want []result
		front := eventtime.MinTime
		for _, r := range readings {
			if r.Role == "marker" {
				m.Mark(r.Key, r.time())
			} else {
				m.Add(r.Key, r.time(), r.Value)
			}
			front = max(front, r.time())
			want = append(want, m.Advance(front.Add(-delay))...)
		}
		want = append(want, m.Flush()...)

		got := runAll(t, cfg, readings)
		require.Equal(t, sortedLines(want), sortedLines(got.Results))
		require.Equal(t, m.Stats().Outcomes, got.Stats.Outcomes)
	})
}

func sortedLines(results []result) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprint(r))
	}
	slices.Sort(lines)
	return lines
}

func TestShardsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		cfg.Watermark.MaxAhead = 2 * drawSeconds(t, 10, "ahead")
		want := runAll(t, cfg, readings)
		cfg.Shards = rapid.IntRange(2, 5).Draw(t, "shards")
		require.Equal(t, want, runAll(t, cfg, readings))
	})
}

func TestShardsChangeNothingAsTheClockTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		cfg.Final, cfg.Early, cfg.Watermark.Idle = false, time.Second, 500*time.Millisecond
		one := simtest.Pipeline(t, new(trace).pipeline(t, cfg))
		cfg.Shards = 3
		many := simtest.Pipeline(t, new(trace).pipeline(t, cfg))
		for some := range slices.Chunk(readings, 7) {
			pause := drawSeconds(t, 4, "pause") / 2
			one.Send(some...)
			many.Send(some...)
			one.Wait(pause)
			many.Wait(pause)
			require.Equal(t, one.Results(), many.Results())
			require.Equal(t, exact(one.Stats()), exact(many.Stats()))
		}
	})
}

func TestShardsChangeNothingOverManyBatchesAndChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	readings := make([]reading, 60_000)
	for i := range readings {
		readings[i] = reading{Key: fmt.Sprint(random.IntN(30_000)), Seconds: int64(i/6000) - random.Int64N(20)/18*9, Value: int64(i)}
	}
	cfg := tidemark.Config{Windows: someWindows[2:4], Watermark: ascending, Lateness: time.Second}
	want := runAll(t, cfg, readings)
	cfg.Shards = 2
	got := runAll(t, cfg, readings)
	require.NotEmpty(t, want.Dropped)
	require.True(t, slices.Equal(want.Results, got.Results) && slices.Equal(want.Dropped, got.Dropped))
}

func TestARestartAtAnyPointChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		cfg.Watermark = watermark.Config{Strategy: watermark.Adaptive(0.8, 0, time.Minute), MaxAhead: 2 * drawSeconds(t, 10, "ahead")}
		want := runAll(t, cfg, readings)

		cfg.Shards = rapid.IntRange(1, 3).Draw(t, "shards")
		var got trace
		p := got.pipeline(t, cfg)
		for finished := false; !finished; {
			eventsLeft, resultsLeft := rapid.IntRange(1, 60).Draw(t, "events"), rapid.IntRange(1, 60).Draw(t, "results")
			ctx, stop := context.WithCancel(context.Background())
			finished = nil == p.Run(ctx, tidemark.FromSeq(func(yield func(reading) bool) {
				for more := true; more && len(readings) > 0; readings = readings[1:] {
					if eventsLeft--; eventsLeft == 0 {
						stop()
					}
					more = yield(readings[0]) && eventsLeft > 0
				}
			}), func(r result) error {
				if got.Results, resultsLeft = append(got.Results, r), resultsLeft-1; resultsLeft == 0 {
					stop()
				}
				return nil
			})
			stop()
			var saved bytes.Buffer
			require.NoError(t, p.Snapshot(&saved))
			p = got.pipeline(t, cfg)
			require.NoError(t, p.Restore(&saved))
			require.Zero(t, saved.Len())
		}
		got.Stats = exact(p.Stats())
		require.Equal(t, want, got)
	})
}
