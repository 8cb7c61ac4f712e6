package simulator_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/sketch"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func generated(t require.TestingT, cfg generate.Config) (events []event) {
	stream, err := generate.Stream(cfg)
	require.NoError(t, err)
	for e := range stream {
		events = append(events, event{e.Key, e.Value, simulator.Stamp{Time: e.Time, Arrival: e.Arrival, Line: int64(len(events) + 1)}})
	}
	return events
}

// at returns an event of key a, with its times in seconds.
func at(happened, arrived int64) event {
	return event{"a", 1, simulator.Stamp{Time: eventtime.Unix(happened), Arrival: eventtime.Unix(arrived)}}
}

func replaySum(t require.TestingT, events []event, cfg simulator.Config) *simulator.Summary[string, int64] {
	return replayJob(t, events, job{}, cfg)
}

func replayJob(t require.TestingT, events []event, j job, cfg simulator.Config) *simulator.Summary[string, int64] {
	summary, err := simulator.Replay(context.Background(), record(t, events), j.function(), cfg, nil)
	require.NoError(t, err)
	return summary
}

func requireNaiveFigures(t require.TestingT, events []event, definitions job, s simulator.Settings) {
	got := replayJob(t, events, definitions, config(definitions, s))
	events = byArrival(events)
	naive, truth := runNaively(events, definitions, s), runNaively(events, definitions, noWatermark)

	require.Equal(t, naive.Outcomes, got.Outcomes)
	require.Equal(t, []int64{int64(len(truth.rows)), naive.lacks(truth), truth.lacks(naive)}, []int64{got.Windows, got.Missing, got.Extra})
	require.Equal(t, naive.accuracy(truth, func(rows []row) row { return rows[0] }), got.First)
	require.Equal(t, naive.accuracy(truth, func(rows []row) row { return rows[len(rows)-1] }), got.Final)
	require.Equal(t, []int64{naive.kinds[slicer.Correction], naive.kinds[slicer.Retract]}, []int64{got.Corrections, got.Retractions})
	require.Len(t, got.Worst, int(min(got.Final.Wrong, 5)))
	if naive.dropped() > 0 {
		require.Zero(t, runNaively(events, definitions, simulator.Settings{Delay: s.Delay, Lateness: got.LatenessNeeded}).dropped())
	}
	for _, key := range got.Latest {
		want, newest := simulator.LateKey[string]{Key: key.Key}, events[0].Time
		for i, e := range events {
			if newest = max(newest, e.Time); e.key != key.Key {
				continue
			}
			want.Events, want.Behind = want.Events+1, max(want.Behind, newest.Sub(e.Time))
			if naive.outcomes[i] == slicer.Late {
				want.Late++
			} else if missed(naive.outcomes[i]) {
				want.Dropped++
			}
		}
		require.Equal(t, want, key)
		require.LessOrEqual(t, key.Dropped, got.Latest[0].Dropped)
	}
	require.NotEmpty(t, got.String())
}

func TestReplayEqualsTheNaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { requireNaiveFigures(t, drawEvents(t), drawWindows(t), drawSettings(t)) })
}

// A replay with a Pace takes one event at a time.
func TestBatchesChangeNoFigure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, j := drawFleet(t), drawWindows(t)
		cfg, arrivals := config(j, drawSettings(t)), rapid.Bool().Draw(t, "arrivals")
		if cfg.Watermark.PerKey = rapid.Bool().Draw(t, "per key"); rapid.Bool().Draw(t, "in step") {
			events = byArrival(drawEvents(t))
		}
		for i := range events {
			if events[i].Heartbeat, events[i].Filtered = events[i].value == 3, events[i].value == -1; !arrivals {
				events[i].Arrival = 0
			}
		}
		batched, rows := replayRows(t, events, j, cfg)
		cfg.Pace = func(eventtime.Time) {}
		single, singleRows := replayRows(t, events, j, cfg)
		require.Equal(t, singleRows, rows)
		require.Equal(t, exported(t, single), exported(t, batched))
	})
}

func exported(t require.TestingT, summary *simulator.Summary[string, int64]) string {
	text, err := json.Marshal(summary)
	require.NoError(t, err)
	return string(text)
}

// Only a long replay sweeps its table, and flushes in steps.
func TestLongReplayEqualsTheNaiveModel(t *testing.T) {
	events := generated(t, generate.Config{Events: 5000, Start: eventtime.Unix(1), Keys: 4, Delays: generate.Pareto(20*ms, 1.2)})
	definitions := windows(t, "sliding:300ms/100ms", "session:40ms", "count:2")
	requireNaiveFigures(t, events, definitions, simulator.Settings{Delay: 20 * ms, Lateness: 50 * ms})

	cfg := config(definitions, simulator.Settings{})
	withDrops := replaySum(t, events, cfg)
	cfg.Watermark = watermark.Config{}
	whole := replaySum(t, events, cfg)
	assert.Equal(t, []int64{withDrops.Windows, 0, 0, 0}, []int64{whole.Windows, whole.Final.Wrong, whole.Extra, whole.First.Wait.Results})
	assert.Contains(t, whole.String(), "waits for the end of the input")
}

