package tidemark_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"testing/synctest"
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

var ascending = watermark.Config{Strategy: watermark.Ascending()}

// endless yields an event every ten seconds of event time, and counts them.
func endless(yielded *int64) tidemark.Input[reading] {
	return tidemark.FromSeq(func(yield func(reading) bool) {
		for more := true; more; {
			*yielded++
			more = yield(reading{Key: string(rune('a' + *yielded%7)), Seconds: *yielded * 10, Value: *yielded})
		}
	})
}

func eachShardCount(t *testing.T, test func(t *testing.T, shards int)) {
	for _, shards := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) { test(t, shards) })
	}
}

func TestAStoppedRunLosesNothing(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		p := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards})
		var yielded int64
		var got []int64
		for r, err := range p.Results(t.Context(), endless(&yielded)) {
			require.NoError(t, err)
			if got = append(got, r.Value); len(got) == 10_000 {
				break
			}
		}
		full := errors.New("the disk is full")
		assert.ErrorIs(t, p.Run(t.Context(), endless(&yielded), func(result) error { return full }), full)
		assert.Equal(t, yielded, p.Stats().Total())

		for r, err := range p.Results(t.Context(), tidemark.FromSeq(slices.Values([]reading{}))) {
			require.NoError(t, err)
			got = append(got, r.Value)
		}
		require.Len(t, got, int(yielded))
		assert.True(t, slices.IsSorted(got))
		for _, err := range p.Results(t.Context(), endless(&yielded)) {
			assert.ErrorIs(t, err, tidemark.ErrFinished)
		}
	})
}

func TestASlowReaderHoldsUpTheInput(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		ctx, cancel := context.WithCancel(t.Context())
		var yielded int64
		_, wait := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards}).Start(ctx, endless(&yielded))
		synctest.Wait()
		assert.Less(t, yielded, int64(30_000))
		cancel()
		assert.ErrorIs(t, wait(), context.Canceled)
	})
}

func TestAnInputThatEndsWithTheContextIsNotFlushed(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		broken := errors.New("the connection broke")
		ctx, cancel := context.WithCancelCause(t.Context())
		p := newSums(t, tidemark.Config{Shards: shards})
		err := p.Run(ctx, tidemark.FromSeq(func(yield func(reading) bool) {
			yield(reading{Key: "a"})
			cancel(broken)
		}), func(result) error { return errors.New("no window is complete") })
		assert.ErrorIs(t, err, broken)
		assert.Equal(t, eventtime.MinTime, p.Stats().Watermark)
	})
}

// failing yields events, then err, and then an event that nobody asked for.
func failing(err error, events ...reading) tidemark.Input[reading] {
	return tidemark.FromSeq2(func(yield func(reading, error) bool) {
		for _, e := range events {
			yield(e, nil)
		}
		if err != nil {
			yield(reading{}, err)
			yield(reading{Key: "a", Seconds: 100}, nil)
		}
	})
}

func TestAFailedInputIsNotFlushed(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		p := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards})
		var got []string
		collect := func(r result) error {
			got = append(got, brief(r))
			return nil
		}
		broken := errors.New("the connection broke")
		in := failing(broken, reading{Key: "a", Seconds: 1, Value: 1}, reading{Key: "a", Seconds: 11, Value: 2})
		assert.ErrorIs(t, p.Run(t.Context(), in, collect), broken)
		assert.Equal(t, []string{"a 10s on_time 1"}, got)

		require.NoError(t, p.Run(t.Context(), failing(nil, reading{Key: "a", Seconds: 12, Value: 4}), collect))
		assert.Equal(t, []string{"a 10s on_time 1", "a 20s on_time 6"}, got)
	})
}

func TestAFailedCallbackDoesNotHideAFailedInput(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		broken, full := errors.New("the connection broke"), errors.New("the disk is full")
		p := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards})
		err := p.Run(t.Context(), failing(broken, reading{Seconds: 1}, reading{Seconds: 11}), func(result) error { return full })
		assert.ErrorIs(t, err, broken)
		assert.ErrorIs(t, err, full)
	})
}

func TestAPanicInTheCallbackLeavesNoGoroutine(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		p := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards})
		assert.PanicsWithValue(t, "oops", func() { _ = p.Run(t.Context(), endless(new(int64)), func(result) error { panic("oops") }) })
	})
}

func TestControlEvents(t *testing.T) {
	cfg := tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Marker()},
		Watermark: watermark.Config{Strategy: watermark.Ascending(), Sources: []string{"x", "y"}},
	}
	s := simtest.Pipeline(t, newSums(t, cfg, tidemark.WithSource(reading.source),
		tidemark.WithMarkers(hasRole("marker")), tidemark.WithHeartbeats(hasRole("beat")), tidemark.WithLeave(hasRole("leave"))))
	s.Send(reading{Source: "x", Key: "a", Seconds: 1, Value: 5}, reading{Source: "x", Key: "a", Seconds: 4, Value: 100, Role: "marker"})
	s.Send(reading{Source: "x", Key: "a", Seconds: 5, Value: 6}, reading{Source: "x", Key: "a", Seconds: 8, Role: "marker"})
	s.Send(reading{Source: "x", Seconds: 9, Role: "beat"})
	s.Expect()
	s.Send(reading{Source: "y", Key: "a", Seconds: 5, Value: 100, Role: "beat"})
	s.Expect("marker a [1s, 4s) on_time 5")
	s.Send(reading{Source: "y", Role: "leave"})
	s.Expect("marker a [4s, 8s) on_time 6")
	assert.Equal(t, slicer.Outcomes{OnTime: 2}, s.Stats().Outcomes)
}

