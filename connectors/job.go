// Package connectors describes a job that runs on a message broker. Packages
// natsjs and kafka run it; start more processes to scale out.
//
// A job first regroups the events by key, unless Config.Keyed says that the producers
// have done so. A partition's results, state and input position are committed
// together: whatever happens to the workers, each result is published exactly once.
//
// A message that cannot be read, an event that a window missed and a result
// that cannot be published become dead letters, in the same commit.
// See docs/scaling.md.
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

// These stop a worker. Test for them with errors.Is.
var (
	// ErrInputRewound means that the input was deleted and made again, or has lost messages at its end that were read.
	ErrInputRewound = runner.ErrInputRewound
	// ErrInputLost means that the broker has deleted messages before they were read,
	// or is set to do so unnoticed, as by compaction. See Config.AcceptLoss.
	ErrInputLost = runner.ErrInputLost
	// ErrStateLost means that the group has worked before, and a checkpoint of that work is gone.
	ErrStateLost = runner.ErrStateLost
	// ErrSplitKey means that a key's events were found in several partitions. See Config.Keyed.
	ErrSplitKey = partition.ErrSplitKey
)

// Message is a message of the input, or a result. Key is the record's key on
// Kafka; NATS has none.
type Message struct {
	Key, Value []byte
}

// Record is a message of the input, with what the broker knows of it.
type Record struct {
	Message
	// Time is the record's timestamp on Kafka, and the time at which it was stored on NATS.
	Time eventtime.Time
	// Position is the offset on Kafka, and the stream sequence on NATS.
	Position  int64
	Partition int

	headers []partition.Header
}

// Header returns the value of the last header of that name.
func (r Record) Header(name string) (value string, ok bool) { return partition.Find(r.headers, name) }

// Event is what a message of the input says.
type Event[K comparable, V any] struct {
	Key   K
	Time  eventtime.Time
	Value V
	// Source names the producer, for a watermark that waits for the slowest
	// one in each partition. See watermark.Config. It counts for nothing with PerKey.
	Source string
	// Zone is the time zone of the event, for Config.Zoned.
	Zone *time.Location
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
	// AlertAfter, if positive, publishes a result of the kind slicer.Silence when a key has sent nothing for this long.
	// Like Idle, it counts only the time in which the partition has no backlog.
	AlertAfter time.Duration
	// Zoned makes the calendar windows that name no zone follow Event.Zone, as tidemark.WithZone does.
	Zoned bool

	// Repartition is the number of partitions, at most 1,000, into which the events are first regrouped by key,
	// through the broker. The values must then be plain data, as the keys must, and Watermark.PerKey is refused.
	// Watermark still applies to each partition of the input, and the windows follow the least that is not idle.
	//
	// By default a group goes on as it began, and a new one regroups an input of several partitions into as many.
	Repartition int
	// Keyed states that the producers keep all events of a key in one partition, so that a new group needs no repartition.
	Keyed bool
	// PerPartition accepts that partitions which share a key each publish their own results
	// for it. Without it, a worker that finds this out stops with [ErrSplitKey].
	PerPartition bool
	// AcceptLoss has a worker warn, count the loss and go on, where it would stop with [ErrInputLost].
	AcceptLoss bool

	// From is where a new group starts: at each partition's first message whose Record.Time is at least this.
	// The default is the oldest message, and eventtime.MaxTime skips all that are there. It is ignored once a partition has a checkpoint.
	From eventtime.Time
	// Adopt lets a changed job take over the group's state, as tidemark.Pipeline.Adopt does.
	// Without it a worker stops with snapshot.ErrOtherJob.
	Adopt bool

	// CommitEvery is the time between a partition's commits, and so how long a
	// result may wait in each step. The default is 1 s.
	CommitEvery time.Duration
	// Logger is slog.Default() if nil.
	Logger *slog.Logger
}

// Job is what the workers of a group compute. Make one with [NewJob] or [Plan.Job].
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

// Collector returns the job's Prometheus metrics: those of package metrics for
// each partition that this process owns, and those of docs/scaling.md.
func (j *Job) Collector() prometheus.Collector { return (*partition.Job)(j).Meters() }
