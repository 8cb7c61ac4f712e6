package tidemark_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func sum(values []int64) (sum int64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func TestAdoptingTheSameJobOnOtherShardsChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		want := runAll(t, cfg, readings)
		s := script(t, cfg)
		for some := range slices.Chunk(readings, 25) {
			s.Send(some...)
			s.Checkpoint()
			cfg.Shards = rapid.IntRange(1, 4).Draw(t, "shards")
			s.Adopt(new(trace).pipeline(t, cfg))
		}
		s.Flush()
		require.Equal(t, want.Results, s.Results())
		require.Equal(t, want.Stats, exact(s.Stats()))
	})
}

// The model's job changes as an operator's does, by AddWindow and RemoveWindow.
func TestAdoptingOtherWindowsAndDelaysAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		m := model.New[string](sum, slicer.Config{Windows: cfg.Windows, Lateness: cfg.Lateness, Final: cfg.Final, EmptyWindows: cfg.EmptyWindows, EvictAfter: cfg.EvictAfter})
		indexes, delay, front := map[windowtypes.Definition]int{}, time.Duration(0), eventtime.MinTime
		for i, window := range cfg.Windows {
			indexes[window] = i
		}
		cfg.Watermark = ascending
		s := script(t, cfg)
		for some := range slices.Chunk(slices.DeleteFunc(readings, hasRole("marker")), 30) {
			var want []result
			for _, r := range some {
				m.Add(r.Key, r.time(), r.Value)
				front = max(front, r.time())
				want = append(want, m.Advance(front.Add(-delay))...)
			}
			for i := range want {
				want[i].Index = slices.Index(cfg.Windows, want[i].Window)
			}
			s.Send(some...)
			require.Equal(t, sortedLines(want), sortedLines(s.Results()))
			require.Equal(t, m.Stats().Outcomes, s.Stats().Outcomes)

			old := cfg.Windows
			delay, cfg.Windows, cfg.Shards = drawSeconds(t, 3, "delay"), drawConfig(t).Windows, rapid.IntRange(1, 3).Draw(t, "shards")
			cfg.Watermark.Strategy = watermark.Bounded(delay)
			for _, window := range cfg.Windows {
				if !slices.Contains(old, window) {
					indexes[window] = m.AddWindow(window)
				}
			}
			for _, window := range old {
				if !slices.Contains(cfg.Windows, window) {
					m.RemoveWindow(indexes[window])
				}
			}
			s.Checkpoint()
			s.Adopt(new(trace).pipeline(t, cfg))
		}
	})
}

// Whatever the lateness was when, each window ends up with the events that were not reported as missing it.
func TestAdoptingAnotherLatenessLosesNothingUnreported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), slices.DeleteFunc(drawReadings(t), hasRole("marker"))
		cfg.Windows, cfg.EmptyWindows = []windowtypes.Definition{someWindows[rapid.SampledFrom([]int{0, 1, 3, 4, 5}).Draw(t, "window")]}, 0
		if cfg.Windows[0] == someWindows[5] {
			cfg.Windows[0], cfg.EvictAfter = windowtypes.Count(3, 3), 0
		}
		if !cfg.Final {
			cfg.CorrectEvery = drawSeconds(t, 1, "gather")
		}
		s, got, kept := script(t, cfg), table{}, slices.Clone(readings)
		for some := range slices.Chunk(readings, 20) {
			s.Send(some...)
			s.Checkpoint()
			cfg.Lateness, cfg.Shards = drawSeconds(t, 20, "lateness"), rapid.IntRange(1, 2).Draw(t, "shards")
			if !cfg.Final {
				cfg.CorrectEvery = drawSeconds(t, 1, "gather")
			}
			s.Adopt(new(trace).pipeline(t, cfg))
		}
		s.Flush()
		results := s.Results()
		if got.apply(t, results...); cfg.Final {
			require.Len(t, results, len(got), "each comes once")
		}
		dropped := s.Dropped()
		kept = slices.DeleteFunc(kept, func(r reading) bool { return slices.Contains(dropped, r) })
		require.Equal(t, table{}.apply(t, runAll(t, tidemark.Config{Windows: cfg.Windows}, kept).Results...), got)
	})
}

func TestWhatHasExpiredStaysExpired(t *testing.T) {
	s := script(t, tidemark.Config{Watermark: ascending})
	s.Send(reading{Key: "a", Seconds: 1, Value: 1}, reading{Key: "a", Seconds: 15, Value: 2})
	s.Expect("tumbling:10s a [0s, 10s) on_time 1")
	s.Checkpoint()
	from := s.Adopt(newSums(t, tidemark.Config{Windows: someWindows[:2], Watermark: ascending, Lateness: time.Hour}))
	assert.Equal(t, []eventtime.Time{eventtime.Unix(20), eventtime.MinTime}, from)
	s.Send(reading{Key: "a", Seconds: 2, Value: 4}, reading{Key: "a", Seconds: 25, Value: 8}, reading{Key: "a", Seconds: 16, Value: 16})
	s.Flush()
	assert.Equal(t, []reading{{Key: "a", Seconds: 2, Value: 4}, {Key: "a", Seconds: 16, Value: 16}}, s.Dropped(), "the second is in no window of 5s")
	s.Expect("tumbling:10s a [10s, 20s) on_time 2", "tumbling:10s a [10s, 20s) late 18", "tumbling:5s a [25s, 30s) on_time 8", "tumbling:10s a [20s, 30s) on_time 8")
}

func TestAdoptRefusesByNameAndChangesNothing(t *testing.T) {
	saved := stoppedSnapshot(t, 1)
	with := func(change func(*tidemark.Config)) func() error {
		cfg := fixtureConfig(2)
		change(&cfg)
		return func() error {
			p := newSums(t, cfg)
			defer func() { assert.Zero(t, p.Taken()) }()
			return p.Adopt(bytes.NewReader(saved))
		}
	}
	maxima, err := tidemark.New(reading.time, reading.key, reading.value, aggregate.Max[int64](), tidemark.Config{Windows: someWindows[:1]})
	require.NoError(t, err)
	for name, adopt := range map[string]func() error{
		"Final":               with(func(c *tidemark.Config) { c.Final = true }),
		"EmptyWindows":        with(func(c *tidemark.Config) { c.EmptyWindows = 7 }),
		"undelivered results": with(func(c *tidemark.Config) { c.Windows = []windowtypes.Definition{windowtypes.Tumbling(time.Hour)} }),
		"function":            func() error { return maxima.Adopt(bytes.NewReader(saved)) },
	} {
		err := adopt()
		assert.ErrorIs(t, err, snapshot.ErrOtherJob, name)
		assert.ErrorContains(t, err, name)
	}
	for cut := range saved {
		require.ErrorIs(t, newSums(t, fixtureConfig(1)).Adopt(bytes.NewReader(saved[:cut])), snapshot.ErrTruncated)
	}
}
