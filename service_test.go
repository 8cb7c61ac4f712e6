package tidemark_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/watermark"
)

type service = tidemark.Service[reading, string, int64]

// serve returns the results so far too, which may be read whenever the service is idle.
func serve(t *testing.T, p *sums) (*service, *[]string) {
	results := new([]string)
	svc, err := p.Serve(t.Context(), func(r result) error { *results = append(*results, brief(r)); return nil })
	require.NoError(t, err)
	return svc, results
}

func TestAServiceStopsAndGoesOn(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		ctx := t.Context()
		p := newSums(t, tidemark.Config{Watermark: ascending, Lateness: time.Minute, CorrectEvery: time.Hour, Shards: shards})
		svc, results := serve(t, p)
		_, err := p.Serve(ctx, discard)
		assert.ErrorIs(t, err, tidemark.ErrRunning)
		require.NoError(t, svc.Push(ctx, reading{Key: "a", Seconds: 1, Value: 1}, reading{Key: "a", Seconds: 12, Value: 2}, reading{Key: "a", Seconds: 2, Value: 4}))

		value, covered, err := svc.Query(ctx, "a", eventtime.Interval{Start: eventtime.Unix(5), End: eventtime.Unix(15)})
		require.NoError(t, err)
		assert.Equal(t, int64(7), value)
		assert.Equal(t, eventtime.Interval{End: eventtime.Unix(20)}, covered)

		require.NoError(t, svc.Stop(ctx))
		assert.Equal(t, []string{"a 10s on_time 1", "a 10s late 5"}, *results)
		assert.ErrorIs(t, svc.Push(ctx, reading{}), tidemark.ErrStopped)
		assert.ErrorIs(t, svc.Finish(ctx), tidemark.ErrStopped)
		assert.NoError(t, svc.Stop(ctx))
		open, err := svc.Peek(ctx, "a")
		require.NoError(t, err)
		assert.Equal(t, []string{"a 10s on_time 5", "a 20s early 2"}, []string{brief(open[0]), brief(open[1])})

		svc, results = serve(t, p)
		require.NoError(t, svc.Push(ctx, reading{Key: "a", Seconds: 13, Value: 8}))
		require.NoError(t, svc.Finish(ctx))
		assert.Equal(t, []string{"a 20s on_time 10"}, *results)
		assert.ErrorIs(t, svc.Push(ctx, reading{}), tidemark.ErrFinished)
		taken, err := svc.Checkpoint(ctx, io.Discard)
		require.NoError(t, err)
		assert.Equal(t, int64(4), taken)
		_, err = p.Serve(ctx, discard)
		assert.ErrorIs(t, err, tidemark.ErrFinished)
	})
}

func TestManyGoroutinesSeeTheirOwnPushesAndWholeCheckpoints(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		ctx, cfg := t.Context(), tidemark.Config{Shards: shards}
		p := newSums(t, cfg)
		svc, _ := serve(t, p)
		var pushed atomic.Int64
		var clients sync.WaitGroup
		for client := range 6 {
			clients.Go(func() {
				e := reading{Key: fmt.Sprint(client), Value: 1}
				for i := int64(1); svc.Push(ctx, e, e, e) == nil; i++ {
					pushed.Add(3)
					open, err := svc.Peek(ctx, e.Key)
					if !assert.NoError(t, err) || !assert.Equal(t, 3*i, open[0].Value) {
						return
					}
				}
			})
		}
		for pushed.Load() < 1000 && !t.Failed() {
			var saved bytes.Buffer
			before := pushed.Load()
			taken, err := svc.Checkpoint(ctx, &saved)
			require.NoError(t, err)
			restored := newSums(t, cfg)
			require.NoError(t, restored.Restore(&saved))
			require.Equal(t, []int64{taken, taken, 0}, []int64{restored.Taken(), restored.Stats().Total(), taken % 3})
			require.GreaterOrEqual(t, taken, before)
		}
		require.NoError(t, svc.Stop(ctx))
		clients.Wait()
		assert.Equal(t, pushed.Load(), p.Stats().Total())
	})
}

