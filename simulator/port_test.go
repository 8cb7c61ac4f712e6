package simulator_test

import (
	"context"
	"slices"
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
)

func port(t require.TestingT, system string, events []event, definitions job, target float64) *simulator.Port {
	p, err := simulator.PortTo(context.Background(), system, record(t, events), tune(t, events, definitions, target))
	require.NoError(t, err)
	return p
}

// For fixed windows each system's rule is tidemark's, on the right part of the stream and in whole milliseconds.
func TestPortsOfFixedWindowsEqualTheNaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		system := rapid.SampledFrom([]string{"flink", "kafka-streams", "spark"}).Draw(t, "system")
		events, definitions := byArrival(drawEvents(t)), windows(t, rapid.SampledFrom([]string{"10ms", "sliding:17ms/7ms"}).Draw(t, "window"))
		partitions := map[string][]event{}
		for i, e := range events {
			if system != "flink" {
				events[i].Source = e.key
			}
			partition := ""
			if e.Time = eventtime.FromTime(e.Time.Time().Truncate(ms)); system == "kafka-streams" {
				partition = e.key
			}
			partitions[partition] = append(partitions[partition], e)
		}
		p := port(t, system, events, definitions, 0.6)
		for _, setup := range []simulator.Setup{p.Target, p.All} {
			var dropped, partly int64
			for _, partition := range partitions {
				run := runNaively(partition, definitions, setup.Settings)
				dropped, partly = dropped+run.Dropped, partly+run.PartlyDropped
			}
			require.Equal(t, []int64{dropped, partly}, []int64{setup.Windows[0].Dropped, setup.Windows[0].PartlyDropped})
			require.LessOrEqual(t, dropped+partly, int64(len(events))*4/10)
		}
		require.Zero(t, p.All.Windows[0].Dropped+p.All.Windows[0].PartlyDropped)
	})
}

func TestEachSystemHasItsOwnWatermark(t *testing.T) {
	// Partition b runs 20 s behind a, and has 2 s of disorder itself. Its events take up to 25 s to arrive.
	events := []event{at(100, 101), at(80, 102), at(102, 103), at(78, 103), at(84, 105)}
	for i, source := range []string{"a", "b", "a", "b", "b"} {
		events[i].Source = source
	}
	for system, want := range map[string]time.Duration{"flink": 25 * time.Second, "kafka-streams": 2 * time.Second, "spark": 25 * time.Second, "beam": 25 * time.Second} {
		assert.Equal(t, simulator.Settings{Delay: want}, port(t, system, events, windows(t, "10s"), 1).All.Settings, system)
	}
	// With b first, Flink waits for it. Beam's policy follows the clock, which is later still.
	events[1].Arrival, events[3].Arrival = eventtime.Unix(100), eventtime.Unix(108)
	for system, want := range map[string]time.Duration{"flink": 6 * time.Second, "kafka-streams": 6 * time.Second, "spark": 25 * time.Second, "beam": 30 * time.Second} {
		assert.Equal(t, simulator.Settings{Delay: want}, port(t, system, events, windows(t, "10s"), 1).All.Settings, system)
	}
}

func TestPortsSpellTheWindows(t *testing.T) {
	events, definitions := []event{at(100, 100), at(94, 100), at(60, 100)}, windows(t, "tumbling:1h+15m", "sliding:1m/500ms", "session:30m", "count:5")
	for system, want := range map[string][]string{
		"flink": {
			"WatermarkStrategy.<Event>forBoundedOutOfOrderness(Duration.ofSeconds(6)) .withTimestampAssigner((event, recordTime) -> event.timeMillis())",
			".window(TumblingEventTimeWindows.of(Duration.ofHours(1), Duration.ofMinutes(15))) .allowedLateness(Duration.ofSeconds(35))",
			"SlidingEventTimeWindows.of(Duration.ofMinutes(1), Duration.ofMillis(500))", "withGap(Duration.ofMinutes(30))", "count:5 misses at most 1 event",
		},
		"kafka-streams": {
			"no built-in window like tumbling:1h+15m", "use a grace period of 41s", ".withTimestampExtractor(",
			"TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofSeconds(41)) .advanceBy(Duration.ofMillis(500))",
			"SessionWindows.ofInactivityGapAndGrace(Duration.ofMinutes(30), Duration.ofSeconds(6))",
		},
		"spark": {`.withWatermark("eventTime", "41 seconds")`, `"1 hour", "1 hour", "15 minutes")`, `session_window(col("eventTime"), "30 minutes")`, "were not run"},
		"beam": {
			"timeMillis()), Duration.standardSeconds(6), previous", "FixedWindows.of(Duration.standardHours(1)).withOffset(Duration.standardMinutes(15))",
			".every(Duration.millis(500))", ".withAllowedLateness(Duration.standardSeconds(35))", "were not run",
		},
	} {
		text := sentences(port(t, system, events, definitions, 0.6).String())
		for _, part := range append(want, "no built-in window like count:5") {
			assert.Contains(t, text, part, system)
		}
	}
}

func TestPortFaults(t *testing.T) {
	events := []event{at(7e9, 0), at(-5e9, 0), at(0, 0)}
	rec, advice := record(t, events), tuneUnguarded(t, events, windows(t, "1s"), 1)
	for _, c := range []struct {
		system string
		advice *simulator.Advice[string]
		want   error
	}{{"storm", advice, slicer.ErrConfig}, {"flink", nil, simulator.ErrNoEvents}, {"flink", advice, slicer.ErrTimeRange}} {
		_, err := simulator.PortTo(t.Context(), c.system, rec, c.advice)
		assert.ErrorIs(t, err, c.want)
	}
	assert.NotContains(t, advice.String(), " -2")
	assert.False(t, slices.ContainsFunc(advice.Candidates, func(c simulator.Candidate) bool { return c.Wait < 0 || c.Lateness < 0 }))
}

func TestAPortSaysWhatAWrongClockWouldDo(t *testing.T) {
	stream := generate.Config{Events: 5000, Rate: 20, Start: eventtime.Unix(1e9), Delays: generate.Uniform(time.Second)}
	stream.Troubles = []generate.Trouble{generate.SkewedClock(3, year), generate.SkewedClock(4, -3*time.Hour)}
	for system, believes := range map[string]bool{"flink": true, "kafka-streams": true, "spark": true, "beam": false} {
		p := port(t, system, generated(t, stream), windows(t, "10s"), 0.99)
		text := sentences(p.String())
		assert.LessOrEqual(t, p.All.Delay+p.All.Lateness, 2*time.Second, system)
		assert.Regexp(t, `device-3 seems to be 365d fast.*would drop up to \d+ of them as late`, text)
		assert.Equal(t, believes, strings.Contains(text, "could move its watermark up to 365d ahead"), text)
	}
	events := generated(t, stream)
	for i := range events {
		events[i].Source = events[i].key
	}
	assert.Contains(t, sentences(port(t, "flink", events, windows(t, "10s"), 0.99).String()), "a slow clock holds back every result")
	assert.Contains(t, sentences(port(t, "kafka-streams", events, windows(t, "10s"), 0.99).String()), "that harms no other")
}
