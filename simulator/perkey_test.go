package simulator_test

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

const year = 365 * 24 * time.Hour

type result = slicer.Result[string, int64]

func perKey(j job, s simulator.Settings) simulator.Config {
	cfg := config(j, s)
	cfg.Watermark.PerKey = true
	return cfg
}

// drawFleet returns events in order of arrival, from keys whose clocks differ and sometimes jump.
func drawFleet(t *rapid.T) []event {
	events, offsets := byArrival(drawEvents(t)), map[string]time.Duration{"b": year, "c": -time.Hour}
	for i := range events {
		e := &events[i]
		switch e.Time = e.Time.Add(offsets[e.key]); rapid.IntRange(0, 30).Draw(t, "trouble") {
		case 20:
			e.Time = e.Time.Add(time.Hour)
		case 21:
			offsets[e.key] += time.Hour
		}
	}
	return events
}

func replayRows(t require.TestingT, events []event, j job, cfg simulator.Config) (summary *simulator.Summary[string, int64], rows []result) {
	summary, err := simulator.Replay(context.Background(), record(t, events), j.function(), cfg, func(r result) { rows = append(rows, r) })
	require.NoError(t, err)
	return summary, rows
}

// runLive gives the events to a pipeline, each at its time of arrival.
func runLive(t interface {
	require.TestingT
	simtest.T
}, events []event, j job, cfg simulator.Config) ([]result, slicer.Stats) {
	p, err := tidemark.New(func(e event) eventtime.Time { return e.Time }, func(e event) string { return e.key }, func(e event) int64 { return e.value }, j.function(),
		tidemark.Config{
			Windows: j.windows, ClosedRight: j.right, Watermark: cfg.Watermark, Lateness: cfg.Operator.Lateness, EvictAfter: cfg.Operator.EvictAfter, AlertAfter: cfg.AlertAfter,
		}, tidemark.WithHeartbeats(func(e event) bool { return e.Heartbeat }))
	require.NoError(t, err)
	s := simtest.Pipeline(t, p)
	for _, e := range events {
		s.Wait(e.Arrival.Time().Sub(s.Clock().Now()))
		s.Send(e)
	}
	s.Flush()
	return s.Results(), s.Stats()
}

func TestEachKeyIsReplayedAsIfAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, j, s := drawFleet(t), drawWindows(t), drawSettings(t)
		for i := 0; i < len(events) && s.Delay%(2*ms) == 0; i++ {
			events[i].Arrival = 0
		}
		got, rows := replayRows(t, events, j, perKey(j, s))
		counts := func(s *simulator.Summary[string, int64]) []int64 {
			return []int64{s.OnTime, s.Late, s.PartlyDropped, s.Dropped, s.Duplicate, s.FarAhead, s.Windows, s.Missing, s.Extra, s.First.Wrong, s.Final.Wrong, s.Corrections, s.Retractions}
		}
		left, aheadLines, latest := counts(got), map[int64]bool{}, []simulator.LateKey[string]{}
		for _, key := range []string{"a", "b", "c"} {
			own := slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.key != key })
			alone, ownRows := replayRows(t, own, j, config(j, s))
			require.ElementsMatch(t, ownRows, slices.DeleteFunc(slices.Clone(rows), func(r result) bool { return r.Key != key }))
			for i, n := range counts(alone) {
				left[i] -= n
			}
			latest, aheadLines[alone.FirstAheadLine] = append(latest, alone.Latest...), true
		}
		require.Equal(t, make([]int64, len(left)), left)
		require.ElementsMatch(t, lateEvents(latest), lateEvents(got.Latest))
		require.Equal(t, got.FarAhead > 0, got.FirstAheadLine > 0)
		require.Contains(t, aheadLines, got.FirstAheadLine)
	})
}

// lateEvents leaves out how far behind they were. After a jump in time a shared watermark measures that from the event that proved it.
func lateEvents(keys []simulator.LateKey[string]) (late []simulator.LateKey[string]) {
	for _, key := range keys {
		if key.Behind = 0; key.Late+key.Dropped > 0 {
			late = append(late, key)
		}
	}
	return late
}

func TestEachKeyIsExplainedAsIfAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, j, s := drawFleet(t), drawWindows(t), drawSettings(t)
		subject := rapid.SampledFrom(events).Draw(t, "subject")
		got, err := simulator.ExplainFunction(t.Context(), record(t, events), j.function(), perKey(j, s), subject.Line)
		require.NoError(t, err)
		own := slices.DeleteFunc(events, func(e event) bool { return e.key != subject.key })
		want, err := simulator.ExplainFunction(t.Context(), record(t, own), j.function(), config(j, s), subject.Line)
		require.NoError(t, err)
		require.Equal(t, want.Outcome, got.Outcome)
		require.Equal(t, want.Shortfall, got.Shortfall)
		require.Equal(t, want.Fates, got.Fates)
		if subject.Time < got.Met {
			require.Equal(t, want.Met, got.Met)
		}
	})
}

func TestTheNewestEventOfItsKeyMovedTheWatermarkThatAnEventMet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, s := drawEvents(t), drawSettings(t)
		got, err := simulator.Explain(t.Context(), record(t, events), perKey(windows(t, "10ms"), s), rapid.SampledFrom(events).Draw(t, "subject").Line)
		require.NoError(t, err)
		if got.Met != eventtime.MinTime {
			require.Equal(t, got.Key, got.Mover.Key)
			require.Equal(t, got.Met, got.Mover.Time.Add(-s.Delay))
		}
	})
}

func TestTheClockOfAReplayIsThatOfAPipeline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, j := drawFleet(t), drawWindows(t)
		cfg, silence := perKey(j, drawSettings(t)), rapid.SampledFrom([]time.Duration{0, 3 * ms, 10 * ms})
		cfg.AlertAfter, cfg.Operator.EvictAfter, cfg.Watermark.Idle = silence.Draw(t, "alert"), silence.Draw(t, "evict"), silence.Draw(t, "idle")
		if _, err := simulator.Replay(t.Context(), record(t, nil), j.function(), cfg, nil); err != nil {
			cfg.Watermark.Idle = 0 // these windows have no early results
		}
		for i := range events {
			events[i].Heartbeat = events[i].value == 3
		}
		got, rows := replayRows(t, events, j, cfg)
		wantRows, want := runLive(t, events, j, cfg)
		require.Equal(t, wantRows, rows)
		require.Equal(t, want.Outcomes, got.Outcomes)
		require.Equal(t, want.FarAhead, got.FarAhead)
		require.Len(t, got.Alerts, len(slices.DeleteFunc(rows, func(r result) bool { return r.Kind != slicer.Silence })))
	})
}

func TestAdviceForEachKeyHoldsInAReplay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, j := drawFleet(t), drawWindows(t)
		evictAfter := rapid.SampledFrom([]time.Duration{0, 10 * ms}).Draw(t, "evict")
		with := func(s simulator.Settings) simulator.Config {
			cfg := perKey(j, s)
			cfg.Operator.EvictAfter = evictAfter
			return cfg
		}
		a, err := simulator.TuneFunction(t.Context(), record(t, events), j.function(), with(simulator.Settings{}), 0.9)
		require.NoError(t, err)
		safe := replayJob(t, events, j, following(with(simulator.Settings{}), a))
		require.Equal(t, a.Lost, safe.PartlyDropped+safe.Dropped)
		require.LessOrEqual(t, 10*safe.Late, a.Events)
		require.NotEmpty(t, a.String())
	})
}

