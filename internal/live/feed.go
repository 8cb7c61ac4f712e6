package live

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// engine is a job's flow and stages, without the type of its values.
type engine[E any, K comparable, R any] struct {
	input  input[E]
	output changelog.Source[K, R]
	reads  Reads[K, R]
	adopt  func(from codec.Layers, shards int) (indexes []int, err error)
	asker  asker[E, R] // nil after a stage
	rows   stage.Rows
}

// Reads is what can be asked of a job's windows. The methods are as in flow.Flow.
type Reads[K comparable, R any] interface {
	Since(index int) eventtime.Time
	Peek(*K) ([]slicer.Result[K, R], error)
	Query(K, eventtime.Interval) (R, eventtime.Interval, error)
}

// asker puts questions about the last event of one of its input's queues, as flow.Flow does.
type asker[E, R any] interface {
	CheckQuestion(length time.Duration) error
	askIn(q queue[E], length time.Duration, answer func(R, error))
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

	// layout describes the keys and values in a log, or says why they cannot be logged.
	layout() (string, error)
	// logTo has the input of queues, of Do and of Tick written to a journal from now on, unless that is nil.
	logTo(*journal)
	// replay takes the next entry of a log, whose rows have a layout. It returns the number of its events, and whether it ends the input.
	replay(d *codec.Decoder, layout string) (events int, ends bool)
}

// queue holds pushed events until the pipeline takes them.
type queue[E any] interface {
	// Append leaves the queue as it was if it fails or panics. With a journal it returns a channel that is closed once the events are safe.
	Append(events []E) (receipt <-chan struct{}, err error)
	Len() int
	// Step gives the events to the flow, and empties the queue.
	Step()
}

// feeder reads the user's events into the batches of a flow. Each is its own tag.
type feeder[E any, K comparable, V, R any] struct {
	*flow.Flow[K, V, R, E]
	job      Job[E]
	read     Read[E, K, V]
	journal  *journal // nil unless the input is being logged
	replayed *flow.RowCodec[K, V, E]
}

// Read appends events to a batch, all columns but the tags.
type Read[E any, K comparable, V any] func(b *flow.Batch[K, V, E], events []E)

// newFeeder takes a configuration that has only the Function, or NewOperator.
func newFeeder[E any, K comparable, V, R any](job Job[E], read Read[E, K, V], cfg flow.Config[K, V, R, E], rows stage.Rows, tell reporter[E]) (engine[E, K, R], error) {
	cfg.Operator, cfg.Streams, cfg.Pacing, cfg.Shards = job.Operator, job.Streams, job.Pacing, job.Shards
	cfg.Zoned, cfg.AnswersOnly, cfg.Missed, cfg.KeepsTags = job.Zoned, job.AnswersOnly, tell.missed, job.reports()
	if job.Duplicated != nil {
		cfg.Repeated = tell.repeated
	}
	f, err := flow.New(cfg)
	in := &feeder[E, K, V, R]{Flow: f, job: job, read: read}
	return engine[E, K, R]{in, f, f, f.Adopt, in, rows}, err
}

func (f *feeder[E, K, V, R]) askIn(q queue[E], length time.Duration, answer func(R, error)) {
	f.Ask(q.(*batchQueue[E, K, V, R]).batch, length, answer)
}

func (f *feeder[E, K, V, R]) Add(events []E) {
	b := f.NewBatch()
	f.extend(b, events)
	f.stamp(b)
	f.Step(b)
}

func (f *feeder[E, K, V, R]) extend(b *flow.Batch[K, V, E], events []E) {
	if f.read(b, events); f.job.reports() {
		b.Tags = append(b.Tags, events...)
	}
}

func (f *feeder[E, K, V, R]) stamp(b *flow.Batch[K, V, E]) {
	if f.NeedsArrivals() {
		b.Now = eventtime.FromTime(f.job.clock().Now())
	}
}
