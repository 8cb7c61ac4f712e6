package simulator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/watermark"
)

// behindNaively returns how far each event lies behind the newest before it.
func behindNaively(events []event) (behind []time.Duration) {
	newest := eventtime.MinTime
	for _, e := range events {
		newest = max(newest, e.Time)
		behind = append(behind, newest.Sub(e.Time))
	}
	return behind
}

func over(behind []time.Duration, limit time.Duration) int64 {
	return int64(len(slices.DeleteFunc(slices.Clone(behind), func(d time.Duration) bool { return d <= limit })))
}

func safeNaively(behind []time.Duration, percent int) simulator.Settings {
	delay := lateness.Round(percentile(slices.Clone(behind), percent))
	return simulator.Settings{Delay: delay, Lateness: lateness.Round(slices.Max(behind) - delay)}
}

func TestAdviceHoldsForOtherWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, percent := byArrival(drawEvents(t)), rapid.SampledFrom([]int{10, 70, 90, 100}).Draw(t, "target")
		advice, behind := tune(t, events, drawWindows(t), float64(percent)/100), behindNaively(events)
		require.Equal(t, safeNaively(behind, percent), advice.Settings)
		require.Equal(t, simulator.Safe{Settings: advice.Settings, Late: advice.Late}, advice.Safe)
		require.NotEmpty(t, advice.String())
		require.Equal(t, []int64{over(behind, advice.Delay), over(behind, 0), int64(slices.Max(behind))}, []int64{advice.Late, advice.OutOfOrder, int64(advice.Disorder)})

		shifted := windows(t, fmt.Sprintf("tumbling:20ms+%dus", 500*rapid.IntRange(0, 39).Draw(t, "offset")))
		for _, others := range []job{shifted, drawWindows(t)} {
			require.LessOrEqual(t, runNaively(events, others, simulator.Settings{Delay: advice.Delay}).dropped(), int64(len(events)*(100-percent)/100))
			require.Zero(t, runNaively(events, others, advice.Settings).dropped())
		}
	})
}

func TestEachQuarterIsTriedOnTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := byArrival(drawEvents(t))
		var want []simulator.Part
		for quarter := range 4 {
			var own, rest []time.Duration
			for i, behind := range behindNaively(events) {
				if 4*i/len(events) == quarter {
					own = append(own, behind)
				} else {
					rest = append(rest, behind)
				}
			}
			if len(own) > 0 && len(rest) > 0 {
				s := safeNaively(own, 90)
				want = append(want, simulator.Part{Settings: s, Rest: int64(len(rest)), Late: over(rest, s.Delay), Beyond: over(rest, s.Delay+s.Lateness)})
			}
		}
		require.Equal(t, want, tune(t, events, windows(t, "10ms"), 0.9).Trust.Parts)
	})
}

func TestAShortRecordingIsCalledSo(t *testing.T) {
	events, definitions := generated(t, generate.Config{Events: 1000, Rate: 10, Delays: generate.Uniform(time.Second)}), windows(t, "1s")
	assert.False(t, tune(t, events, definitions, 0.99).Trust.TooShort)

	few := tune(t, events[:999], definitions, 0.99)
	assert.True(t, few.Trust.TooShort)
	assert.Contains(t, sentences(few.String()), "too short for a target of 99%, which takes at least 1,000 events")

	events[900].Time = events[900].Time.Add(-time.Minute)
	brief := tune(t, events, definitions, 0.99)
	assert.True(t, brief.Trust.TooShort)
	assert.Contains(t, sentences(brief.String()), "record ten times that")
}