func TestNoWindowIsWrongIfNothingIsDropped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg := config(drawWindows(t), simulator.Settings{Lateness: 70 * ms})
		cfg.Operator.Final, cfg.Operator.EmptyWindows = rapid.Bool().Draw(t, "final"), 3
		cfg.Operator.EvictAfter = time.Duration(rapid.IntRange(0, 10).Draw(t, "evict after")) * ms
		got := replaySum(t, drawEvents(t), cfg)
		require.Equal(t, []int64{0, 0, 0}, []int64{got.PartlyDropped + got.Dropped, got.Final.Wrong, got.Extra})
	})
}

func TestPeakState(t *testing.T) {
	other := at(11, 3)
	other.key = "b"
	summary := replaySum(t, []event{at(1, 1), at(12, 2), other, at(45, 4), at(46, 5)}, config(windows(t, "10s"), simulator.Settings{Delay: 5 * time.Second}))
	assert.Equal(t, []int{2, 4}, []int{summary.PeakKeys, summary.PeakSlices})
}

func TestOrderAloneMakesNoWindowWrong(t *testing.T) {
	rec := record(t, generated(t, generate.Config{Keys: 1, Delays: generate.Uniform(5 * time.Second)}))
	fn := aggregate.Over(func(v int64) float64 { return math.Exp(float64(v) / 7) }, sketch.Quantile[float64](sketch.TDigest{}, 0.7))
	summary, err := simulator.Replay(t.Context(), rec, fn, config(windows(t, "30s"), simulator.Settings{Lateness: time.Minute}), nil)
	require.NoError(t, err)
	assert.Zero(t, summary.Final.Wrong)
	assert.Positive(t, summary.First.Wrong)
}

func TestResultsOfAnyTypeAreCompared(t *testing.T) {
	type result struct {
		Most int64
		all  []int64
	}
	events := []event{at(1, 1), at(11, 2), at(2, 3), at(21, 4), at(12, 5)}
	events[0].value, events[4].value = 5, 4
	rec, cfg := record(t, events), config(windows(t, "10s"), simulator.Settings{})
	most := aggregate.Into(aggregate.Max[int64](), func(r *result, v int64) { r.Most = v })

	summary, err := simulator.Replay(t.Context(), rec, aggregate.All(most), cfg, nil)
	require.NoError(t, err)
	assert.Equal(t, int64(1), summary.Final.Wrong, "the first window's maximum survives its drop")
	assert.InDelta(t, 0.75, summary.Final.MaxError, 0)
	assert.Regexp(t, `Most +1 +4`, summary.String())

	all := aggregate.Into(aggregate.Collect[int64](), func(r *result, v []int64) { r.all = v })
	summary, err = simulator.Replay(t.Context(), rec, aggregate.All(most, all), cfg, nil)
	require.NoError(t, err)
	assert.Equal(t, int64(2), summary.Final.Wrong)
}

func TestAWrongClockCostsNoOtherEventUnlessTheRuleIsOff(t *testing.T) {
	events := generated(t, generate.Config{Events: 1000, Troubles: []generate.Trouble{generate.FarFuture(5*time.Second, 24*time.Hour)}})
	cfg := config(windows(t, "1s"), simulator.Settings{})
	summary := replaySum(t, events, cfg)
	assert.Equal(t, slicer.Outcomes{OnTime: 1000}, summary.Outcomes)
	assert.Zero(t, summary.Final.Wrong)
	assert.Contains(t, sentences(summary.String()), "1 event was far ahead of the stream, on line 448")

	cfg.Watermark.MaxAheadOfClock = time.Hour
	summary = replaySum(t, events, cfg)
	assert.Equal(t, slicer.Outcomes{OnTime: 999, Rejected: 1}, summary.Outcomes)
	assert.Zero(t, summary.Final.Wrong, "a rejected event is not in the truth")

	cfg.Watermark.MaxAhead, cfg.Watermark.MaxAheadOfClock = eventtime.Forever, 0
	summary = replaySum(t, events, cfg)
	assert.Greater(t, summary.Dropped, int64(400))
	assert.Contains(t, sentences(summary.String()), "dated 1970-01-02T00:00:05")
}

