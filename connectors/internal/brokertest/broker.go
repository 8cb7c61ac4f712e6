// Package brokertest holds the tests and benchmarks that every connector runs.
package brokertest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

// patience bounds every wait. It is reached only if something is broken.
const patience = 3 * time.Minute

// Broker is a fresh input and a fresh group on a running broker.
type Broker interface {
	// Publish returns when the messages are stored, each in its key's partition.
	Publish(tb testing.TB, messages []connectors.Message)
	// Input and Output read what is stored and committed, by partition.
	Input(tb testing.TB) [][]partition.Message
	Output(tb testing.TB) []Outputs
	// Run is a worker. Address tells a worker in another process how to be one.
	Run(ctx context.Context, job *connectors.Job) error
	Address() string
	// Open claims a partition, whoever owns it.
	Open(tb testing.TB, partition int) (runner.Lease, []byte)
	// StateBytes is how much the broker keeps of checkpoints, once it has cleaned up.
	StateBytes(tb testing.TB) int
	// OwnMessages is how many the log of a repartition holds.
	OwnMessages(tb testing.TB) int
	// PublishWithHeader is Publish for one message.
	PublishWithHeader(tb testing.TB, m connectors.Message, name, value string)
	// DeleteBefore does what retention would to an input with one partition.
	DeleteBefore(tb testing.TB, position int64)
	// Recreate deletes the input, and makes it again.
	Recreate(tb testing.TB)
	// KeyIn returns a key whose messages go to that partition.
	KeyIn(tb testing.TB, partition int) []byte
	// Thin sets the input to keep only the last message of each key.
	Thin(tb testing.TB)
	// LoseState deletes the group's checkpoints.
	LoseState(tb testing.TB)
}

// NewBroker makes a [Broker].
type NewBroker func(tb testing.TB, partitions int) Broker

// Outputs are a partition's committed messages, in order.
type Outputs struct {
	Results []string
	Dead    []DeadLetter
}

// DeadLetter is a dead letter's value and headers.
type DeadLetter struct{ Value, Outcome, Position, Reason string }

// AddDead adds a dead letter, whose headers header looks up.
func (o *Outputs) AddDead(value []byte, header func(name string) string) {
	o.Dead = append(o.Dead, DeadLetter{string(value), header(partition.OutcomeHeader), header(partition.PositionHeader), header(partition.ReasonHeader)})
}

// Await calls done until it returns true.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	for !done() {
		if !runner.Pause(ctx, 20*time.Millisecond) {
			require.FailNow(tb, "gave up waiting until "+what)
		}
	}
}

// Retry calls try until it succeeds, as it may not during an election.
func Retry(tb testing.TB, what string, try func(context.Context) error) {
	tb.Helper()
	last := ""
	Await(tb, what, func() bool {
		ctx, cancel := context.WithTimeout(tb.Context(), 10*time.Second)
		defer cancel()
		err := try(ctx)
		if err != nil && err.Error() != last {
			last = err.Error()
			tb.Logf("not yet: %s: %s", what, last)
		}
		return err == nil
	})
}

// Start runs a worker in this process. stop ends it, and so does the test's end.
func Start(tb testing.TB, b Broker, job *connectors.Job) (stop func()) {
	ctx, cancel := context.WithCancel(tb.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := b.Run(ctx, job); err != nil {
			tb.Errorf("the worker failed: %v", err)
		}
	}()
	stop = func() { cancel(); <-done }
	tb.Cleanup(stop)
	return stop
}

// Failure runs a worker that is expected to end by itself, and gives its error.
func Failure(tb testing.TB, b Broker, job *connectors.Job) <-chan error {
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	ended, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		ended <- b.Run(ctx, job)
	}()
	tb.Cleanup(func() { cancel(); <-done })
	return ended
}
