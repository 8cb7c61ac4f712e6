package tidemark_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func trailing(length time.Duration) tidemark.Config {
	return tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Trailing(length)}, Watermark: watermark.Config{Strategy: watermark.Bounded(time.Second)}}
}

func TestEachAnswerIsThatOfTheKeysEventsSoFar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, readings, fn := drawConfig(t), drawReadings(t), rapid.SampledFrom(slices.Concat(commutative, orderly)).Draw(t, "function")
		longest := drawSeconds(t, 200, "length") + time.Second
		cfg.Windows = append(cfg.Windows[:rapid.IntRange(0, 1).Draw(t, "others")], windowtypes.Trailing(longest), windowtypes.Trailing(time.Second))
		cfg.EmptyWindows, cfg.Shards, cfg.AnswersOnly = 0, rapid.IntRange(1, 2).Draw(t, "shards"), rapid.Bool().Draw(t, "answers only")
		cfg.Watermark.MaxAhead, cfg.Watermark.PerKey = eventtime.Forever, rapid.Bool().Draw(t, "per key")
		if cfg.Watermark.PerKey {
			cfg.EvictAfter = 0
		}
		start := func() *simtest.PipelineScript[reading, string, int64] {
			return simtest.Pipeline(t, must(tidemark.New(reading.time, reading.key, reading.value, fn.real, cfg)))
		}
		s, unasked, taken := start(), start(), []reading(nil)
		for i, r := range readings {
			before := unasked.Stats()
			unasked.Send(r)
			after := unasked.Stats()
			if after.Dropped+after.PartlyDropped > before.Dropped+before.PartlyDropped {
				s.Send(r)
				continue
			}
			if taken = append(taken, r); i%5 == 4 || i < len(readings)/4 {
				s.Send(r)
				continue
			}
			if i%40 == 0 {
				s.Checkpoint()
				s.Restart()
			}
			length := longest / time.Duration(1+i%3)
			slices.SortStableFunc(taken, func(a, b reading) int { return int(a.Seconds - b.Seconds) })
			var values []int64
			for _, other := range taken {
				if other.Key == r.Key && other.Seconds <= r.Seconds && other.time() > r.time().Add(-length) {
					values = append(values, other.Value)
				}
			}
			require.Equal(t, fn.naive(values), s.SendAndQuery(r, length))
		}
		s.Flush()
		unasked.Flush()
		rows := s.Results()
		require.Equal(t, unasked.Results(), rows, "questions change no result")
		require.Equal(t, unasked.Stats(), s.Stats())
		require.NotEqual(t, cfg.AnswersOnly, slices.ContainsFunc(rows, func(r result) bool { return r.Index == len(cfg.Windows)-1 }))
	})
}

func TestConcurrentCallersEachSeeTheirOwnEventAndNoLaterOne(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		const callers, calls = 16, 300
		cfg := trailing(time.Minute)
		cfg.Shards = shards
		svc, _ := serve(t, newSums(t, cfg))
		var running sync.WaitGroup
		answers := make([][]int64, callers)
		for caller := range callers {
			running.Go(func() {
				for i := range calls {
					assert.NoError(t, svc.Push(t.Context(), at(fmt.Sprint(i), 1, 1)))
					total, err := svc.PushAndQuery(t.Context(), at("hot", 1, 1), time.Minute)
					assert.NoError(t, err)
					answers[caller] = append(answers[caller], total)
				}
			})
		}
		running.Wait()
		for i, total := range slices.Sorted(slices.Values(slices.Concat(answers...))) {
			require.EqualValues(t, i+1, total)
		}
		require.NoError(t, svc.Stop(t.Context()))
	})
}

func TestAQuestionWithoutAnAnswerSaysWhyAndWhetherItsEventWasPushed(t *testing.T) {
	cfg := trailing(10 * time.Second)
	cfg.Watermark.MaxAheadOfClock, cfg.Limits.Keys = time.Hour, 1
	p := newSums(t, cfg, tidemark.WithHeartbeats(hasRole("heartbeat")), tidemark.OnDropped(func(reading, slicer.Outcome, error) {}))
	svc, _ := serve(t, p)
	ask := func(r reading, length time.Duration) error { return fails(svc.PushAndQuery(t.Context(), r, length)) }
	require.NoError(t, svc.Push(t.Context(), at("a", 100, 1), at("a", 101, 1), at("a", 102, 1)))
	for cause, r := range map[error]reading{
		slicer.ErrNotRetained: at("a", 100, 1), slicer.ErrLimit: at("b", 102, 1), watermark.ErrAhead: at("a", 7e9, 1),
		tidemark.ErrNoAnswer: {Key: "a", Seconds: 102, Role: "heartbeat"},
	} {
		err := ask(r, time.Second)
		assert.ErrorIs(t, err, tidemark.ErrNoAnswer)
		assert.ErrorIs(t, err, cause)
	}
	assert.ErrorContains(t, ask(at("a", 102, 1), 11*time.Second), "needs a trailing window that is at least as long")
	assert.ErrorIs(t, ask(at("a", 102, 1), 0), slicer.ErrConfig)
	require.NoError(t, svc.Stop(t.Context()))
	err := ask(at("a", 102, 1), time.Second)
	assert.ErrorIs(t, err, tidemark.ErrStopped)
	assert.NotErrorIs(t, err, tidemark.ErrNoAnswer)
	assert.EqualValues(t, 7, p.Taken())

	svc, _ = serve(t, rollupOf(t, p, aggregate.Sum[int64](), tenSeconds))
	assert.ErrorContains(t, ask(at("a", 1, 1), time.Second), "later stage")
	require.NoError(t, svc.Stop(t.Context()))
	assert.ErrorContains(t, fails(tidemark.New(reading.time, reading.key, reading.value, aggregate.Sum[int64](), tidemark.Config{Windows: someWindows, AnswersOnly: true})), "needs a trailing window")
}

