package tidemark_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// The tests of package flow compare these features with a model, and each key with itself alone.

var perKey = watermark.Config{Strategy: watermark.Ascending(), PerKey: true}

func of(key string, seconds ...int64) (readings []reading) {
	for _, second := range seconds {
		readings = append(readings, reading{Key: key, Seconds: second, Value: 1})
	}
	return readings
}

func TestAQuietKeyIsShownEarlyAndItsBacklogIsOnTime(t *testing.T) {
	cfg := tidemark.Config{Watermark: perKey}
	cfg.Watermark.Idle = time.Minute
	s := script(t, cfg)
	s.Send(of("quiet", 1, 2)...)
	for second := range int64(3) {
		s.Send(of("busy", 1000+second)...)
		s.Wait(30 * time.Second)
	}
	s.Expect("tumbling:10s quiet [0s, 10s) early 2")
	s.Send(of("quiet", 3, 12)...)
	s.Expect("tumbling:10s quiet [0s, 10s) on_time 3")
	assert.Empty(t, s.Dropped())
}

func TestAKeyWhoseClockWasSetBackRecoversByEviction(t *testing.T) {
	s := script(t, tidemark.Config{Watermark: perKey, EvictAfter: time.Minute})
	s.Send(of("a", 500, 501, 502)...)
	s.Wait(40 * time.Second)
	s.Send(of("a", 1)...)
	assert.Len(t, s.Dropped(), 1)
	s.Wait(21 * time.Second)
	s.Expect("tumbling:10s a [8m20s, 8m30s) on_time 3")
	assert.Zero(t, s.Stats().Keys)
	s.Send(of("a", 2, 3, 12)...)
	s.Expect("tumbling:10s a [0s, 10s) on_time 2")
}

func TestAnExpiredWindowOfAKeyNeverComesBack(t *testing.T) {
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Watermark: perKey}, tidemark.WithHeartbeats(hasRole("heartbeat"))))
	s.Send(append(of("a", 1, 2), reading{Key: "a", Seconds: 50, Role: "heartbeat"}, reading{Key: "b", Seconds: 500, Role: "heartbeat"})...)
	s.Expect("tumbling:10s a [0s, 10s) on_time 2")
	assert.Zero(t, s.Stats().Slices)
	s.Checkpoint()
	s.Restart()
	s.Send(of("a", 3, 55)...)
	assert.Equal(t, of("a", 3), s.Dropped())
}

func TestASilenceIsReportedOnceAndAcrossARestart(t *testing.T) {
	for _, marks := range []watermark.Config{ascending, perKey} {
		s := script(t, tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}, Watermark: marks, AlertAfter: time.Minute})
		s.Send(append(of("a", 7200), of("b", 7200, 7201)...)...)
		s.Wait(40 * time.Second)
		s.Send(of("b", 0)...) // it is dropped, but it is no silence
		s.Checkpoint()
		s.Restart()
		s.Wait(20 * time.Second)
		assert.Equal(t, []result{{Key: "a", Index: slicer.NoWindow, End: eventtime.Unix(60), Kind: slicer.Silence}}, s.Results())
		s.Checkpoint()
		s.Restart()
		s.Wait(time.Hour)
		s.Expect("b silence")
		s.Send(of("a", 7202)...)
		s.Wait(time.Minute)
		s.Expect("a silence")
	}
}

func TestPeekAndQueryGoByTheKeysOwnTime(t *testing.T) {
	svc, err := newSums(t, tidemark.Config{Watermark: perKey, Lateness: 10 * time.Second}).Serve(t.Context(), func(result) error { return nil })
	require.NoError(t, err)
	require.NoError(t, svc.Push(t.Context(), append(of("a", 1, 11, 12, 21), of("b", 1, 2, 3)...)...))
	for key, want := range map[string][]string{"a": {"a 20s on_time 2", "a 30s early 1"}, "b": {"b 10s early 3"}} {
		open, err := svc.Peek(t.Context(), key)
		require.NoError(t, err)
		var got []string
		for _, r := range open {
			got = append(got, brief(r))
		}
		assert.Equal(t, want, got)
	}
	sum, covered, err := svc.Query(t.Context(), "a", eventtime.Interval{End: eventtime.Unix(20)})
	require.NoError(t, err)
	assert.Equal(t, int64(2), sum)
	assert.Equal(t, eventtime.Unix(10), covered.Start)
	require.NoError(t, svc.Stop(t.Context()))
}

func TestRestoreTellsASharedWatermarkFromOneForEachKey(t *testing.T) {
	var saved bytes.Buffer
	require.NoError(t, newSums(t, tidemark.Config{Watermark: perKey}).Snapshot(&saved))
	assert.ErrorIs(t, newSums(t, tidemark.Config{Watermark: ascending}).Restore(&saved), snapshot.ErrOtherJob)
}

func TestWhatNeedsACommonTimeOrZoneIsRefusedWithItsReason(t *testing.T) {
	refusal := func(cfg tidemark.Config, options ...tidemark.Option[reading]) error {
		if cfg.Windows == nil {
			cfg.Windows = someWindows[:1]
		}
		_, err := tidemark.New(reading.time, reading.key, reading.value, aggregate.Sum[int64](), cfg, options...)
		return err
	}
	own, alerting := newSums(t, tidemark.Config{Watermark: perKey}), newSums(t, tidemark.Config{AlertAfter: time.Minute})
	byValue := func(a, b result) int { return int(a.Value - b.Value) }
	_, top := tidemark.Top(own, 1, byValue)
	_, alertingTop := tidemark.Top(alerting, 1, byValue)
	_, rollup := tidemark.Rollup(own, strings.ToLower, aggregate.Sum[int64](), someWindows[1])
	side := tidemark.NewSide(reading.time, reading.key, reading.value, aggregate.Sum[int64](), perKey)
	_, join := tidemark.Join(side, side, tidemark.InnerJoin, tidemark.Config{Windows: someWindows[:1]})
	for want, err := range map[string]error{
		"a top combines the keys": top, "a roll-up combines the keys": rollup, "would lose the alerts": alertingTop, "a join cannot have PerKey": join,
		"sources cannot be named":   refusal(tidemark.Config{Watermark: perKey}, tidemark.WithSource(reading.source)),
		"the same for all keys":     refusal(tidemark.Config{Watermark: watermark.Config{Strategy: watermark.ClockLag(0), PerKey: true}}),
		"comes only once":           refusal(tidemark.Config{Watermark: watermark.Config{PerKey: true, Idle: time.Minute}, Final: true}),
		"reported is negative":      refusal(tidemark.Config{AlertAfter: -1}),
		"names no zone follows it":  refusal(tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Calendar(windowtypes.Day, time.UTC)}}, zoneBySource),
		"no event to name its zone": refusal(tidemark.Config{Windows: ownDays, EmptyWindows: 1}, zoneBySource),
	} {
		assert.ErrorIs(t, err, slicer.ErrConfig, want)
		assert.ErrorContains(t, err, want)
	}
}
