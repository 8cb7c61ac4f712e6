// Package connectors describes a job that reads events from a message broker and publishes results to it. Build a
// job with [NewJob], and run it with natsjs.Run or kafka.Run. Each process that runs it is a worker, and the
// workers of one group share the input's partitions. To scale out, start more workers.
//
// A partition commits its results, its state and its position in the input in one atomic step. So each result is
// published exactly once, even if workers crash. The same commit holds the dead letters: the messages that could
// not be read, the events that missed a window, and the results that could not be published.
//
// By default a job first repartitions the events by key, through the broker. Set Config.Keyed to skip that if the
// producers already keep each key in one partition. See docs/scaling.md.
package connectors

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// A worker stops with one of these errors when it cannot guarantee correct results. Test for them with errors.Is.
// docs/runbook.md says how to recover.
var (
	// ErrInputRewound means that the input was deleted and created again, or has lost its newest messages after
	// the group read them.
	ErrInputRewound = runner.ErrInputRewound
	// ErrInputLost means that the broker has deleted messages before the group read them, or is configured so that
	// it could do so unnoticed, as by compaction. See Config.AcceptLoss.
	ErrInputLost = runner.ErrInputLost
	// ErrStateLost means that the group has run before, but one of its checkpoints is gone.
	ErrStateLost = runner.ErrStateLost
	// ErrSplitKey means that a key's events were found in several partitions. See Config.Keyed.
	ErrSplitKey = partition.ErrSplitKey
)

// Message is an input message or a published result. Key is the record's key on Kafka. NATS messages have no key.
type Message struct {
	Key, Value []byte
}

// Record is an input message with the broker's metadata.
type Record struct {
	Message
	// Time is the record's timestamp on Kafka, and the time at which it was stored on NATS.
	Time eventtime.Time
	// Position is the offset on Kafka, and the stream sequence on NATS.
	Position  int64
	Partition int

	headers []partition.Header
}

// Header returns the value of the record's last header with that name, and whether there is one.
func (r Record) Header(name string) (value string, ok bool) { return partition.Find(r.headers, name) }

// Event is a decoded input message.
type Event[K comparable, V any] struct {
	Key   K
	Time  eventtime.Time
	Value V
	// Source optionally names the producer. Each partition's watermark then follows its slowest source; see
	// watermark.Config. Source is ignored with Watermark.PerKey.
	Source string
	// Zone is the time zone of the event, for Config.Zoned.
	Zone *time.Location
	// Marker says that the message is not aggregated, and instead ends its key's marker windows.
	Marker bool
}

// Config holds a job's settings. Operator.Windows and Watermark.Strategy are required.
type Config struct {
	// Operator holds the window definitions, the lateness and the limits. Each partition has its own operator.
	Operator slicer.Config
	// Watermark says how each input partition's watermark moves. Its Idle counts only the time in which the broker
	// confirms that the partition has nothing to read, so an outage closes no window early.
	Watermark watermark.Config
	// Early, if positive, is the interval at which the values so far of open windows are published.
	Early time.Duration
	// EarlyChanged limits the early results to the windows that have had an event since their last one.
	EarlyChanged bool
	// CorrectEvery, if positive, combines a window's corrections. They are published at most this often, and
	// always before the window expires.
	CorrectEvery time.Duration
	// AlertAfter, if positive, publishes a result of the kind slicer.Silence when a key has sent nothing for this long.
	// Like Idle, it counts only the time in which the partition has no backlog.
	AlertAfter time.Duration
	// Zoned makes the calendar windows that name no zone follow Event.Zone, as tidemark.WithZone does.
	Zoned bool

	// Repartition is the number of partitions, at most 1,000, on which the windows are computed. The workers send
	// each event back through the broker, to the partition for its key. The values must then be plain data, like
	// the keys (see docs/snapshots.md), and Watermark.PerKey is refused. Each input partition still has its own
	// watermark, and the windows follow the slowest one that is not idle.
	//
	// With 0, an existing group keeps its setting, and a new group repartitions an input of several partitions
	// into the same number.
	Repartition int
	// Keyed declares that the producers send all events of a key to one partition. A new group then skips the
	// repartition, which is faster.
	Keyed bool
	// PerPartition computes the windows of each input partition separately, so a key that is in several partitions
	// gets a partial result from each. Without it, a worker that notices such a key's results stops with
	// [ErrSplitKey].
	PerPartition bool
	// AcceptLoss makes a worker continue where it would stop with [ErrInputLost]. It logs and counts the losses
	// that it can detect.
	AcceptLoss bool

	// From is where a new group starts: at each partition's first message whose Record.Time is From or later. The
	// default is the oldest message, and eventtime.MaxTime skips all existing messages. A partition that has a
	// checkpoint ignores From.
	From eventtime.Time
	// Adopt lets a changed job take over the group's state, as tidemark.Pipeline.Adopt does.
	// Without it a worker stops with snapshot.ErrOtherJob.
	Adopt bool

	// CommitEvery is the time between a partition's commits. A result can wait that long to be published, and a
	// repartition adds one more such wait. The default is 1 s.
	CommitEvery time.Duration
	// Logger receives the worker's log. The default is slog.Default().
	Logger *slog.Logger
}

// Job is what the workers of a group compute. Make one with [NewJob] or [Plan.Job].
type Job partition.Job

// NewJob returns a job that decodes each message with decode, aggregates the events with fn, and publishes each
// result as encode writes it. If encode is nil, a result is a JSON object with the fields window, key, start, end
// and kind, and with value, seq or error where they apply.
//
// Partitions call decode and encode concurrently. After a failure, both are called again for whatever was not
// committed. If either returns an error, the message or result becomes a dead letter.
//
// Checkpoints store the keys and fn's accumulators. If a snapshot cannot hold their types, NewJob or the first
// commit fails with snapshot.ErrNoCodec.
func NewJob[K comparable, V, R any](
	fn aggregate.Function[V, R],
	decode func(Message) (Event[K, V], error),
	encode func(slicer.Result[K, R]) (Message, error),
	cfg Config,
) (*Job, error) {
	var ofRecord func(Record) (Event[K, V], error)
	if decode != nil {
		ofRecord = func(r Record) (Event[K, V], error) { return decode(r.Message) }
	}
	plan, err := NewPlan(fn, ofRecord, cfg)
	if err != nil {
		return nil, err
	}
	return plan.Job(encode)
}

// Collector returns the job's Prometheus metrics. These are the series of package metrics for each partition that
// this process owns, and the worker's own, which docs/scaling.md lists.
func (j *Job) Collector() prometheus.Collector { return (*partition.Job)(j).Meters() }