func TestCandidatesEqualReplays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// In seconds, so that sources fall silent for longer than the shortest timeout.
		events, definitions := byArrival(drawEvents(t)), windows(t, "trailing:5s")
		arrivals, sourced := rapid.Bool().Draw(t, "arrivals"), rapid.Bool().Draw(t, "sources")
		for i := range events {
			e := &events[i]
			if e.Time, e.Arrival, e.Heartbeat = e.Time*1000, e.Arrival*1000, i > 0 && e.value < 0; !arrivals {
				e.Arrival = 0
			}
			if sourced {
				e.Source = e.key
			}
		}
		cfg := config(definitions, simulator.Settings{})
		cfg.Watermark.SourceIdle = rapid.SampledFrom([]time.Duration{0, 0, 4 * time.Second}).Draw(t, "idle")
		cfg.Watermark.MaxAhead = time.Hour // so that Tune sets no other
		advice, err := simulator.Tune(t.Context(), record(t, events), cfg, 0.9)
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(advice.Candidates), map[bool]int{false: 2, true: 3}[sourced])
		if len(advice.Clocks) > 0 {
			t.Skip("a replay would count the events that are set aside")
		}

		safe := simulator.Candidate{
			Strategy: watermark.Bounded(advice.Safe.Delay), BySource: sourced, SourceIdle: advice.Safe.SourceIdle, Late: advice.Safe.Late, Lateness: advice.Safe.Lateness,
		}
		for _, c := range append(advice.Candidates, safe) {
			seen := slices.Clone(events)
			for i := 0; i < len(seen) && !c.BySource; i++ {
				seen[i].Source = ""
			}
			cfg.Watermark, cfg.Operator.Lateness = watermark.Config{Strategy: c.Strategy, MaxAhead: time.Hour, SourceIdle: c.SourceIdle, PerKey: c.PerKey}, c.Lateness
			summary := replaySum(t, seen, cfg)
			require.Equal(t, []int64{c.Late, 0}, []int64{summary.Late, summary.Dropped}, c)
			require.LessOrEqual(t, c.Late, advice.Events/10)
		}
	})
}

func TestAWatermarkThatWaitsLessIsPointedOut(t *testing.T) {
	stream := generate.Config{Events: 20_000, Rate: 20, Keys: 1, Delays: generate.Uniform(100 * ms)}
	assert.NotContains(t, sentences(tune(t, generated(t, stream), windows(t, "10s"), 0.99).String()), "waits less")

	// The network gets worse and worse.
	worsening := generated(t, stream)
	for i := range worsening {
		worsening[i].Arrival = worsening[i].Arrival.Add(time.Duration(worsening[i].value) * time.Duration(i) * 5 * time.Microsecond)
	}
	assert.Contains(t, sentences(tune(t, worsening, windows(t, "10s"), 0.99).String()), "The adaptive watermark waits less on this recording. To try it, give --watermark adaptive:p99")

	stream.Keys, stream.Partitions, stream.Troubles = 4, 4, []generate.Trouble{generate.Stall(0, 5*time.Minute, 2*time.Minute)}
	stalled := generated(t, stream)
	for i := range stalled {
		stalled[i].Source = stalled[i].key
	}
	advice := tune(t, stalled, windows(t, "10s"), 0.99)
	assert.True(t, advice.Candidates[2].BySource)
	assert.Less(t, advice.Candidates[2].Wait, advice.Candidates[0].Wait/4)
}

func TestTheWaitIsHowFarTheWatermarkTrailsTheClock(t *testing.T) {
	fixed := tuneUnguarded(t, []event{at(10, 11), at(8, 12), at(13, 16)}, windows(t, "1m"), 1).Candidates[0]
	assert.Equal(t, []time.Duration{6 * time.Second, 8 * time.Second}, []time.Duration{fixed.Wait, fixed.LongestWait})
}

func TestAWildHeartbeatMovesNoCandidate(t *testing.T) {
	events := generated(t, generate.Config{Events: 100})
	events[50].Time, events[50].Heartbeat = events[50].Time.Add(time.Hour), true
	cfg := config(windows(t, "1s"), simulator.Settings{})
	cfg.Watermark.MaxAhead = time.Minute
	advice, err := simulator.Tune(t.Context(), record(t, events), cfg, 1)
	require.NoError(t, err)
	assert.Equal(t, watermark.Ascending(), advice.Candidates[0].Strategy)
	assert.Zero(t, advice.Rejected)
}
