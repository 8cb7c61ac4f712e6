package simtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type reading struct {
	Device string
	Second int64
}

func newFleet(t *testing.T, cfg tidemark.Config) *tidemark.Pipeline[reading, string, int64] {
	cfg.Windows, cfg.Watermark.Strategy, cfg.Watermark.PerKey = []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}, watermark.Ascending(), true
	p, err := tidemark.New(func(r reading) eventtime.Time { return eventtime.Unix(r.Second) }, func(r reading) string { return r.Device },
		func(r reading) reading { return r }, aggregate.Count[reading](), cfg)
	require.NoError(t, err)
	return p
}

func TestAScriptKeepsEachKeysTimeAndSilenceAcrossARestart(t *testing.T) {
	for _, shards := range []int{1, 3} {
		s := simtest.Pipeline(t, newFleet(t, tidemark.Config{Shards: shards, AlertAfter: time.Minute, EvictAfter: time.Hour, Watermark: watermark.Config{Idle: 10 * time.Second}}))
		s.Send(reading{"a", 101}, reading{"a", 111}, reading{"b", 1}, reading{"b", 2})
		s.Expect("tumbling:10s a [1m40s, 1m50s) on_time 1")
		assert.Len(t, s.Peek("b"), 1)
		s.Wait(59 * time.Second)
		s.Expect("tumbling:10s a [1m50s, 2m) early 1", "tumbling:10s b [0s, 10s) early 2")

		s.Checkpoint()
		s.Restart()
		s.Send(reading{"a", 3})
		assert.Equal(t, []reading{{"a", 3}}, s.Dropped())
		s.Wait(time.Second)
		s.Expect("b silence")
		s.Stop()
		s.Wait(time.Hour)
		s.Expect("tumbling:10s a [1m50s, 2m) early 1", "a silence", "tumbling:10s a [1m50s, 2m) on_time 1", "tumbling:10s b [0s, 10s) on_time 2")
		s.Flush()
		s.Expect()
	}
}

func TestAFailureDoesNotNameAWatermarkThatNoKeyHas(t *testing.T) {
	p := newFleet(t, tidemark.Config{})
	assert.Contains(t, failureOf(func(t simtest.T) { simtest.Pipeline(t, p).Expect("a silence") }), "each key has its own watermark")
}

func TestCheckOrdersShrinksToTheEventsOfOneKey(t *testing.T) {
	var readings []reading
	for second := range int64(30) {
		readings = append(readings, reading{"a", second}, reading{"b", 86400 + second})
	}
	check := func(lateness time.Duration) string {
		p := newFleet(t, tidemark.Config{Lateness: lateness, AlertAfter: time.Second, EvictAfter: time.Minute})
		return failureOf(func(t simtest.T) { simtest.CheckOrders(t, p, readings, simtest.OrderConfig{Disorder: 5 * time.Second}) })
	}
	assert.Empty(t, check(5*time.Second))
	assert.Regexp(t, `(?s)2 events show it.*is dropped`, check(0))
}
