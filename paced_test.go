package tidemark_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// table is what a sink has that upserts each row, and deletes on a retraction.
type table map[string]int64

func rowKey(r result) string { return fmt.Sprint(r.Window, " ", r.Key, " ", r.Start, r.End, r.Seq) }

func (tb table) apply(t require.TestingT, results ...result) table {
	for _, r := range results {
		if r.Kind == slicer.Retract {
			require.Contains(t, tb, rowKey(r), "only what stands is retracted")
			delete(tb, rowKey(r))
		} else {
			tb[rowKey(r)] = r.Value
		}
	}
	return tb
}

func script(t interface {
	simtest.T
	require.TestingT
}, cfg tidemark.Config,
) *simtest.PipelineScript[reading, string, int64] {
	return simtest.Pipeline(t, new(trace).pipeline(t, cfg))
}

func TestGatheredCorrectionsGiveTheSameTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		cfg.Final, cfg.Early, cfg.Lateness = false, drawSeconds(t, 1, "early")*3, 2*cfg.Lateness
		each := script(t, cfg)
		cfg.CorrectEvery, cfg.Shards = 2*time.Second, rapid.IntRange(1, 2).Draw(t, "shards")
		gathered := script(t, cfg)
		want, got := table{}, table{}
		for some := range slices.Chunk(readings, 9) {
			pause := drawSeconds(t, 2, "pause")
			for _, s := range []*simtest.PipelineScript[reading, string, int64]{each, gathered} {
				s.Send(some...)
				s.Wait(pause)
			}
			want.apply(t, each.Results()...)
			if got.apply(t, gathered.Results()...); pause == 2*time.Second {
				require.Equal(t, want, got, "a period has passed")
			}
		}
		each.Flush()
		gathered.Flush()
		require.Equal(t, want.apply(t, each.Results()...), got.apply(t, gathered.Results()...))
	})
}

func TestABacklogOfLateEventsGivesOneCorrectionForEachWindow(t *testing.T) {
	s := script(t, tidemark.Config{
		Windows: []windowtypes.Definition{windowtypes.Sliding(time.Hour, time.Second)}, Watermark: ascending, Lateness: 2 * time.Hour, CorrectEvery: time.Second,
	})
	s.Send(reading{Key: "clock", Seconds: 3999}, reading{Key: "another", Seconds: 4000})
	s.Results()
	s.Send(slices.Repeat([]reading{{Key: "a", Value: 1}}, 1000)...)
	assert.Empty(t, s.Results())
	s.Wait(time.Second)
	results := s.Results()
	require.Len(t, results, 3600)
	assert.Equal(t, "a 1h0m0s late 1000", brief(results[3599]))
}

func TestAGatheredCorrectionComesBeforeItsWindowExpiresAndOnStop(t *testing.T) {
	s := script(t, tidemark.Config{Watermark: ascending, Lateness: 20 * time.Second, CorrectEvery: time.Hour})
	s.Send(reading{Key: "b", Seconds: 25}, reading{Key: "a", Seconds: 1, Value: 1}, reading{Key: "a", Seconds: 11, Value: 2})
	s.Expect()
	s.Send(reading{Key: "b", Seconds: 30})
	s.Expect("tumbling:10s a [0s, 10s) late 1", "tumbling:10s b [20s, 30s) on_time 0")
	s.Stop()
	s.Expect("tumbling:10s a [10s, 20s) late 2")
}

func TestEarlyResultsThatHaveNotChangedAreLeftOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		for i := range readings {
			readings[i].Value++ // so each event changes a sum
		}
		cfg.Final, cfg.Early = false, time.Second
		all := script(t, cfg)
		cfg.EarlyChanged, cfg.Shards = true, rapid.IntRange(1, 2).Draw(t, "shards")
		changed := script(t, cfg)
		standing := table{}
		for some := range slices.Chunk(readings, 5) {
			for _, s := range []*simtest.PipelineScript[reading, string, int64]{all, changed} {
				s.Send(some...)
				s.Wait(time.Second)
			}
			want := slices.DeleteFunc(all.Results(), func(r result) bool {
				value, stands := standing[rowKey(r)]
				standing.apply(t, r)
				return r.Kind == slicer.Early && stands && value == r.Value
			})
			require.Equal(t, sortedLines(want), sortedLines(changed.Results()))
		}
	})
}

func TestPeekShowsWhatAFlushWouldLeaveOfTheUnexpiredWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), drawReadings(t)
		cfg.EmptyWindows, cfg.Shards = 0, rapid.IntRange(1, 2).Draw(t, "shards")
		want := runAll(t, cfg, readings)
		s := script(t, cfg)
		for some := range slices.Chunk(readings, 10) {
			s.Send(some...)
			s.Peek(some[0].Key)
		}
		key, now := readings[len(readings)-1].Key, s.Stats().Watermark
		open := s.Peek(key)
		given := s.Results()
		s.Flush()
		require.Equal(t, want.Results, append(given, s.Results()...), "a peek changes nothing")

		final := table{}.apply(t, want.Results...)
		for i, r := range want.Results {
			expired := r.End.Add(cfg.Lateness) <= now
			if r.Window == someWindows[5] || r.Window == someWindows[6] {
				expired = i < len(given)
			}
			if expired || r.Key != key {
				delete(final, rowKey(r))
			}
		}
		require.Equal(t, final, table{}.apply(t, open...))
		require.Len(t, open, len(final))
		require.True(t, slices.IsSortedFunc(open, func(a, b result) int { return cmp.Compare(a.End, b.End) }))
	})
}

func TestAStragglerDoesNotStopAnIdleWatermark(t *testing.T) {
	s := script(t, tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Session(10 * time.Minute)},
		Watermark: watermark.Config{Strategy: watermark.Bounded(30 * time.Second), Idle: time.Minute}, Lateness: time.Hour,
	})
	s.Send(at("a", 0, 1), at("a", 60, 1), at("b", 130, 1))
	s.Wait(10 * time.Minute)
	s.Expect("session:10m a [0s, 11m) on_time 2")
	s.Send(at("a", 120, 1))
	s.Wait(time.Minute)
	s.Expect("session:10m a [0s, 11m) retract", "session:10m a [0s, 12m) on_time 3", "session:10m b [2m10s, 12m10s) on_time 1")
}

func TestThePausesOfASlowReplayDoNotAddUp(t *testing.T) {
	s := script(t, tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Bounded(30 * time.Second), Idle: 2 * time.Second}})
	for second := range int64(100) {
		s.Send(at("a", second, 1))
		s.Wait(5 * time.Second)
	}
	assert.Equal(t, slicer.Outcomes{OnTime: 100}, s.Stats().Outcomes)
	assert.Equal(t, eventtime.Unix(99-30+5), s.Stats().Watermark)
}
