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
	"github.com/tidemark/tidemark/slicer"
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

// following returns a job once it has taken the advice.
func following(cfg simulator.Config, a *simulator.Advice[string]) simulator.Config {
	cfg.Watermark, cfg.Operator.Lateness = a.Watermark, a.Lateness
	return cfg
}

func TestCostsAndTradesEqualReplays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, definitions := drawEvents(t), drawWindows(t)
		base := config(definitions, simulator.Settings{})
		base.Watermark = rapid.SampledFrom([]watermark.Config{{}, {}, {Idle: 4 * ms}, {MaxAhead: 20 * ms}, {Sources: []string{"a", "b"}}}).Draw(t, "watermark")
		for i := 0; i < len(events) && base.Watermark.Sources != nil; i++ {
			events[i].Source = events[i].key
		}
		advice, err := simulator.TuneFunction(t.Context(), record(t, events), definitions.function(), base, 0.9)
		require.NoError(t, err)
		cfg, cost := following(base, advice), advice.Cost
		with := replayJob(t, events, definitions, cfg)
		cfg.Operator.Lateness = 0
		alone := replayJob(t, events, definitions, cfg)
		require.Equal(t,
			[]int64{alone.PartlyDropped + alone.Dropped, int64(alone.PeakSlices), with.Corrections + with.Retractions, int64(with.PeakSlices), with.PartlyDropped + with.Dropped},
			[]int64{cost.Dropped, int64(cost.PeakSlices), cost.Revisions, int64(cost.PeakSlicesWithLateness), 0})
		if alone.Extra == 0 {
			require.Equal(t, alone.First.Wait, cost.Wait)
		}
		for i := 0; i < len(advice.Trades) && base.Watermark.Idle+base.Watermark.MaxAhead == 0 && !definitions.ids; i++ {
			trade := advice.Trades[i]
			cfg.Watermark.Strategy, cfg.Operator.Lateness = watermark.Bounded(trade.Delay), trade.Lateness
			require.Equal(t, slicer.Outcomes{OnTime: advice.Events - trade.Late, Late: trade.Late}, replayJob(t, events, definitions, cfg).Outcomes)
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
		assert.Equal(t, calm.Delay, advice.Outliers.Without.Delay)
		assert.Contains(t, sentences(advice.String()), "Just 2 events drive the advice: lines 701 and 2001, far behind")

		events = generated(t, stream)
		events[0].Time, events[900].Time = events[0].Time.Add(24*time.Hour), events[900].Time.Add(365*24*time.Hour)
		advice = tune(t, events, definitions, 0.99)
		assert.InDelta(t, calm.Delay, advice.Delay, float64(10*ms), "a wrong clock does not drive the advice")
		assert.Contains(t, sentences(advice.String()), "2 events were far ahead of the stream, the first on line 1")

		advice = tuneUnguarded(t, events, definitions, 0.99)
		require.NotNil(t, advice.Outliers, window)
		assert.Equal(t, calm.Settings, advice.Outliers.Without)
		assert.Regexp(t, `lines 1 and 901, dated over 5m ahead.* --max-ahead 5m`, sentences(advice.String()))
	}
}

func TestAnEventThatHadHappenedWhenItArrivedIsNotAhead(t *testing.T) {
	events := generated(t, generate.Config{Events: 2000, Start: eventtime.Unix(1e6)})
	for i := range events {
		if events[i].Arrival = events[i].Arrival.Add(time.Hour); i == 1000 { // the only one to come at once
			events[i].Time = events[i].Arrival
		}
	}
	assert.Nil(t, tune(t, events, windows(t, "1s"), 0.99).Outliers)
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