func TestPunctuationAndFinal(t *testing.T) {
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Final: true, Lateness: 5 * time.Second}, tidemark.WithPunctuation(func(r reading) (carried time.Time) {
		if r.Role == "punctuated" {
			carried = time.Unix(r.Seconds, 0)
		}
		return carried
	})))
	s.Send(reading{Key: "a", Seconds: 99}, reading{Key: "a", Seconds: 1, Value: 5}, reading{Key: "a", Seconds: 12, Role: "punctuated"}, reading{Key: "a", Seconds: 2, Value: 1})
	s.Expect()
	s.Send(reading{Key: "a", Seconds: 15, Role: "punctuated"})
	s.Expect("tumbling:10s a [0s, 10s) on_time 6")
}

func TestATimeOutOfRangeMovesNothing(t *testing.T) {
	for _, shards := range []int{1, 3} {
		s := simtest.Pipeline(t, newSums(t, tidemark.Config{Watermark: ascending, Shards: shards}, tidemark.WithMarkers(hasRole("marker")), tidemark.WithHeartbeats(hasRole("beat"))))
		wild := []reading{{Seconds: math.MaxInt64}, {Seconds: math.MaxInt64, Role: "marker"}, {Seconds: math.MaxInt64, Role: "beat"}}
		s.Send(wild...)
		assert.Equal(t, wild, s.Dropped())
		assert.Equal(t, slicer.Stats{Outcomes: slicer.Outcomes{Rejected: 1}, Watermark: eventtime.MinTime}, s.Stats())
	}
}

func TestAFullPipelineRecovers(t *testing.T) {
	s := simtest.Pipeline(t, newSums(t, tidemark.Config{Watermark: ascending, Limits: slicer.Limits{Keys: 1}}))
	s.Send(reading{Key: "a", Seconds: 1}, reading{Key: "b", Seconds: 10}, reading{Key: "c", Seconds: 11})
	assert.Equal(t, []reading{{Key: "b", Seconds: 10}}, s.Dropped())
}

func TestBadSettings(t *testing.T) {
	windows := []windowtypes.Definition{windowtypes.Tumbling(time.Second)}
	for _, cfg := range []tidemark.Config{
		{}, {Shards: 2}, {Windows: windows, Shards: -1}, {Windows: windows, Shards: 257}, {Windows: windows, Early: -1},
		{Windows: windows, CorrectEvery: -1}, {Windows: windows, CorrectEvery: 1, Final: true}, {Windows: windows, EarlyChanged: true},
		{Windows: windows, Early: 1, Final: true}, {Windows: windows, Watermark: watermark.Config{Sources: []string{"x"}}},
		{Windows: windows, Watermark: watermark.Config{Idle: -1}},
	} {
		p, err := tidemark.New(reading.time, reading.key, reading.value, aggregate.Sum[int64](), cfg)
		assert.ErrorIs(t, err, slicer.ErrConfig, "%+v", cfg)
		assert.Nil(t, p)
	}
	_, err := tidemark.New(reading.time, reading.key, nil, aggregate.Sum[int64](), tidemark.Config{Windows: windows})
	assert.ErrorIs(t, err, slicer.ErrConfig)
	assert.ErrorIs(t, newSums(t, tidemark.Config{}).Run(t.Context(), tidemark.FromChan[reading](nil), func(result) error { return nil }), slicer.ErrConfig)
}

func TestAFailedCallbackEndsTheRunThoughTheInputIsQuiet(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		in, full := make(chan reading, 2), errors.New("the disk is full")
		in <- reading{Seconds: 1}
		in <- reading{Seconds: 10}
		p := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards})
		assert.ErrorIs(t, p.Run(t.Context(), tidemark.FromChan(in), func(result) error { return full }), full)
	})
}

func TestUnusableKeysAreRejected(t *testing.T) {
	for _, shards := range []int{1, 3} {
		p, err := tidemark.New(func(any) eventtime.Time { return 0 }, func(e any) any { return e }, func(any) int { return 1 }, aggregate.Sum[int](),
			tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Second)}, Shards: shards},
			tidemark.OnDropped(func(_ any, _ slicer.Outcome, err error) { assert.ErrorIs(t, err, slicer.ErrKey) }))
		require.NoError(t, err)
		s := simtest.Pipeline(t, p)
		s.Send([]int{1}, math.NaN(), "a")
		assert.Equal(t, slicer.Outcomes{OnTime: 1, Rejected: 2}, s.Stats().Outcomes)
	}
}

func TestAnEventThatALimitRejectsEndsTheEmptyWindowsAlikeWithShards(t *testing.T) {
	var rows [2][]string
	for i, shards := range []int{1, 2} {
		s := script(t, tidemark.Config{EmptyWindows: 9, Silent: time.Minute, Shards: shards, Limits: slicer.Limits{Slices: 1}})
		s.Send(at("a", 1, 1), at("a", 45, 1))
		s.Flush()
		require.Equal(t, int64(1), s.Stats().Rejected)
		rows[i] = briefly(s.Results())
	}
	assert.Equal(t, rows[0], rows[1])
}
