package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// counting reads "KEY SECONDS", and numbers the messages that it has read. An
// event's value is its number, so results show whether that state was restored.
type counting struct {
	read     int64
	bySource bool
}

func (c *counting) Decode(_ int, messages []partition.Message, into []partition.Event[string, int64]) (int, error) {
	var e partition.Event[string, int64]
	var seconds int64
	_, err := fmt.Sscan(string(messages[0].Value), &e.Key, &seconds)
	c.read++
	e.Time, e.Value = eventtime.UnixMilli(1000*seconds), c.read
	if c.bySource {
		e.Source = e.Key
	}
	into[0] = e
	return 1, err
}

func encode(r slicer.Result[string, int64]) (key, value []byte, err error) {
	if r.Key == "unwritable" {
		return nil, nil, errors.New("cannot be\r\nwritten")
	}
	const second = eventtime.Time(time.Second)
	return nil, fmt.Appendf(nil, "%s %s %d..%d %s %d", r.Key, r.Window, r.Start/second, r.End/second, r.Kind, r.Value), nil
}

func (c *counting) State() []byte { return strconv.AppendInt(nil, c.read, 10) }

func (c *counting) Restore(state []byte) (err error) {
	c.read, err = strconv.ParseInt(string(state), 10, 64)
	return err
}

type testSpec = partition.Spec[string, int64, int64]

func newTestJob(t require.TestingT, change func(*testSpec)) *partition.Job {
	spec := testSpec{
		Function:   aggregate.Sum[int64](),
		Operator:   slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}},
		Watermark:  watermark.Config{Strategy: watermark.Ascending()},
		NewDecoder: func() (partition.Decoder[string, int64], error) { return new(counting), nil },
		Settings:   partition.Settings{Logger: slog.New(slog.DiscardHandler)},
	}
	change(&spec)
	plan, err := partition.NewPlan(spec)
	require.NoError(t, err)
	job, err := plan.Job(func() partition.Encoder[string, int64] { return encode })
	require.NoError(t, err)
	return job
}

func unchanged(*testSpec) {}

func withEverything(spec *testSpec) {
	spec.Operator.Windows = append(spec.Operator.Windows, windowtypes.Session(3*time.Second))
	spec.Operator.Lateness = 5 * time.Second
	spec.Watermark = watermark.Config{Strategy: watermark.Bounded(2 * time.Second), MaxAhead: time.Minute}
}

type fault int

const (
	none fault = iota
	refused
	landed // a commit returns an error although it was stored
)

var errBroker = errors.New("the broker has a fault")

// fakeBroker is one partition in memory, and its only lease. It is for a
// synctest bubble, in which the waits cost nothing.
type fakeBroker struct {
	input     []string
	batch     int
	hidden    int64 // a backlog that is not delivered
	oldest    int64
	trickle   string // a message that comes at every poll
	down      bool
	faults    []fault // one for each request
	maxOutput int

	next       int64
	checkpoint []byte
	commits    [][]partition.Output
}

func newFakeBroker(input ...string) *fakeBroker {
	return &fakeBroker{input: input, batch: 1000, maxOutput: 1000}
}

func (b *fakeBroker) fault() (f fault) {
	if len(b.faults) > 0 {
		f, b.faults = b.faults[0], b.faults[1:]
	}
	return f
}

func (b *fakeBroker) partition() Claim {
	return Claim{Task: partition.Task{Number: 3, Index: 3}, Source: "test", Open: func(context.Context) (Lease, []byte, error) {
		if b.fault() != none {
			return nil, nil, errBroker
		}
		return b, b.checkpoint, nil
	}}
}

func (b *fakeBroker) Seek(_ context.Context, at partition.Bookmark) (partition.Bookmark, error) {
	b.next = max(at.Next, at.Settled)
	return at, nil
}

func (b *fakeBroker) Poll(ctx context.Context, wait time.Duration) (batch Batch, err error) {
	if Pause(ctx, wait); b.down || b.fault() != none {
		return batch, errBroker
	}
	if b.trickle != "" {
		b.input = append(b.input, b.trickle)
	}
	if b.next < b.oldest {
		batch.Lost, batch.Settled, b.next = b.oldest-b.next, b.oldest, b.oldest
	}
	for ; b.next < int64(len(b.input)) && len(batch.Messages) < b.batch; b.next++ {
		batch.Messages = append(batch.Messages, partition.Message{Value: []byte(b.input[b.next]), Position: b.next})
	}
	batch.Backlog = max(0, int64(len(b.input))-b.next) + b.hidden
	batch.Empty = len(b.input) == 0
	return batch, nil
}

func (b *fakeBroker) Commit(ctx context.Context, c Commit) error {
	f := b.fault()
	if f != refused && ctx.Err() == nil {
		if b.commits = append(b.commits, c.Outputs); !c.Delta {
			b.checkpoint = nil
		}
		b.checkpoint = slices.Concat(b.checkpoint, c.Checkpoint)
	}
	if f != none {
		return errBroker
	}
	return ctx.Err()
}

func (b *fakeBroker) Announce(context.Context, string) error { return nil }

func (b *fakeBroker) Locate(context.Context, eventtime.Time) (int64, error) {
	return int64(len(b.input)), nil
}

func (b *fakeBroker) MaxOutput() int { return b.maxOutput }
func (b *fakeBroker) Close()         {}

// runFor runs job for that long, on the bubble's clock.
func (b *fakeBroker) runFor(t *testing.T, job *partition.Job, d time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	require.NoError(t, Run(ctx, job, b.partition()))
}

func (b *fakeBroker) outputs() (texts []string) {
	for _, output := range slices.Concat(b.commits...) {
		text := string(output.Value)
		if output.Dead() {
			text = output.Headers[0].Value + ": " + text
		}
		texts = append(texts, text)
	}
	return texts
}
