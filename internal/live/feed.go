package live

import (
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
)

// engine is a job's flow and stages, without the type of its values.
type engine[E any, K comparable, R any] struct {
	input  input[E]
	output changelog.Source[K, R]
	reads  Reads[K, R]
	adopt  func(from codec.Layers, shards int) (indexes []int, err error)
}

// Reads is what can be asked of a job's windows.
type Reads[K comparable, R any] interface {
	Since(index int) eventtime.Time
	Peek(K) ([]slicer.Result[K, R], error)
	Query(K, eventtime.Interval) (R, eventtime.Interval, error)
}

// input is the side of a flow that is the same whatever its last stage gives.
type input[E any] interface {
	// Add steps through events.
	Add(events []E)
	NewQueue() queue[E]

	Do(flow.Role, eventtime.Time)
	Tick(flow.Tick)
	PollEvery() time.Duration
	Rest()
	Offered(flow.Side) int64
	Doubts(flow.Side, eventtime.Time) bool
}

// queue holds pushed events until the pipeline takes them.
type queue[E any] interface {
	// Append leaves the queue as it was if it panics.
	Append(events []E)
	Len() int
	// Step gives the events to the flow, and empties the queue.
	Step()
}

// feeder reads the user's events into the batches of a flow. Each is its own tag.
type feeder[E any, K comparable, V, R any] struct {
	*flow.Flow[K, V, R, E]
	job  Job[E]
	read Read[E, K, V]
}

// Read appends events to a batch, all columns but the tags.
type Read[E any, K comparable, V any] func(b *flow.Batch[K, V, E], events []E)

func newFeeder[E any, K comparable, V, R any](job Job[E], read Read[E, K, V], fn aggregate.Function[V, R], missed func(flow.Report[E])) (engine[E, K, R], error) {
	f, err := flow.New(flow.Config[K, V, R, E]{
		Function: fn, Operator: job.Operator, Timing: flow.Timing[K, E]{Streams: job.Streams}, Pacing: job.Pacing, Shards: job.Shards, Zoned: job.Zoned,
		Missed: missed, KeepsTags: job.Dropped != nil,
	})
	return engine[E, K, R]{&feeder[E, K, V, R]{f, job, read}, f, f, f.Adopt}, err
}

func (f *feeder[E, K, V, R]) Add(events []E) {
	b := f.NewBatch()
	f.extend(b, events)
	f.step(b)
}

func (f *feeder[E, K, V, R]) extend(b *flow.Batch[K, V, E], events []E) {
	if f.read(b, events); f.job.Dropped != nil {
		b.Tags = append(b.Tags, events...)
	}
}

func (f *feeder[E, K, V, R]) step(b *flow.Batch[K, V, E]) {
	if f.NeedsArrivals() {
		b.Now = eventtime.FromTime(f.job.clock().Now())
	}
	f.Step(b)
}

// batchQueue has whoever pushes call the accessors, which is a third of the work of a simple job.
type batchQueue[E any, K comparable, V, R any] struct {
	feeder *feeder[E, K, V, R]
	batch  *flow.Batch[K, V, E]
	size   int // which a panic leaves below the batch's
}

func (f *feeder[E, K, V, R]) NewQueue() queue[E] {
	return &batchQueue[E, K, V, R]{feeder: f, batch: f.NewBatch()}
}

func (q *batchQueue[E, K, V, R]) Len() int { return q.size }

func (q *batchQueue[E, K, V, R]) Append(events []E) {
	q.batch.Truncate(q.size)
	q.feeder.extend(q.batch, events)
	q.size += len(events)
}

func (q *batchQueue[E, K, V, R]) Step() {
	q.batch.Truncate(q.size)
	q.feeder.step(q.batch)
	q.batch, q.size = q.feeder.NewBatch(), 0
}
