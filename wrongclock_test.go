package tidemark_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

var bySource = tidemark.WithSource(reading.source)

func sent(source string, seconds int64) reading {
	return reading{Key: source, Source: source, Seconds: seconds, Value: 1}
}

func TestAnEventADayLosesNothingAndSoonKeepsItsPace(t *testing.T) {
	const day = 24 * hour
	s := script(t, tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(24 * time.Hour)}, Watermark: ascending})
	var rowsSoFar []int
	total := 0
	for n := range int64(7) {
		s.Send(at("a", n*day, 1))
		total += len(s.Results())
		rowsSoFar = append(rowsSoFar, total)
	}
	assert.Equal(t, []int{0, 0, 0, 3, 4, 5, 6}, rowsSoFar)
	assert.Equal(t, slicer.Outcomes{OnTime: 7}, s.Stats().Outcomes)
	assert.Zero(t, s.Stats().FarAhead)
}

func TestAnOutageOfAllSourcesDoesNotJumpToTheWrongOne(t *testing.T) {
	marks := watermark.Config{Strategy: watermark.Bounded(5 * time.Second), SourceIdle: time.Minute}
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Watermark: marks}, bySource))
	for _, from := range []int64{0, 300} {
		for second := from; second < from+60; second++ {
			s.Send(sent("a", second), sent("wrong", year+second), sent("b", second))
			s.Wait(time.Second)
		}
		s.Wait(4 * time.Minute)
	}
	assert.Equal(t, slicer.Outcomes{OnTime: 360}, s.Stats().Outcomes)
	assert.Equal(t, eventtime.Unix(354), s.Stats().Watermark)
}

func TestATimeFarAheadIsNobodysNewest(t *testing.T) {
	cfg := tidemark.Config{Watermark: ascending, EmptyWindows: 100, Silent: 30 * time.Second}
	for cfg.Shards = 1; cfg.Shards <= 2; cfg.Shards++ {
		s := script(t, cfg)
		s.Send(at("a", 1, 1), at("b", 2, 1), at("a", year, 1), at("b", 15, 1))
		s.Checkpoint()
		more := cfg
		more.Windows = someWindows[:2]
		assert.Equal(t, eventtime.Unix(20), s.Adopt(newSums(t, more))[0], "an added definition starts after the others")
		s.Flush()
		assert.Equal(t, []string{"a 10s on_time 1", "b 10s on_time 1", "a 20s on_time 0", "b 20s on_time 1", "a 8760h0m10s on_time 1"}, briefly(s.Results()))
	}
}

func TestAWildTimeIsNoReasonToReadTheWholeOtherSide(t *testing.T) {
	for _, position := range []int{0, 1000} {
		var readings []reading
		var remarks []remark
		for i := range int64(40_000) {
			readings, remarks = append(readings, at(fmt.Sprint(i%3), i, 1)), append(remarks, remark{fmt.Sprint(i % 3), i, "x"})
		}
		readings[position].Seconds = year
		p, peak := joinOf(t, readingsSide(ascending), remarksSide(ascending), tidemark.OuterJoin, tidemark.Config{}), 0
		require.NoError(t, p.Run(t.Context(), tidemark.FromBoth(from(readings...), tidemark.FromSeq(slices.Values(remarks))), func(joinedRow) error {
			peak = max(peak, p.Stats().Slices)
			return nil
		}))
		assert.Less(t, peak, 1000)
		assert.Equal(t, slicer.Outcomes{OnTime: 80_000}, p.Stats().Outcomes)
	}
}

func TestASnapshotDoesNotDependOnTheFieldsOfAnEventFarAhead(t *testing.T) {
	type loose struct {
		reading
		Extra any
	}
	cfg := tidemark.Config{Windows: someWindows[1:2], Watermark: watermark.Config{Strategy: watermark.Ascending(), MaxAhead: time.Minute}}
	before, err := tidemark.New(loose.time, loose.key, loose.value, aggregate.Sum[int64](), cfg, tidemark.OnDropped(func(loose, slicer.Outcome, error) {}))
	require.NoError(t, err)
	svc, err := before.Serve(t.Context(), discard)
	require.NoError(t, err)
	require.NoError(t, svc.Push(t.Context(), loose{at("a", 1, 1), "x"}, loose{at("a", 900, 2), 1.5}))
	require.NoError(t, svc.Stop(t.Context()))
	var saved bytes.Buffer
	require.NoError(t, before.Snapshot(&saved))

	var got trace
	after := got.pipeline(t, cfg)
	require.NoError(t, after.Restore(&saved))
	require.NoError(t, after.Run(t.Context(), from(), got.emit))
	assert.Equal(t, []string{"a 10s on_time 1", "a 15m10s on_time 2"}, briefly(got.Results))
}

func TestAdoptingSourcesAfterTwoEventsAwaitsNoNamelessOne(t *testing.T) {
	cfg := tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), MaxAhead: time.Hour}}
	s := script(t, cfg)
	s.Send(sent("a", 1), sent("a", 2))
	s.Checkpoint()
	s.Adopt(newSums(t, cfg, bySource))
	s.Send(sent("a", 11), sent("a", 12))
	s.Expect("tumbling:10s a [0s, 10s) on_time 2")
}

func TestASecondSourcesOnlyEventIsTakenHoweverItIsBatched(t *testing.T) {
	readings := []reading{sent("a", 100), sent("a", 101), sent("a", 102), sent("b", 110), sent("a", 103), sent("a", 104)}
	for size := 1; size <= len(readings); size++ {
		marks := watermark.Config{Strategy: watermark.Bounded(30 * time.Second), MaxAhead: 20 * time.Second}
		s := simtest.Pipeline(t, newSums(t, tidemark.Config{Watermark: marks}, bySource))
		for batch := range slices.Chunk(readings, size) {
			s.Send(batch...)
		}
		s.Flush()
		s.Expect("tumbling:10s a [1m40s, 1m50s) on_time 5", "tumbling:10s b [1m50s, 2m) on_time 1")
	}
}

func TestAdoptAndRestoreCountTheSameSparseEvents(t *testing.T) {
	cfg := tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), MaxAhead: 10 * time.Second}}
	for _, adopt := range []bool{false, true} {
		s := script(t, cfg)
		for _, seconds := range []int64{1, 2, 3, 100, 200, 300} {
			s.Send(at("a", seconds, 1))
		}
		if s.Checkpoint(); adopt {
			s.Adopt(newSums(t, cfg))
		} else {
			s.Restart()
		}
		s.Flush()
		assert.Equal(t, []string{"a 10s on_time 3", "a 1m50s on_time 1", "a 3m30s on_time 1", "a 5m10s on_time 1"}, briefly(s.Results()))
	}
}
