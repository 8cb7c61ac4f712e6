package tidemark_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

func discard(result) error { return nil }

func from(readings ...reading) tidemark.Input[reading] {
	return tidemark.FromSeq(slices.Values(readings))
}

func watchedSum(adding, giving func(int64)) aggregate.Function[int64, int64] {
	return aggregate.Define(aggregate.Spec[int64, int64, int64]{
		Name: "sum", Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
		Add:    func(acc, v int64) int64 { adding(v); return acc + v },
		Merge:  func(into, from int64) int64 { return into + from },
		Result: func(acc int64) int64 { giving(acc); return acc },
	})
}

// booby is a job whose every function panics at the value 7, if it is the chosen place.
type booby struct{ place string }

var boobyPlaces = []string{"emit", "accessor", "Add", "Result", "iterator", "OnDropped", "OnAdvance"}

func (b booby) trap(place string, v int64) int64 {
	if place == b.place && v == 7 {
		panic("boom")
	}
	return v
}

func (b booby) pipeline(t *testing.T, shards int) *sums {
	fn := watchedSum(func(v int64) { b.trap("Add", v) }, func(v int64) { b.trap("Result", v) })
	p, err := tidemark.New(reading.time, reading.key, func(r reading) int64 { return b.trap("accessor", r.Value) }, fn, tidemark.Config{
		Windows: someWindows[1:2], Watermark: ascending, Shards: shards,
		OnAdvance: func(w eventtime.Time) error { b.trap("OnAdvance", int64(w.Sub(0)/(10*time.Second))); return nil },
	}, tidemark.OnDropped(func(r reading, _ slicer.Outcome, _ error) { b.trap("OnDropped", r.Value) }))
	require.NoError(t, err)
	return p
}

func (b booby) readings(yield func(reading) bool) {
	for i := int64(0); i < 100; i++ {
		if !yield(reading{Key: fmt.Sprint(i % 5), Seconds: 10 * i, Value: b.trap("iterator", i)}) || !yield(reading{Seconds: -100, Value: i}) {
			return
		}
	}
}

func (b booby) emit(r result) error { b.trap("emit", r.Value); return nil }

func TestAPanicReachesTheCallerAndIsNamedFromThenOn(t *testing.T) {
	for _, place := range boobyPlaces {
		eachShardCount(t, func(t *testing.T, shards int) {
			b := booby{place}
			p := b.pipeline(t, shards)
			var good bytes.Buffer
			require.NoError(t, p.Snapshot(&good))
			assert.PanicsWithValue(t, "boom", func() { _ = p.Run(t.Context(), tidemark.FromSeq(b.readings), b.emit) }, place)

			_, serveErr := p.Serve(t.Context(), discard)
			for _, err := range []error{p.Run(t.Context(), from(), discard), p.Snapshot(io.Discard), serveErr} {
				assert.ErrorIs(t, err, tidemark.ErrPanicked, place)
				assert.ErrorContains(t, err, "boom")
				assert.ErrorContains(t, err, "booby.trap", "the stack is that of the goroutine where it happened")
			}
			require.NoError(t, p.Restore(&good))
			assert.NoError(t, p.Run(t.Context(), from(reading{}), discard))
		})
	}
}

func TestAPanicWithoutACallerIsAnError(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		b := booby{"Add"}
		results, wait := b.pipeline(t, shards).Start(t.Context(), tidemark.FromSeq(b.readings))
		for r := range results {
			assert.Less(t, r.Value, int64(7))
		}
		assert.ErrorIs(t, wait(), tidemark.ErrPanicked)

		for _, b.place = range []string{"emit", "Add", "Result"} {
			svc, err := b.pipeline(t, shards).Serve(t.Context(), b.emit)
			require.NoError(t, err)
			require.NoError(t, svc.Push(t.Context(), reading{Key: "a", Value: 7}))
			if _, err := svc.Peek(t.Context(), "a"); b.place != "emit" {
				assert.ErrorIs(t, err, tidemark.ErrPanicked)
			}
			assert.ErrorIs(t, svc.Finish(t.Context()), tidemark.ErrPanicked)
			assert.Error(t, svc.Push(t.Context(), reading{}))
		}
	})
}

// flood has 100,000 windows for each event, and so more results than a stopped run keeps.
func flood(shards int) (tidemark.Config, []reading) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Sliding(100_000*time.Second, time.Second)}, Watermark: ascending, Shards: shards}
	cfg.Watermark.MaxAhead = eventtime.Forever
	return cfg, []reading{{Key: "a", Value: 1}, {Key: "b", Value: 2}, {Key: "c", Seconds: 1e6, Value: 3}, {Key: "dropped"}, {Key: "a", Seconds: 1e6, Value: 4}}
}

