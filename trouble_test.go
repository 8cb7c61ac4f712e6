package tidemark_test

import (
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// These are the troubles that real sources cause. .ci/release repeats them under the race detector.

func TestTroubleQuietInput(t *testing.T) {
	cfg := tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Bounded(time.Second), Idle: time.Second}}
	eachLive(t, cfg, func(t *testing.T, l *live) {
		l.send(reading{Key: "a", Seconds: 8, Value: 5})
		l.wait(2900 * time.Millisecond)
		assert.Empty(t, l.ready())
		l.wait(100 * time.Millisecond)
		assert.Equal(t, []string{"a 10s on_time 5"}, l.ready())
	})
}

func TestTroubleSilentPartition(t *testing.T) {
	cfg := tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Sources: []string{"busy", "mute"}, SourceIdle: 2 * time.Second}}
	eachLive(t, cfg, func(t *testing.T, l *live) {
		l.send(reading{Source: "busy", Key: "a", Seconds: 1, Value: 5})
		l.wait(1900 * time.Millisecond)
		l.send(reading{Source: "busy", Key: "a", Seconds: 11})
		assert.Empty(t, l.ready())
		l.wait(100 * time.Millisecond)
		assert.Equal(t, []string{"a 10s on_time 5"}, l.ready())

		l.send(reading{Source: "mute", Key: "a", Seconds: 12, Value: 7}, reading{Source: "busy", Key: "a", Seconds: 25})
		assert.Empty(t, l.ready(), "once it has spoken it is waited for again")
	}, tidemark.WithSource(reading.source))
}

func TestTroubleEventFromNextYear(t *testing.T) {
	const year, night = 365 * 86400, 8 * 3600
	eachLive(t, tidemark.Config{Watermark: ascending}, func(t *testing.T, l *live) {
		for _, seconds := range []int64{year, 1, 2, 3, 4, year + 1, 5, night, night + 1, night + 10} {
			l.send(reading{Key: "a", Seconds: seconds, Value: 1})
		}
		assert.Equal(t, []string{"a 10s on_time 5", "a 8h0m10s on_time 2"}, l.ready())
		assert.Equal(t, slicer.Outcomes{OnTime: 10}, l.Stats().Outcomes)
		assert.Equal(t, int64(2), l.Stats().FarAhead)
	})
}

func TestTroubleBackPressure(t *testing.T) {
	cfg := tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Sources: []string{"x", "y"}, SourceIdle: time.Second, Idle: time.Second}}
	eachLive(t, cfg, func(t *testing.T, l *live) {
		l.send(reading{Source: "x", Key: "a", Seconds: 1, Value: 5}, reading{Source: "y", Key: "a", Seconds: 11, Value: 1})
		l.send(reading{Source: "x", Key: "a", Seconds: 50})
		l.wait(3 * time.Second) // while nobody takes the first result
		assert.Equal(t, []string{"a 10s on_time 5"}, l.ready())
		assert.Equal(t, eventtime.Unix(11), l.Stats().Watermark)

		l.send(reading{Source: "y", Key: "a", Seconds: 12, Value: 2}, reading{Source: "y", Key: "a", Seconds: 20})
		assert.Equal(t, []string{"a 20s on_time 3"}, l.ready())
	}, tidemark.WithSource(reading.source))
}

func TestTroubleTestsNeedSleeps(t *testing.T) {
	cfg := tidemark.Config{Clock: clock.NewMock(), Shards: 3, Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second), Idle: 2 * time.Second}}
	s := simtest.Pipeline(t, newSums(t, cfg))
	s.Send(reading{Key: "a", Seconds: 9, Value: 5}, reading{Key: "b", Seconds: 9, Value: 6})
	s.Wait(5 * time.Second)
	s.Expect()
	s.Wait(time.Second)
	s.Expect("tumbling:10s a [0s, 10s) on_time 5", "tumbling:10s b [0s, 10s) on_time 6")
}
