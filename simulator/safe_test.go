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

func TestSafeAdviceHoldsForOtherWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, percent := byArrival(drawEvents(t)), rapid.SampledFrom([]int{10, 70, 90, 100}).Draw(t, "target")
		safe, behind := tune(t, events, drawWindows(t), float64(percent)/100).Safe, behindNaively(events)
		require.Equal(t, safeNaively(behind, percent), safe.Settings)
		require.Equal(t, []int64{over(behind, safe.Delay), over(behind, 0), int64(slices.Max(behind))}, []int64{safe.Late, safe.OutOfOrder, int64(safe.Disorder)})

		shifted := windows(t, fmt.Sprintf("tumbling:20ms+%dus", 500*rapid.IntRange(0, 39).Draw(t, "offset")))
		for _, others := range []job{shifted, drawWindows(t)} {
			require.LessOrEqual(t, runNaively(events, others, simulator.Settings{Delay: safe.Delay}).dropped(), int64(len(events)*(100-percent)/100))
			require.Zero(t, runNaively(events, others, safe.Settings).dropped())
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
		require.Equal(t, want, tune(t, events, windows(t, "10ms"), 0.9).Safe.Trust.Parts)
	})
}

func TestAShortRecordingIsCalledSo(t *testing.T) {
	events, definitions := generated(t, generate.Config{Events: 1000, Rate: 10, Delays: generate.Uniform(time.Second)}), windows(t, "1s")
	assert.False(t, tune(t, events, definitions, 0.99).Safe.Trust.TooShort)

	few := tune(t, events[:999], definitions, 0.99)
	assert.True(t, few.Safe.Trust.TooShort)
	assert.Contains(t, sentences(few.String()), "too short for a target of 99%, which takes at least 1,000 events")

	events[900].Time = events[900].Time.Add(-time.Minute)
	brief := tune(t, events, definitions, 0.99)
	assert.True(t, brief.Safe.Trust.TooShort)
	assert.Contains(t, sentences(brief.String()), "too short beside its disorder")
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
		advice, err := simulator.Tune(t.Context(), record(t, events), cfg, 0.9)
		require.NoError(t, err)
		require.Len(t, advice.Candidates, map[bool]int{false: 2, true: 3}[sourced])

		safe := simulator.Candidate{
			Strategy: watermark.Bounded(advice.Safe.Delay), BySource: sourced, SourceIdle: advice.Safe.SourceIdle, Late: advice.Safe.Late, Lateness: advice.Safe.Lateness,
		}
		for _, c := range append(advice.Candidates, safe) {
			seen := slices.Clone(events)
			for i := 0; i < len(seen) && !c.BySource; i++ {
				seen[i].Source = ""
			}
			cfg.Watermark, cfg.Operator.Lateness = watermark.Config{Strategy: c.Strategy, SourceIdle: c.SourceIdle}, c.Lateness
			summary := replaySum(t, seen, cfg)
			require.Equal(t, []int64{c.Late, 0}, []int64{summary.Late, summary.Dropped}, c)
			require.LessOrEqual(t, c.Late, advice.Events/10)
			require.False(t, c.Recommended && slices.ContainsFunc(advice.Candidates, func(other simulator.Candidate) bool { return other.Wait < c.Wait-c.Wait.Abs()/10 }))
		}
	})
}

func TestTheStrategyThatSuitsTheTroubleIsRecommended(t *testing.T) {
	recommended := func(events []event) int {
		return slices.IndexFunc(tune(t, events, windows(t, "10s"), 0.99).Candidates, func(c simulator.Candidate) bool { return c.Recommended })
	}
	stream := generate.Config{Events: 20_000, Rate: 20, Keys: 4, Partitions: 4, Delays: generate.Uniform(100 * ms)}
	assert.Equal(t, 0, recommended(generated(t, stream)))

	// The network gets worse and worse.
	worsening := generated(t, stream)
	for i := range worsening {
		worsening[i].Arrival = worsening[i].Arrival.Add(time.Duration(worsening[i].value) * time.Duration(i) * 5 * time.Microsecond)
	}
	assert.Equal(t, 1, recommended(worsening))

	stream.Troubles = []generate.Trouble{generate.Stall(0, 5*time.Minute, 2*time.Minute)}
	stalled := generated(t, stream)
	for i := range stalled {
		stalled[i].Source = stalled[i].key
	}
	assert.Equal(t, 2, recommended(stalled))
}

func TestTheWaitIsHowFarTheWatermarkTrailsTheClock(t *testing.T) {
	fixed := tuneUnguarded(t, []event{at(10, 11), at(8, 12), at(13, 16)}, windows(t, "1m"), 1).Candidates[0]
	fixed.Recommended = false
	assert.Equal(t, simulator.Candidate{Strategy: watermark.Bounded(2 * time.Second), Wait: 4 * time.Second, LongestWait: 5 * time.Second}, fixed)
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
