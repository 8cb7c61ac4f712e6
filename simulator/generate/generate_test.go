package generate_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/generate"
)

func Example() {
	stream, err := generate.Stream(generate.Config{
		Events:   1000,
		Delays:   generate.Exponential(200 * time.Millisecond),
		Troubles: []generate.Trouble{generate.Offline(3, 2*time.Second, 5*time.Second)},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	for event := range stream {
		if event.Arrival.Sub(event.Time) > 4*time.Second {
			fmt.Println(event.Key, "is back")
			break
		}
	}
	// Output: device-3 is back
}

func collect(t *testing.T, cfg generate.Config) []generate.Event {
	t.Helper()
	stream, err := generate.Stream(cfg)
	require.NoError(t, err)
	events := slices.Collect(stream)
	require.True(t, slices.IsSortedFunc(events, func(a, b generate.Event) int { return cmp.Compare(a.Arrival, b.Arrival) }))
	require.True(t, slices.Equal(events, slices.Collect(stream)), "a second pass differs")
	return events
}

func share(events []generate.Event, is func(generate.Event) bool) float64 {
	n := 0
	for _, e := range events {
		if is(e) {
			n++
		}
	}
	return float64(n) / float64(len(events))
}

func since(t eventtime.Time) time.Duration { return t.Sub(0) }

func TestDefaults(t *testing.T) {
	events := collect(t, generate.Config{})
	require.Len(t, events, 10_000)
	assert.InEpsilon(t, 100, since(events[9999].Time).Seconds(), 0.05)
	assert.InEpsilon(t, 0.1, share(events, func(e generate.Event) bool { return e.Key == "device-9" }), 0.1)
	assert.Zero(t, share(events, func(e generate.Event) bool { return e.Arrival != e.Time }))
	assert.NotEqual(t, events[:5], collect(t, generate.Config{Seed: 1})[:5])
}

func TestDelaysHaveTheirTails(t *testing.T) {
	for name, c := range map[string]struct {
		delay generate.Delays
		over  time.Duration
		share float64
	}{
		"uniform":     {generate.Uniform(time.Second), 750 * time.Millisecond, 0.25},
		"exponential": {generate.Exponential(time.Second), 2 * time.Second, math.Exp(-2)},
		"log-normal":  {generate.LogNormal(time.Second, 1), 2718 * time.Millisecond, 0.1587},
		"Pareto":      {generate.Pareto(time.Second, 1.5), 4 * time.Second, 0.125},
	} {
		events := collect(t, generate.Config{Delays: c.delay})
		assert.InEpsilon(t, c.share, share(events, func(e generate.Event) bool { return e.Arrival.Sub(e.Time) > c.over }), 0.1, name)
	}
}

func TestBurstsAndSkew(t *testing.T) {
	events := collect(t, generate.Config{Keys: 3, Skew: 1, Bursts: generate.Bursts{Every: time.Second, Length: 100 * time.Millisecond, Factor: 9}})
	assert.InEpsilon(t, 0.5, share(events, func(e generate.Event) bool { return since(e.Time)%time.Second < 100*time.Millisecond }), 0.05)
	assert.InEpsilon(t, 6.0/11, share(events, func(e generate.Event) bool { return e.Key == "device-0" }), 0.05)
}

func TestSessionsKeepTheRateAndThePause(t *testing.T) {
	events := collect(t, generate.Config{Keys: 2, Sessions: generate.Sessions{Length: 2 * time.Second, Pause: 3 * time.Second}})
	assert.InEpsilon(t, 100, since(events[9999].Time).Seconds(), 0.2)
	last, pauses := map[string]eventtime.Time{}, 0
	for _, e := range events {
		if previous, seen := last[e.Key]; seen && e.Time.Sub(previous) > time.Second {
			pauses++
			assert.GreaterOrEqual(t, e.Time.Sub(previous), 3*time.Second)
		}
		last[e.Key] = e.Time
	}
	assert.Greater(t, pauses, 20)
}

func TestAHugeRateGetsThroughAPause(t *testing.T) {
	for _, cfg := range []generate.Config{
		{Rate: 1e9},
		{Rate: 1e30},
		{Rate: 1e9, Bursts: generate.Bursts{Every: time.Minute, Length: 5 * time.Second, Factor: 10}},
	} {
		cfg.Seed, cfg.Events, cfg.Keys, cfg.Sessions = 2, 100, 1, generate.Sessions{Length: 30 * time.Second, Pause: 2 * time.Minute}
		slow := cfg
		slow.Rate = 1000
		sessionStart := since(collect(t, slow)[0].Time)
		require.Greater(t, sessionStart, 10*time.Second, "the stream must start in a pause")
		assert.InDelta(t, sessionStart.Seconds(), since(collect(t, cfg)[0].Time).Seconds(), 0.01)
	}
}

func TestTroublesStrikeOnlyTheirEvents(t *testing.T) {
	cfg := generate.Config{Partitions: 2, Delays: generate.Uniform(time.Second)}
	calm := map[int64]generate.Event{}
	for _, e := range collect(t, cfg) {
		calm[e.ID] = e
	}
	heldUp := func(was, is generate.Event) bool {
		return since(was.Arrival) >= 10*time.Second && since(is.Arrival) >= 30*time.Second && since(is.Arrival) < 32*time.Second
	}
	for name, c := range map[string]struct {
		trouble generate.Trouble
		struck  float64
		right   func(was, is generate.Event) bool
	}{
		"offline": {generate.Offline(3, 10*time.Second, 20*time.Second), 200, func(was, is generate.Event) bool { return is.Key == "device-3" && heldUp(was, is) }},
		"stall":   {generate.Stall(1, 10*time.Second, 20*time.Second), 1000, func(was, is generate.Event) bool { return is.Partition == 1 && heldUp(was, is) }},
		"skew": {generate.SkewedClock(2, -time.Minute), 1000, func(was, is generate.Event) bool {
			return is.Key == "device-2" && was.Time.Sub(is.Time) == time.Minute
		}},
		"duplicates": {generate.Duplicates(0.1), 1000, func(was, is generate.Event) bool { return is.Time == was.Time && is.Arrival > was.Arrival }},
		"far future": {generate.FarFuture(time.Second, time.Hour), 1, func(was, is generate.Event) bool { return is.Time.Sub(was.Time) == time.Hour }},
	} {
		cfg.Troubles = []generate.Trouble{c.trouble}
		struck := 0
		for _, e := range collect(t, cfg) {
			if e != calm[e.ID] {
				struck++
				require.True(t, c.right(calm[e.ID], e), "%s turned %v into %v", name, calm[e.ID], e)
			}
		}
		assert.InEpsilon(t, c.struck, struck, 0.2, name)
	}
}

func TestBadConfigs(t *testing.T) {
	for cause, cfg := range map[string]generate.Config{
		"negative":       {Events: -1},
		"rate":           {Rate: math.NaN()},
		"30 years":       {Rate: 1e-9},
		"start":          {Start: eventtime.MaxTime},
		"keys":           {Keys: -1},
		"skew":           {Skew: -1},
		"burst":          {Bursts: generate.Bursts{Every: time.Second}},
		"pause":          {Sessions: generate.Sessions{Length: time.Second}},
		"alpha":          {Delays: generate.Pareto(time.Second, 0)},
		"no device 10":   {Troubles: []generate.Trouble{generate.Offline(10, 0, 0)}},
		"no partition 1": {Troubles: []generate.Trouble{generate.Stall(1, 0, 0)}},
		"share":          {Troubles: []generate.Trouble{generate.Duplicates(2)}},
		"zero Trouble":   {Troubles: []generate.Trouble{{}}},
	} {
		_, err := generate.Stream(cfg)
		assert.ErrorIs(t, err, generate.ErrConfig)
		assert.ErrorContains(t, err, cause)
	}
}
