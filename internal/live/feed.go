package live

import (
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// fed is a job's flow, without the type of its values.
type fed[E any, K comparable, R any] interface {
	engine[E]
	Reads[K, R]
}

// Reads is what can be asked of a job's windows.
type Reads[K comparable, R any] interface {
	Since(index int) eventtime.Time
	Peek(K) ([]slicer.Result[K, R], error)
	Query(K, eventtime.Interval) (R, eventtime.Interval, error)
}

// engine is the part of a flow that is the same whatever its last stage gives.
type engine[E any] interface {
	// Add takes events, and emits what is due.
	Add(events []E)
	NewQueue() queue[E]

	Advance(eventtime.Time)
	Correct()
	Flush()
	Poll()
	PollEvery() time.Duration
	RestartRoutines()
	Pause()
	Resume()

	Start()
	Dispatch()
	Drain()
	Halt()
	Behind() bool
	Stop()

	Stats() slicer.Stats
	Held() int
	Offered(flow.Side) int64

	CanSave() bool
	Save(io.Writer, codec.Layer) error
	Load(codec.Layers) error
	Adopt(from codec.Layers, shards int) (indexes []int, err error)
}

// feeder reads the user's events into a flow, of which each is its own tag.
type feeder[E any, K comparable, V, R any] struct {
	*flow.Flow[K, V, R, E]
	job   Job[E]
	key   func(E) K
	value func(E) V

	batch  flow.Batch[K, V, E]
	events []E // of the batch, unless no tag is of use
}

func newFeeder[E any, K comparable, V, R any](
	job Job[E], key func(E) K, value func(E) V, fn aggregate.Function[V, R], out stage.Sink[K, R],
) (fed[E, K, R], error) {
	cfg := flow.Config[K, V, R, E]{
		Function: fn, Operator: job.Operator, Watermark: job.Watermark, Pacing: job.Pacing, Clock: job.Clock, Shards: job.Shards,
		Emit: out.Emit, Advanced: out.Advanced, Reached: out.Reached, Punctuation: job.Punctuation,
	}
	if job.Join != nil {
		cfg.RightWatermark = &job.Join.RightWatermark
	}
	if job.Dropped != nil {
		cfg.Missed = func(e E, _ eventtime.Time, outcome slicer.Outcome, err error) { job.Dropped(e, outcome, err) }
	}
	f := &feeder[E, K, V, R]{job: job, key: key, value: value}
	f.batch.Tag = func(i int) (tag E) {
		if i < len(f.events) {
			tag = f.events[i]
		}
		return tag
	}
	var err error
	f.Flow, err = flow.New(cfg)
	return f, err
}

func (f *feeder[E, K, V, R]) Adopt(from codec.Layers, shards int) (indexes []int, err error) {
	var sourceOf [2]func(E) string
	for side := range sourceOf {
		if f.job.Join == nil || f.job.Join.NamesSources[side] {
			sourceOf[side] = f.job.Source
		}
	}
	return f.Flow.Adopt(from, shards, sourceOf)
}

// cached is a number of events whose columns stay in the first-level cache.
const cached = 512

func (f *feeder[E, K, V, R]) Add(events []E) {
	if !f.job.onlyData() {
		f.offer(events)
		return
	}
	for f.events = range slices.Chunk(events, cached) {
		f.extend(&f.batch, 0, f.events)
		events = events[len(f.events):]
		simd.Claim(events[:min(cached, len(events))])
		f.Step(&f.batch)
	}
}

// extend puts events after the first so many of a batch.
func (f *feeder[E, K, V, R]) extend(b *flow.Batch[K, V, E], kept int, events []E) {
	n := len(events)
	allKeys, allTimes, allValues := slices.Grow(b.Keys[:kept], n), slices.Grow(b.Times[:kept], n), slices.Grow(b.Values[:kept], n)
	keys, times, values := allKeys[kept:][:n], allTimes[kept:][:n], allValues[kept:][:n]
	timeOf, keyOf, valueOf := f.job.Time, f.key, f.value
	for i := range events {
		e := &events[i]
		times[i] = timeOf(*e)
		keys[i] = keyOf(*e)
		values[i] = valueOf(*e)
	}
	b.Keys, b.Times, b.Values = allKeys[:kept+n], allTimes[:kept+n], allValues[:kept+n]
}

// offer takes events that may have a side, a source, or a role other than data.
func (f *feeder[E, K, V, R]) offer(events []E) {
	job := &f.job
	for _, e := range events {
		next := flow.Event[K, V, E]{Tag: e}
		if next.Side, next.Role = job.classify(e); job.Source != nil && next.Role != flow.End {
			next.Source = job.Source(e)
		}
		switch next.Role {
		case flow.Data:
			next.Time, next.Key, next.Value = job.Time(e), f.key(e), f.value(e)
		case flow.Marker:
			next.Time, next.Key = job.Time(e), f.key(e)
		case flow.Heartbeat:
			next.Time = job.Time(e)
		}
		f.Offer(&next)
	}
	f.Play()
}
