package simulator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
)

// Each fleet's events take up to 2 s to arrive. The advice must not be misled by its trouble, and a pipeline that follows it must lose nothing.
func TestTroubledFleetsGetAdviceThatFitsTheirDisorder(t *testing.T) {
	const honest = 2 * time.Second
	skew, second := generate.SkewedClock, time.Second
	for name, c := range map[string]struct {
		troubles []generate.Trouble
		backlogs bool
		flags    string
		text     string
	}{
		"calm":                  {flags: `^--delay 2s --lateness 0s$`},
		"a year fast":           {troubles: []generate.Trouble{skew(3, year)}, flags: `^--delay 2s --lateness 0s$`, text: "key device-3 seems to be 365d fast. The advice sets aside its"},
		"a little fast":         {troubles: []generate.Trouble{skew(3, 40*second)}, flags: `^--delay 2s --lateness 0s --max-ahead 20s$`, text: "key device-3 seems to be 40s fast"},
		"one date a bit ahead":  {troubles: []generate.Trouble{generate.FarFuture(time.Minute, 4*time.Minute)}, flags: `--max-ahead 2m$`, text: "It takes --max-ahead 2m"},
		"hours slow":            {troubles: []generate.Trouble{skew(4, -3*time.Hour)}, flags: `^--per-key`, text: "events would be lost to a wrong clock"},
		"a little slow":         {troubles: []generate.Trouble{skew(4, -40*second)}, flags: `^--per-key`, text: "That saves about"},
		"enough fast to follow": {troubles: []generate.Trouble{skew(1, year), skew(2, year), skew(3, year), skew(4, year)}, flags: `^--per-key`},
		"backlogs":              {backlogs: true, flags: `^--per-key`, text: "That saves about"},
		"backlogs and clocks":   {troubles: []generate.Trouble{skew(3, year), skew(14, -time.Hour)}, backlogs: true, flags: `^--per-key`},
	} {
		t.Run(name, func(t *testing.T) {
			events := generated(t, generate.Config{Events: 10_000, Rate: 20, Keys: 20, Start: eventtime.Unix(1e6), Delays: generate.Uniform(honest), Troubles: c.troubles})
			if c.backlogs {
				events = fleet(t, c.troubles...)
			}
			j := windows(t, "10s")
			a := tune(t, events, j, 0.999)
			assert.Regexp(t, c.flags, a.Flags())
			assert.True(t, strings.HasPrefix(a.String(), a.Flags()+"\n"))
			assert.Contains(t, sentences(a.String()), c.text)
			assert.LessOrEqual(t, a.Delay+a.Lateness, 2*honest)
			assert.Less(t, a.Trust.SpanNeeded, time.Minute)

			_, live := runLive(t, events, j, following(config(j, simulator.Settings{}), a))
			assert.Equal(t, slicer.Outcomes{OnTime: int64(len(events)) - a.Late, Late: a.Late}, live.Outcomes)
			assert.LessOrEqual(t, 1000*live.Late, int64(len(events)))
			assert.Zero(t, replaySum(t, events, config(j, a.Safe.Settings)).Dropped, "the safe settings need no other flag")
		})
	}
}

func TestKeysThatComeAndGoShareAWatermark(t *testing.T) {
	events := generated(t, generate.Config{Events: 10_000, Rate: 20, Delays: generate.Uniform(20 * time.Second)})
	for i, e := range events {
		events[i].key = fmt.Sprint(e.key, e.Time/eventtime.Unix(3))
	}
	assert.False(t, tune(t, events, windows(t, "10s"), 0.999).Watermark.PerKey)
}

func TestWithoutAWatermarkForEachKeyTheAdviceSaysWhatItLoses(t *testing.T) {
	j, stream := windows(t, "10s"), generate.Config{Events: 10_000, Rate: 20, Start: eventtime.Unix(1e9), Delays: generate.Uniform(time.Second)}
	cfg := config(j, simulator.Settings{})
	cfg.OneWatermark = true
	check := func(events []event, flags string) {
		a, err := simulator.Tune(t.Context(), record(t, events), cfg, 0.999)
		require.NoError(t, err)
		assert.Equal(t, flags, a.Flags())
		got := replaySum(t, events, following(cfg, a))
		assert.Positive(t, a.Lost)
		assert.Equal(t, got.Dropped+got.Rejected, a.Lost)
		assert.Contains(t, sentences(a.String()), "lost to a wrong clock")
	}
	events := generated(t, stream)
	events[5000].Time = eventtime.Unix(1)
	check(events, "--delay 1s --lateness 0s")

	stream.Troubles = []generate.Trouble{generate.SkewedClock(3, -3*time.Hour)}
	check(generated(t, stream), "--delay 1s --lateness 0s")

	// With no key to tell them apart, three such events in a row prove a jump in time.
	stream.Troubles = []generate.Trouble{generate.SkewedClock(3, year)}
	events = generated(t, stream)
	for i := range events {
		events[i].key = ""
	}
	check(events, "--delay 1s --lateness 0s --max-ahead-of-clock 5m")
}