func TestAStoppedRunKeepsTheWorkAndNotItsResults(t *testing.T) {
	for _, shards := range []int{1, 3} {
		cfg, readings := flood(shards)
		cfg.Windows = []windowtypes.Definition{windowtypes.Sliding(100_000*time.Second, 100*time.Millisecond)}
		var computed atomic.Int64
		p, err := tidemark.New(reading.time, reading.key, reading.value, watchedSum(func(int64) {}, func(int64) { computed.Add(1) }), cfg)
		require.NoError(t, err)
		for _, err := range p.Results(t.Context(), from(readings...)) {
			require.NoError(t, err)
			break
		}
		assert.Less(t, computed.Load(), int64(150_000), "of 4,000,000")

		var saved bytes.Buffer
		require.NoError(t, p.Snapshot(&saved))
		assert.Less(t, computed.Load(), int64(150_000))
		err = p.Adopt(&saved)
		assert.ErrorIs(t, err, snapshot.ErrOtherJob)
		assert.ErrorContains(t, err, "deliver them first")
	}
}

// digest stands for many results and the ends of their advances, in order.
type digest struct {
	rows, advances int
	hash           uint64
	dropped        int
}

func TestAStoppedFloodGoesOnWhole(t *testing.T) {
	type opaque struct { // which a snapshot cannot hold
		reading
		_ func()
	}
	run := func(shards, stopEvery int, storable bool) (got digest) {
		cfg, readings := flood(shards)
		unended := false
		cfg.OnAdvance = func(eventtime.Time) error {
			if unended {
				got.advances, got.hash, unended = got.advances+1, got.hash*31+1, false
			}
			return nil
		}
		var options []tidemark.Option[opaque]
		if !storable {
			options = append(options, tidemark.OnDropped(func(opaque, slicer.Outcome, error) {}))
		}
		var p *tidemark.Pipeline[opaque, string, int64]
		var saved bytes.Buffer
		full := errors.New("enough for now")
		for err := full; err != nil; {
			require.ErrorIs(t, err, full)
			p, err = tidemark.New(opaque.time, opaque.key, opaque.value, aggregate.Sum[int64](), cfg, options...)
			require.NoError(t, err)
			if saved.Len() > 0 {
				require.NoError(t, p.Restore(&saved))
			}
			in, left := make(chan opaque, len(readings)), stopEvery
			for _, r := range readings[p.Taken():] {
				in <- opaque{reading: r}
			}
			close(in)
			err = p.Run(context.Background(), tidemark.FromChan(in), func(r result) error {
				if left--; left < 0 {
					return full
				}
				got.rows, got.hash, unended = got.rows+1, got.hash*31+uint64(r.End)+uint64(r.Value), true
				return nil
			})
			require.NoError(t, p.Snapshot(&saved))
		}
		got.dropped = int(p.Stats().Dropped)
		return got
	}
	want := run(1, 1e9, true)
	require.Equal(t, digest{rows: 400_000, advances: 2, hash: want.hash, dropped: 1}, want)
	for _, shards := range []int{1, 3} {
		assert.Equal(t, want, run(shards, 110_000, true))
		assert.Equal(t, want, run(shards, 110_000, false))
	}
}

func TestTakenSaysWhereAnIteratorGoesOn(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		readings := make([]reading, 30_000)
		for i := range readings {
			readings[i] = reading{Key: "a", Seconds: int64(i), Value: 1}
		}
		p, total, runs := newSums(t, tidemark.Config{Watermark: ascending, Shards: shards}), int64(0), 0
		for ; total < int64(len(readings)); runs++ {
			for r, err := range p.Results(t.Context(), from(readings[p.Taken():]...)) {
				require.NoError(t, err)
				if total += r.Value; total%7000 == 0 {
					break
				}
			}
		}
		assert.Equal(t, 5, runs)
		assert.Equal(t, int64(len(readings)), total)
		assert.Equal(t, total, p.Taken())
	})
}

func TestOnAdvanceFollowsARetractionAndItsReplacementAndIsRepeatedAfterAnError(t *testing.T) {
	eachShardCount(t, func(t *testing.T, shards int) {
		var log []string
		refused, refuse := errors.New("no commit"), true
		p := newSums(t, tidemark.Config{Windows: someWindows[4:5], Watermark: ascending, Lateness: time.Hour, Shards: shards, OnAdvance: func(w eventtime.Time) error {
			if refuse = !refuse; !refuse {
				return refused
			}
			log = append(log, fmt.Sprint("commit ", min(w.Sub(0), time.Hour)))
			return nil
		}})
		in := make(chan reading, 3)
		in <- reading{Key: "a", Value: 1}
		in <- reading{Key: "b", Seconds: 20, Value: 2}
		in <- reading{Key: "a", Seconds: 3, Value: 4}
		close(in)
		for err := refused; err != nil; {
			require.ErrorIs(t, err, refused)
			err = p.Run(t.Context(), tidemark.FromChan(in), func(r result) error { log = append(log, brief(r)); return nil })
		}
		assert.Equal(t, []string{"a 5s on_time 1", "commit 20s", "a 5s retract 0", "a 8s late 5", "commit 20s", "b 25s on_time 2", "commit 1h0m0s"}, log)
	})
}
