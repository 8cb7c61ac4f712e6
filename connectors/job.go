// Package connectors describes a job that runs on a message broker. Packages
// natsjs and kafka run it; start more processes to scale out.
//
// Events are partitioned by key, and each partition has its own operator and
// watermark, so results do not depend on the number of workers. A partition's
// results, state and input position are committed together: whatever happens to
// the workers, each result is published exactly once.
//
// A message that cannot be read, an event that a window missed and a result
// that cannot be published become dead letters, in the same commit.
// See docs/scaling.md.
package connectors

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// ErrInputRewound stops a worker whose checkpoint lies beyond the end of its
// input, as it does after the input was deleted and made again.
var ErrInputRewound = runner.ErrInputRewound

// Message is a message of the input, or a result. Key is the record's key on
// Kafka; NATS has none.
type Message struct {
	Key, Value []byte
}

// Event is what a message of the input says.
type Event[K comparable, V any] struct {
	Key   K
	Time  eventtime.Time
	Value V
	// Source names the producer, for a watermark that waits for the slowest
	// one in each partition. See watermark.Config.
	Source string
	// Marker makes this no event, but the end of its key's marker windows.
	Marker bool
}

// Config holds a job's settings. It needs Operator.Windows and Watermark.Strategy.
type Config struct {
	// Operator is the configuration of each partition's operator.
	Operator slicer.Config
	// Watermark moves each partition's watermark. Its Idle counts only the time
	// in which the broker confirms that the partition has nothing to read.
	Watermark watermark.Config
	// Early, if positive, is how often incomplete windows are published.
	Early time.Duration
	// EarlyChanged leaves out those that have had no event since the last.
	EarlyChanged bool
	// CorrectEvery, if positive, gathers corrections: a window's come as one, at
	// most this often, and always before it expires.
	CorrectEvery time.Duration

	// CommitEvery is the time between a partition's commits, and so how long a
	// result may wait. Each commit writes the partition's whole state. The
	// default is 1 s.
	CommitEvery time.Duration
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// Job is what the workers of a group compute. Make one with [NewJob].
type Job partition.Job

// NewJob returns the job that applies fn to the events that decode finds, and
// publishes what encode makes of the results. If encode is nil, a result is a
// JSON object with window, key, start, end, kind, and value, seq or error where
// they apply.
//
// Partitions call decode and encode from their own goroutines. After a failure,
// both see again what was not committed. An error from either makes a dead
// letter. The keys and fn's accumulators must fit into a snapshot, or this call
// or the first commit fails with snapshot.ErrNoCodec.
func NewJob[K comparable, V, R any](
	fn aggregate.Function[V, R],
	decode func(Message) (Event[K, V], error),
	encode func(slicer.Result[K, R]) (Message, error),
	cfg Config,
) (*Job, error) {
	if decode == nil {
		return nil, fmt.Errorf("%w: the decode function is nil", slicer.ErrConfig)
	}
	if encode == nil {
		encode = encodeJSON[K, R]
	}
	job, err := partition.NewJob(partition.Spec[K, V, R]{
		Function: fn, Operator: cfg.Operator, Watermark: cfg.Watermark,
		Pacing:      flow.Pacing{Early: cfg.Early, EarlyChanged: cfg.EarlyChanged, CorrectEvery: cfg.CorrectEvery},
		CommitEvery: cfg.CommitEvery, Logger: cfg.Logger,
		NewFormat: func() (partition.Format[K, V, R], error) { return format[K, V, R]{decode, encode}, nil },
	})
	return (*Job)(job), err
}

// Collector returns the job's Prometheus metrics: those of package metrics for
// each partition that this process owns, and those of docs/scaling.md.
func (j *Job) Collector() prometheus.Collector { return (*partition.Job)(j).Meters() }
