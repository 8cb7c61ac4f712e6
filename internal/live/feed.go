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

// engine is a job's flow and stages. Its interfaces hide the value type, which a Pipeline does not
// have as a type parameter.
type engine[E any, K comparable, R any] struct {
	input  input[E]
	output changelog.Source[K, R]
	reads  Reads[K, R]
	adopt  func(from codec.Layers, shards int) (indexes []int, err error)
	asker  asker[E, R] // nil after a stage
	rows   stage.Rows
}

// Reads is the read-only interface to a job's windows. The methods are as in flow.Flow.
type Reads[K comparable, R any] interface {
	Since(index int) eventtime.Time
	Peek(*K) ([]slicer.Result[K, R], error)
	Query(K, eventtime.Interval) (R, eventtime.Interval, error)
}

// asker attaches the query of PushAndQuery to the last event in a queue. See flow.Flow.Ask.
type asker[E, R any] interface {
	CheckQuestion(length time.Duration) error
	askIn(q queue[E], length time.Duration, answer func(R, error))
}

// input is the input side of a flow, which does not depend on the type of the results.
type input[E any] interface {
	// Add gives events to the flow, as one batch.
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
	// logTo starts logging the input from queues, Do and Tick to a journal. Nil stops that.
	logTo(*journal)
	// replay gives the flow the next entry of a log whose rows have the given layout. It returns
	// the number of events in the entry, and whether the entry ends the input.
	replay(d *codec.Decoder, layout string) (events int, ends bool)
}

// queue holds pushed events until the pipeline takes them.
type queue[E any] interface {
	// Append adds all the events, or none if it fails or panics. With a journal, it returns a
	// channel that is closed once they are on disk.
	Append(events []E) (receipt <-chan struct{}, err error)
	Len() int
	// Step gives the events to the flow, and empties the queue.
	Step()
}

// feeder converts the user's events into batches for a flow. A row's tag is the event itself, so
// that OnDropped can get it back.
type feeder[E any, K comparable, V, R any] struct {
	*flow.Flow[K, V, R, E]
	job      Job[E]
	read     Read[E, K, V]
	journal  *journal // nil unless the input is being logged
	replayed *flow.RowCodec[K, V, E]
}

// Read appends events to a batch. It fills every column except the tags.
type Read[E any, K comparable, V any] func(b *flow.Batch[K, V, E], events []E)

// newFeeder builds a job's flow. The caller sets only Function or NewOperator in cfg.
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
