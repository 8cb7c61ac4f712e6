package simulator_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/watermark"
)

func tune(t require.TestingT, events []event, definitions job, target float64) *simulator.Advice[string] {
	advice, err := simulator.TuneFunction(context.Background(), record(t, events), definitions.function(), config(definitions, simulator.Settings{}), target)
	require.NoError(t, err)
	return advice
}

// tuneUnguarded is tune for a job that believes every time.
func tuneUnguarded(t *testing.T, events []event, definitions job, target float64) *simulator.Advice[string] {
	cfg := config(definitions, simulator.Settings{})
	cfg.Watermark.MaxAhead = eventtime.Forever
	advice, err := simulator.TuneFunction(t.Context(), record(t, events), definitions.function(), cfg, target)
	require.NoError(t, err)
	return advice
}

// sentences undoes the wrapping of a text.
func sentences(text string) string { return strings.Join(strings.Fields(text), " ") }

func requireSmallest(t require.TestingT, events []event, definitions job, percent int, s simulator.Settings) {
	dropped := func(delay, lateness time.Duration) int {
		return int(runNaively(events, definitions, simulator.Settings{Delay: delay, Lateness: lateness}).dropped())
	}
	allowed := len(events) * (100 - percent) / 100
	require.Zero(t, s.Delay%ms+s.Lateness%ms)
	require.LessOrEqual(t, dropped(s.Delay, 0), allowed)
	require.True(t, s.Delay == 0 || dropped(s.Delay-ms, 0) > allowed, "a shorter delay would do")
	require.Zero(t, dropped(s.Delay, s.Lateness))
	require.True(t, s.Lateness == 0 || dropped(s.Delay, s.Lateness-ms) > 0, "less lateness would do")
}

func TestAdviceIsTheSmallestOnTheNaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, definitions := byArrival(drawEvents(t)), drawWindows(t)
		percent := rapid.SampledFrom([]int{10, 70, 90, 95, 100}).Draw(t, "target")
		advice := tune(t, events, definitions, float64(percent)/100)
		requireSmallest(t, events, definitions, percent, advice.Settings)
		require.Equal(t, runNaively(events, definitions, simulator.Settings{Delay: advice.Delay}).dropped(), advice.Dropped)
		require.NotEmpty(t, advice.String())

		if h, half := advice.Holdout, len(events)/2; half > 0 {
			requireSmallest(t, events[:half], definitions, percent, h.Settings)
			inSecondHalf := func(s simulator.Settings) (n int64) {
				for _, outcome := range runNaively(events, definitions, s).outcomes[half:] {
					if missed(outcome) {
						n++
					}
				}
				return n
			}
			require.Equal(t, simulator.Holdout{
				Settings: h.Settings, Events: int64(len(events) - half),
				Dropped: inSecondHalf(simulator.Settings{Delay: h.Delay}), DroppedWithLateness: inSecondHalf(h.Settings),
			}, *h)
		}
	})
}

func TestTradesEqualReplays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, definitions := drawEvents(t), drawWindows(t)
		base := config(definitions, simulator.Settings{})
		base.Watermark = rapid.SampledFrom([]watermark.Config{{}, {}, {Idle: 4 * ms}, {MaxAhead: 20 * ms}, {Sources: []string{"a", "b"}}}).Draw(t, "watermark")
		for i := 0; i < len(events) && base.Watermark.Sources != nil; i++ {
			events[i].Source = events[i].key
		}
		advice, err := simulator.TuneFunction(t.Context(), record(t, events), definitions.function(), base, 0.9)
		require.NoError(t, err)
		for _, trade := range append(advice.Trades, advice.Adaptive) {
			if trade.Strategy == watermark.Bounded(advice.Delay) {
				require.Equal(t, advice.Dropped, trade.Dropped)
			}
			cfg := base
			cfg.Watermark.Strategy = trade.Strategy
			alone := replayJob(t, events, definitions, cfg)
			cfg.Operator.Lateness = trade.Lateness
			with := replayJob(t, events, definitions, cfg)
			require.Equal(t,
				[]int64{alone.PartlyDropped + alone.Dropped, int64(alone.PeakSlices), with.Corrections + with.Retractions, int64(with.PeakSlices), with.PartlyDropped + with.Dropped},
				[]int64{trade.Dropped, int64(trade.PeakSlices), trade.Revisions, int64(trade.PeakSlicesWithLateness), 0}, trade.Strategy)
			if alone.Extra == 0 {
				require.Equal(t, alone.First.Wait, trade.Wait)
			}
		}
	})
}