func TestTheVirtualClockDrivesTheStrategies(t *testing.T) {
	cfg := config(windows(t, "10s"), simulator.Settings{})
	events := []event{at(1, 1), at(5, 86400)}
	assert.Equal(t, slicer.Outcomes{OnTime: 2}, replaySum(t, events, cfg).Outcomes)

	cfg.Watermark.Idle = time.Second
	summary := replaySum(t, events, cfg)
	assert.Equal(t, slicer.Outcomes{OnTime: 1, Dropped: 1}, summary.Outcomes)
	assert.Less(t, summary.First.Wait.Max, 2*time.Minute, "the window closed during the silence")

	cfg.Watermark = watermark.Config{Strategy: watermark.ClockLag(time.Minute)}
	assert.Equal(t, int64(1), replaySum(t, events, cfg).Dropped)
	_, err := simulator.Replay(t.Context(), record(t, []event{at(1, 0)}), aggregate.Sum[int64](), cfg, nil)
	assert.ErrorIs(t, err, watermark.ErrConfig)
}

func TestSourcesAndPunctuation(t *testing.T) {
	events := []event{at(1, 1), at(2, 2), at(30, 3), at(3, 4)}
	cfg := config(windows(t, "10s"), simulator.Settings{})
	assert.Equal(t, int64(1), replaySum(t, events, cfg).Dropped)
	events[0].Source, events[3].Source = "slow", "slow"
	assert.Zero(t, replaySum(t, events, cfg).Dropped)

	events = []event{at(30, 1), at(3, 2), at(31, 3), at(4, 4)}
	events[2].Watermark, cfg.Watermark.Strategy = eventtime.Unix(10), watermark.Punctuated()
	assert.Equal(t, slicer.Outcomes{OnTime: 3, Dropped: 1}, replaySum(t, events, cfg).Outcomes)
}

func TestReplayShowsItsWork(t *testing.T) {
	var seen []eventtime.Time
	cfg := config(windows(t, "10s"), simulator.Settings{})
	cfg.Pace = func(now eventtime.Time) { seen = append(seen, now) }
	cfg.Progress = func(pass int, _ float64) { seen = append(seen, eventtime.Time(pass)) }
	_, err := simulator.Replay(t.Context(), record(t, []event{at(12, 13), at(1, 2)}), aggregate.Sum[int64](), cfg, func(r slicer.Result[string, int64]) {
		seen = append(seen, r.End)
	})
	require.NoError(t, err)
	assert.Equal(t, []eventtime.Time{1, eventtime.Unix(2), eventtime.Unix(13), eventtime.Unix(10), eventtime.Unix(20)}, seen)
}

func TestFaults(t *testing.T) {
	rec, cfg := record(t, []event{at(1, 1)}), config(windows(t, "1s"), simulator.Settings{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := simulator.Replay(cancelled, rec, aggregate.Sum[int64](), cfg, nil)
	assert.ErrorIs(t, err, context.Canceled)
	_, err = simulator.Replay(t.Context(), rec, aggregate.Function[int64, int64]{}, cfg, nil)
	assert.ErrorIs(t, err, slicer.ErrConfig)
	for _, definitions := range []job{{}, {windows: []windowtypes.Definition{{}}}, {windows: []windowtypes.Definition{windowtypes.Marker()}}} {
		_, err = simulator.Tune(t.Context(), rec, config(definitions, simulator.Settings{}), 1)
		assert.ErrorIs(t, err, slicer.ErrConfig)
	}
	for _, target := range []float64{0, 99.9, math.NaN()} {
		_, err = simulator.Tune(t.Context(), rec, cfg, target)
		assert.ErrorIs(t, err, slicer.ErrConfig)
	}
	_, err = simulator.Tune(t.Context(), record(t, nil), cfg, 1)
	assert.ErrorIs(t, err, simulator.ErrNoEvents)
	assert.Equal(t, "The recording has no events.", replaySum(t, nil, cfg).String())
	_, err = simulator.Explain(t.Context(), rec, cfg, 2)
	assert.ErrorIs(t, err, simulator.ErrNoLine)
	_, err = simulator.Record(slices.Values([]float64{math.NaN()}), func(key float64) (float64, int, simulator.Stamp) { return key, 0, simulator.Stamp{} })
	assert.ErrorIs(t, err, slicer.ErrKey)
}

func TestADroppedEventMakesTheNextWindowOfASeriesWrong(t *testing.T) {
	events := []event{at(1, 1), at(12, 12), at(9, 13)}
	events[1].value, events[2].value = 7, 5
	cfg := config(windows(t, "10s"), simulator.Settings{})
	cfg.Operator.EmptyWindows, cfg.Operator.Silent = 5, time.Minute
	got, err := simulator.Replay(t.Context(), record(t, events), aggregate.FillPrevious(aggregate.Increase[int64]()), cfg, nil)
	require.NoError(t, err)
	require.Equal(t, []int64{2, 2}, []int64{got.Windows, got.Final.Wrong})
}