// Under endless lateness the repeat is a duplicate, so its key falls silent and is evicted. Under a short one it is taken, and the key stays.
func TestAdviceAllowsForARepeatThatKeepsItsKeyFromEviction(t *testing.T) {
	events := []event{at(100, 100), at(101, 101), at(200, 102), at(201, 103), at(202, 110), at(150, 117)}
	events[0].value, events[4].value = 7, 7
	j := windows(t, "10s")
	j.ids = true
	cfg := perKey(j, simulator.Settings{})
	cfg.Operator.EvictAfter = 10 * time.Second
	a, err := simulator.TuneFunction(t.Context(), record(t, events), j.function(), cfg, 0.5)
	require.NoError(t, err)
	assert.Equal(t, slicer.Outcomes{OnTime: 5, Late: 1}, replayJob(t, events, j, following(cfg, a)).Outcomes)
}

// fleet has devices that upload their backlogs in order, and whose events are otherwise up to 2 s out of order.
func fleet(t *testing.T, troubles ...generate.Trouble) []event {
	events := generated(t, generate.Config{Events: 20_000, Rate: 20, Keys: 20, Start: eventtime.Unix(1e6), Delays: generate.Uniform(2 * time.Second), Troubles: troubles})
	for i, e := range events {
		if back := eventtime.Unix(1e6 + 700); e.key <= "device-12" && e.Arrival > eventtime.Unix(1e6+100) && e.Arrival < back {
			events[i].Arrival = back
		}
	}
	return byArrival(events)
}

func TestAFleetIsTunedByTheDisorderWithinItsDevices(t *testing.T) {
	j, events := windows(t, "10s"), fleet(t, generate.SkewedClock(3, year), generate.SkewedClock(4, -3*time.Hour))
	rec := record(t, events)
	a, err := simulator.Tune(t.Context(), rec, perKey(j, simulator.Settings{}), 0.99)
	require.NoError(t, err)
	assert.LessOrEqual(t, a.Disorder, 2*time.Second)
	assert.Regexp(t, `^--per-key --delay 1.5s --lateness \d+ms\n`, a.String())
	assert.Contains(t, a.String(), "watermark.Bounded(1500 * time.Millisecond), PerKey: true}")
	assert.Contains(t, sentences(a.String()), "The clock of key device-3 seems to be 365d fast.")

	_, live := runLive(t, events, j, perKey(j, a.Settings))
	assert.Equal(t, slicer.Outcomes{OnTime: a.Events - a.Late, Late: a.Late}, live.Outcomes)
	assert.LessOrEqual(t, 100*live.Late, a.Events)

	// The offsets are whole windows, so they change no figure.
	inStep, err := simulator.Tune(t.Context(), record(t, fleet(t)), perKey(j, simulator.Settings{}), 0.99)
	require.NoError(t, err)
	assert.Equal(t, inStep.Cost, a.Cost)
	assert.Equal(t, inStep.Candidates[0], a.Candidates[0])
	assert.Equal(t, inStep.Trades, a.Trades)

	var page bytes.Buffer
	require.NoError(t, simulator.WriteReport(&page, "fleet", replaySum(t, events, perKey(j, a.Settings)), a))
	assert.Contains(t, page.String(), "the watermark of its own key")

	_, err = simulator.PortTo(t.Context(), "flink", rec, a)
	assert.ErrorContains(t, err, "Flink has no watermark for each key")
}

func TestAFileSortedByKeyIsInOrderForEachKey(t *testing.T) {
	j, events := windows(t, "10s"), fleet(t, generate.SkewedClock(3, year))
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.key, b.key) })
	for i := range events {
		events[i].Arrival = 0
	}
	cfg := perKey(j, simulator.Settings{})
	cfg.Operator.EvictAfter = time.Millisecond
	rec := record(t, events)
	assert.Equal(t, "unordered", rec.Warnings()[0].Kind)
	assert.NotContains(t, rec.WarningsFor(cfg), rec.Warnings()[0])

	a, err := simulator.Tune(t.Context(), rec, cfg, 0.99)
	require.NoError(t, err)
	assert.Less(t, a.Trust.Span, time.Hour)
	assert.Less(t, a.Cost.Wait.Max, time.Minute)
	assert.Contains(t, sentences(a.String()), "no key was evicted by the clock")
}