func TestTheTargetIsReadAsADecimal(t *testing.T) {
	events := make([]event, 1000)
	for i := range events {
		events[i] = at(int64(100+i), int64(i))
	}
	events[500].Time = 0
	assert.Zero(t, tune(t, events, windows(t, "1s"), 0.999).Delay)
	assert.Positive(t, tune(t, events, windows(t, "1s"), 0.9991).Delay)
}

func TestOutliersAreNamed(t *testing.T) {
	stream := generate.Config{Events: 3000, Start: eventtime.Unix(1e6), Delays: generate.Uniform(time.Second)}
	for _, window := range []string{"200ms", "session:150ms", "count:5"} {
		definitions, events := windows(t, window), generated(t, stream)
		calm := tune(t, events, definitions, 0.99)
		assert.Nil(t, calm.Outliers, window)

		events[700].Time, events[2000].Time = events[700].Time.Add(-time.Hour), events[2000].Time.Add(-2*time.Hour)
		advice := tune(t, events, definitions, 0.99)
		require.NotNil(t, advice.Outliers, window)
		assert.InDelta(t, calm.Delay, advice.Outliers.Without.Delay, float64(10*ms))
		assert.Contains(t, sentences(advice.String()), "Just 2 events drive the advice: lines 701 and 2001, far behind")

		events = generated(t, stream)
		events[0].Time, events[900].Time = events[0].Time.Add(24*time.Hour), events[900].Time.Add(365*24*time.Hour)
		advice = tune(t, events, definitions, 0.99)
		assert.InDelta(t, calm.Delay, advice.Delay, float64(10*ms), "a wrong clock does not drive the advice")
		assert.Contains(t, sentences(advice.String()), "2 events were far ahead of the stream, the first on line 1")

		advice = tuneUnguarded(t, events, definitions, 0.99)
		require.NotNil(t, advice.Outliers, window)
		assert.Less(t, advice.Outliers.Without.Delay, time.Second)
		assert.Regexp(t, `lines 1 and 901, dated at least .* ahead.* --max-ahead 1h`, sentences(advice.String()))
	}
}

func TestAnEventThatHadHappenedWhenItArrivedIsNotAhead(t *testing.T) {
	events := generated(t, generate.Config{Events: 2000, Start: eventtime.Unix(1e6)})
	for i := range events {
		if events[i].Arrival = events[i].Arrival.Add(time.Hour); i == 1000 { // the only one to come at once
			events[i].Time = events[i].Arrival
		}
	}
	assert.Nil(t, tune(t, events, windows(t, "1s"), 0.99).Safe.Outliers)
}

func TestAQuietNightIsNoOutlier(t *testing.T) {
	events := generated(t, generate.Config{Events: 2000, Delays: generate.Uniform(time.Second)})
	for i := range events[1000:] {
		events[1000+i].Time = events[1000+i].Time.Add(12 * time.Hour)
	}
	assert.Nil(t, tune(t, events, windows(t, "200ms"), 0.99).Outliers)
}

func TestTimesCenturiesApartDoNotOverflow(t *testing.T) {
	year := func(n int) int64 { return time.Date(n, 1, 1, 0, 0, 0, 0, time.UTC).Unix() }
	events := []event{at(year(2200), 1), at(year(1800), 2), at(0, 3), at(year(9999), 4)}
	for _, window := range []string{"1s", "session:1s"} {
		advice := tuneUnguarded(t, events, windows(t, window), 0.5)
		assert.Equal(t, int64(1), advice.Rejected)
		assert.Greater(t, advice.Delay, 200*365*24*time.Hour)
		assert.Equal(t, eventtime.Forever, advice.Lateness)
	}
}

func TestZeroFindingsPrint(t *testing.T) {
	assert.NotPanics(t, func() {
		_, _ = new(simulator.Advice[string]).String(), new(simulator.Summary[string, int]).String()
	})
}