func TestACallerDoesNotWaitForASlowSinkBeyondItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unblock := make(chan struct{})
		svc := must(newSums(t, trailing(time.Minute)).Serve(t.Context(), func(result) error { <-unblock; return nil }))
		require.NoError(t, svc.Push(t.Context(), at("a", 1, 1), at("a", 2, 1), at("a", 9, 1)))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := svc.PushAndQuery(ctx, at("a", 9, 10), time.Minute)
		assert.ErrorIs(t, err, tidemark.ErrNoAnswer)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		close(unblock)
		assert.EqualValues(t, 113, must(svc.PushAndQuery(t.Context(), at("a", 9, 100), time.Minute)))
		require.NoError(t, svc.Stop(t.Context()))
	})
}

func TestQueryAndPeekSeeHeldEvents(t *testing.T) {
	svc, _ := serve(t, newSums(t, trailing(10*time.Second)))
	require.NoError(t, svc.Push(t.Context(), at("a", 5, 1), at("a", 20, 2), at("a", 25, 4), at("a", 26, 8)))
	total, covered, err := svc.Query(t.Context(), "a", eventtime.Interval{End: eventtime.Unix(60)})
	require.NoError(t, err)
	assert.EqualValues(t, 14, total)
	assert.Equal(t, eventtime.Interval{Start: eventtime.Unix(15) + 1, End: eventtime.Unix(60)}, covered)
	_, _, err = svc.Query(t.Context(), "a", eventtime.Interval{End: eventtime.Unix(10)})
	assert.ErrorIs(t, err, slicer.ErrNotRetained)
	open := must(svc.Peek(t.Context(), "a"))
	require.Len(t, open, 2)
	assert.Equal(t, []string{"a 25s early 6", "a 26s early 14"}, []string{brief(open[0]), brief(open[1])})
	require.NoError(t, svc.Stop(t.Context()))
}

func TestAnAddedWindowAndAWrongClockLeaveAKeyItsAnswers(t *testing.T) {
	cfg := trailing(time.Minute)
	s := simtest.Pipeline(t, newSums(t, cfg))
	s.Send(at("a", 1, 1), at("b", 2, 1), at("a", 3, 2), at("a", 3e7, 100))
	s.Checkpoint()
	cfg.Windows = append(cfg.Windows, windowtypes.Tumbling(time.Hour), windowtypes.Trailing(time.Hour))
	s.Adopt(newSums(t, cfg))
	assert.EqualValues(t, 7, s.SendAndQuery(at("a", 4, 4), time.Minute))
}

func TestAnswersOnlyNeedsNoCodec(t *testing.T) {
	cfg := trailing(time.Minute)
	cfg.AnswersOnly = true
	count := aggregate.Map(aggregate.Collect[*int64](), func(all []*int64) int64 { return int64(len(all)) })
	p := must(tidemark.New(reading.time, reading.key, func(r reading) *int64 { return &r.Value }, count, cfg))
	s := simtest.Pipeline(t, p)
	s.Send(at("a", 1, 1))
	assert.EqualValues(t, 2, s.SendAndQuery(at("a", 2, 1), time.Minute))
	assert.ErrorContains(t, fails(tidemark.Rollup(p, initial, aggregate.Sum[int64](), tenSeconds)), "AnswersOnly")
}

func TestAQuestionCannotReachPastTheEvictionOfAQuietKey(t *testing.T) {
	cfg := trailing(time.Hour)
	cfg.Watermark.PerKey, cfg.EvictAfter = true, time.Minute
	svc, _ := serve(t, newSums(t, cfg))
	assert.ErrorContains(t, fails(svc.PushAndQuery(t.Context(), at("a", 1, 1), time.Hour)), "EvictAfter")
	require.NoError(t, svc.Stop(t.Context()))
}