func TestTheBlameForAKeysDropsGoesToItsOwnWrongDate(t *testing.T) {
	events := fleet(t)
	wrong := slices.IndexFunc(events[10_000:], func(e event) bool { return e.key == "device-5" }) + 10_000
	events[wrong].Time, events[wrong].Line = events[wrong].Time.Add(time.Hour), 77_777
	cfg := perKey(windows(t, "10s"), simulator.Settings{})
	cfg.Watermark.MaxAhead = eventtime.Forever
	assert.Contains(t, sentences(replaySum(t, events, cfg).String()), "Line 77777 (key device-5), dated")

	a, err := simulator.Tune(t.Context(), record(t, events), cfg, 0.99)
	require.NoError(t, err)
	assert.True(t, a.Outliers.Ahead)
	assert.Equal(t, []simulator.Event[string]{{Key: "device-5", Stamp: events[wrong].Stamp}}, a.Outliers.Events)
}

func TestAKeyThatComesBackAfterItsEvictionStartsAfresh(t *testing.T) {
	events := []event{at(1, 1), at(2, 2), at(15, 15), at(16, 16), at(3, 100)}
	cfg := perKey(windows(t, "10s"), simulator.Settings{})
	cfg.Operator.EvictAfter = time.Minute
	got := replaySum(t, events, cfg)
	assert.Equal(t, []int64{5, 1, 1, 1}, []int64{got.OnTime, got.Returns, got.First.Wrong, got.Final.Wrong})
	assert.Contains(t, sentences(got.String()), "1 event came after --evict-after had ended its key")

	story, err := simulator.Explain(t.Context(), record(t, events), cfg, 5)
	require.NoError(t, err)
	assert.Equal(t, int64(1), story.Fates[0].Took.Windows)
	assert.Contains(t, story.String(), "It had been forgotten")
}

func TestAlertsAreListedWithAnyWatermark(t *testing.T) {
	events := []event{at(1, 1), at(2, 2), at(50, 50), at(70, 70), at(90, 1e6)}
	events[1].key, events[3].Filtered, events[4].Filtered = "b", true, true
	for _, cfg := range []simulator.Config{config(windows(t, "10s"), simulator.Settings{}), perKey(windows(t, "10s"), simulator.Settings{})} {
		cfg.AlertAfter = 30 * time.Second
		got := replaySum(t, events, cfg)
		assert.Equal(t, []simulator.Alert[string]{
			{Key: "a", Since: eventtime.Unix(1), At: eventtime.Unix(31), Until: eventtime.Unix(50)},
			{Key: "b", Since: eventtime.Unix(2), At: eventtime.Unix(32)},
			{Key: "a", Since: eventtime.Unix(50), At: eventtime.Unix(80)},
		}, got.Alerts)
		assert.Equal(t, []int64{3, 0, 0}, []int64{got.Windows, got.Final.Wrong, got.Extra})
		assert.Contains(t, sentences(got.String()), "3 alerts that a key had been silent for 30s. At the end of the recording, 2 keys were still silent.")

		_, err := simulator.Replay(t.Context(), record(t, []event{at(1, 0)}), aggregate.Sum[int64](), cfg, nil)
		assert.ErrorContains(t, err, "the recording has no arrival times")
	}
}

func TestWhatNeedsOneTimeForAllKeysIsRefused(t *testing.T) {
	cfg, events := perKey(windows(t, "10s"), simulator.Settings{}), []event{at(1, 1)}
	_, err := simulator.ReplayTop(t.Context(), record(t, events), aggregate.Sum[int64](), cfg, 1, func(a, b result) int { return cmp.Compare(a.Value, b.Value) }, nil)
	assert.ErrorContains(t, err, "with a watermark for each key there is no such time")
	events[0].Source = "partition"
	_, err = simulator.Tune(t.Context(), record(t, events), cfg, 1)
	assert.ErrorIs(t, err, watermark.ErrConfig)
}