func TestAPushWaitsForASlowSinkAndAFailedOneLosesNothing(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		p, release, broken := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards}), make(chan struct{}), errors.New("the sink is broken")
		svc, err := p.Serve(t.Context(), func(result) error { <-release; return broken })
		require.NoError(t, err)
		impatient, cancel := context.WithTimeout(t.Context(), time.Second) // on the bubble's clock, once all are blocked
		defer cancel()
		accepted := int64(0)
		for ; err == nil; accepted += 2 {
			require.Less(t, accepted, int64(100_000))
			err = svc.Push(impatient, reading{Key: "a", Seconds: accepted, Value: 1}, reading{Key: "b", Seconds: accepted, Value: 1})
		}
		accepted -= 2
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.ErrorIs(t, svc.Wait(impatient), context.DeadlineExceeded)

		var waiting sync.WaitGroup
		gaveUp, giveUp := context.WithCancel(t.Context())
		var untouched bytes.Buffer
		waiting.Go(func() { _, err := svc.Checkpoint(gaveUp, &untouched); assert.ErrorIs(t, err, context.Canceled) })
		waiting.Go(func() { _, err := svc.Peek(t.Context(), "a"); assert.ErrorIs(t, err, broken) })
		waiting.Go(func() { assert.ErrorIs(t, svc.Push(t.Context(), reading{}), broken) })
		synctest.Wait()
		giveUp()
		synctest.Wait()
		close(release)
		waiting.Wait()
		assert.Zero(t, untouched.Len())
		assert.ErrorIs(t, svc.Stop(t.Context()), broken)

		total := int64(0)
		require.NoError(t, p.Run(t.Context(), from(), func(r result) error { total += r.Value; return nil }))
		assert.Equal(t, accepted, total)
	})
}

func TestAServiceEndsWithItsContext(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		ctx, cancel := context.WithCancel(t.Context())
		p := newSums(t, tidemark.Config{Shards: shards})
		svc, err := p.Serve(ctx, discard)
		require.NoError(t, err)
		require.NoError(t, svc.Push(t.Context(), reading{}))
		cancel()
		assert.ErrorIs(t, svc.Wait(t.Context()), context.Canceled)
		assert.ErrorIs(t, svc.Push(t.Context(), reading{}), tidemark.ErrStopped)
		assert.Equal(t, int64(1), p.Taken())
	})
}

func TestAServiceHearsTheClock(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		mock := clock.NewMock()
		svc, results := serve(t, newSums(t, tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Idle: time.Second}, Clock: mock, Shards: shards}))
		require.NoError(t, svc.Push(t.Context(), reading{Key: "a", Seconds: 9, Value: 1}))
		synctest.Wait()
		mock.Add(time.Second)
		synctest.Wait()
		assert.Equal(t, []string{"a 10s on_time 1"}, *results)
		require.NoError(t, svc.Stop(t.Context()))
	})
}

func TestPushesOfAnySizeGiveWhatARunDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings := drawConfig(t), slices.Repeat(drawReadings(t), rapid.SampledFrom([]int{1, 8}).Draw(t, "times"))
		cfg.Shards, cfg.Watermark.MaxAhead = rapid.IntRange(1, 2).Draw(t, "shards"), drawSeconds(t, 1, "ahead")*20
		marked, reported := rapid.Bool().Draw(t, "markers"), rapid.Bool().Draw(t, "OnDropped")
		var want, got trace
		pipeline := func(tr *trace) *sums {
			var options []tidemark.Option[reading]
			if marked {
				options = append(options, tidemark.WithMarkers(hasRole("marker")))
			}
			if reported {
				options = append(options, tidemark.OnDropped(tr.drop))
			}
			return newSums(t, cfg, options...)
		}
		ctx := context.Background()
		require.NoError(t, pipeline(&want).Run(ctx, from(readings...), want.emit))
		svc, err := pipeline(&got).Serve(ctx, got.emit)
		require.NoError(t, err)
		for some := range slices.Chunk(readings, rapid.IntRange(1, 2000).Draw(t, "batch")) {
			require.NoError(t, svc.Push(ctx, some...))
		}
		require.NoError(t, svc.Finish(ctx))
		require.Equal(t, want, got)
	})
}

func TestAPanicInPushTakesNoneOfItsEvents(t *testing.T) {
	b := booby{"accessor"}
	svc, results := serve(t, b.pipeline(t, 1))
	require.NoError(t, svc.Push(t.Context(), reading{Key: "a", Value: 1}))
	assert.PanicsWithValue(t, "boom", func() { _ = svc.Push(t.Context(), reading{Key: "a", Value: 2}, reading{Key: "a", Value: 7}) })
	require.NoError(t, svc.Push(t.Context(), reading{Key: "a", Value: 4}))
	require.NoError(t, svc.Finish(t.Context()))
	assert.Equal(t, []string{"a 10s on_time 5"}, *results)
}

func TestACheckpointCanFollowTheEndOfTheContext(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		ctx, terminate := context.WithCancel(t.Context())
		cfg := tidemark.Config{Watermark: ascending, Shards: shards}
		svc, err := newSums(t, cfg).Serve(ctx, discard)
		require.NoError(t, err)
		require.NoError(t, svc.Push(t.Context(), at("a", 1, 1), at("a", 2, 2), at("a", 11, 4)))
		terminate()
		var saved bytes.Buffer
		taken, err := svc.Checkpoint(t.Context(), &saved)
		require.NoError(t, err)
		assert.Equal(t, int64(3), taken)

		var got trace
		p := got.pipeline(t, cfg)
		require.NoError(t, p.Restore(&saved))
		require.NoError(t, p.Run(t.Context(), from(), got.emit))
		assert.Equal(t, "a 20s on_time 4", brief(got.Results[len(got.Results)-1]))
	})
}
