package brokertest

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
)

// LostMetric counts the input that was deleted unread.
const LostMetric = "tidemark_lost_messages_total"

// Events returns n messages of one key.
func Events(key string, n int) []connectors.Message {
	return slices.Repeat([]connectors.Message{Event(key, 1000, 1)}, n)
}

// Drain runs a worker until it has committed all of the input.
func Drain(tb testing.TB, b Broker, changes ...func(*connectors.Config)) *connectors.Job {
	log := NewLog(tb, "worker")
	cfg := Config(log)
	for _, change := range changes {
		change(&cfg)
	}
	job := MustSum(tb, cfg)
	defer Start(tb, b, job)()
	AwaitEnd(tb, b.Input(tb), log)
	return job
}

func rewound(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	b.Publish(t, Events("a", 1))
	end := b.Input(t)[0][0].Position + 1
	lease, _ := b.Open(t, 0)
	_, err := lease.Seek(t.Context(), partition.Bookmark{Next: end + 1})
	require.ErrorIs(t, err, connectors.ErrInputRewound)
	_, err = lease.Seek(t.Context(), partition.Bookmark{Next: end})
	require.NoError(t, err)
}

func recreated(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 1), NewLog(t, "worker")
	b.Publish(t, Events("a", 3))
	running := Failure(t, b, MustSum(t, Config(log)))
	AwaitEnd(t, b.Input(t), log)
	b.Recreate(t)
	b.Publish(t, Events("a", 9))
	require.ErrorIs(t, <-running, connectors.ErrInputRewound)

	err := <-Failure(t, b, MustSum(t, Config(log)))
	require.ErrorIs(t, err, connectors.ErrInputRewound)
	require.ErrorContains(t, err, "was deleted and made again")
	require.Equal(t, 1, log.Count(Committed))
}

func lostInput(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	b.Publish(t, Events("a", 3))
	first := b.Input(t)[0][0].Position
	b.DeleteBefore(t, first+1)
	require.Zero(t, Metric(t, Drain(t, b), LostMetric), "a new group starts at the oldest message")

	b.Publish(t, Events("a", 10))
	b.DeleteBefore(t, first+3+7)
	require.ErrorIs(t, Refusal(t, b), connectors.ErrInputLost)
	require.EqualValues(t, 7, Metric(t, Drain(t, b, AcceptLoss), LostMetric))
	b.Publish(t, Events("a", 1))
	require.Zero(t, Metric(t, Drain(t, b), LostMetric), "a loss need be accepted only once")
}

// AcceptLoss is a change for [Drain].
func AcceptLoss(cfg *connectors.Config) { cfg.AcceptLoss = true }

// Refusal returns the error that ends a worker with the usual job.
func Refusal(tb testing.TB, b Broker) error {
	return <-Failure(tb, b, MustSum(tb, Config(NewLog(tb, "refused worker"))))
}

func thinned(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 1), NewLog(t, "worker")
	b.Publish(t, Events("a", 40))
	running := Failure(t, b, MustSum(t, Config(log)))
	AwaitEnd(t, b.Input(t), log)
	b.Thin(t)
	require.ErrorIs(t, <-running, connectors.ErrInputLost)

	err := Refusal(t, b)
	require.ErrorIs(t, err, connectors.ErrInputLost)
	require.ErrorContains(t, err, "keeps only the last")
	b.Publish(t, Events("a", 1))
	Drain(t, b, AcceptLoss)
}

func startAt(t *testing.T, newBroker NewBroker) {
	results := func(t *testing.T, b Broker, from eventtime.Time) []string {
		start := func(cfg *connectors.Config) { cfg.From, cfg.Operator.Windows = from, cfg.Operator.Windows[:1] }
		Drain(t, b, start)
		// These come while the group has no worker, and may be the first that it reads.
		b.Publish(t, []connectors.Message{Event("a", 1200, 4), Event("a", 3000, 0)})
		Drain(t, b, start)
		return b.Output(t)[0].Results
	}
	for name, test := range map[string]struct {
		from func(between eventtime.Time) eventtime.Time
		sum  string
	}{
		"latest":        {func(eventtime.Time) eventtime.Time { return eventtime.MaxTime }, "4"},
		"a time":        {func(between eventtime.Time) eventtime.Time { return between }, "6"},
		"a time before": {func(between eventtime.Time) eventtime.Time { return between.Add(-time.Hour) }, "7"},
		"a time after":  {func(between eventtime.Time) eventtime.Time { return between.Add(time.Hour) }, "4"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBroker(t, 1)
			b.Publish(t, []connectors.Message{Event("a", 1000, 1)})
			between := eventtime.FromTime(eventtime.SystemClock().Now())
			runner.Pause(t.Context(), 5*time.Millisecond) // Kafka's timestamps are in whole milliseconds
			b.Publish(t, []connectors.Message{Event("a", 1100, 2)})
			require.Equal(t, []string{"a tumbling:2s 0..2000 on_time " + test.sum}, results(t, b, test.from(between)))
		})
	}
}

func wholeRecord(t *testing.T, newBroker NewBroker) {
	b, began := newBroker(t, 1), eventtime.FromTime(eventtime.SystemClock().Now())
	b.Publish(t, Events("a", 1))
	b.PublishWithHeader(t, Event("a", 1000, 7), "Trace-Id", "x")
	records := make(chan connectors.Record, 2)
	plan, err := connectors.NewPlan(aggregate.Sum[int64](), func(r connectors.Record) (connectors.Event[string, int64], error) {
		select {
		case records <- r:
		default: // it is read again after a fault
		}
		return decode(r.Message)
	}, Config(NewLog(t, "worker")))
	require.NoError(t, err)
	job, err := plan.Job(nil)
	require.NoError(t, err)
	Start(t, b, job)
	Await(t, "both are read", func() bool { return len(records) == 2 })
	_, ok := (<-records).Header("Trace-Id")
	require.False(t, ok)
	r := <-records
	header, _ := r.Header("Trace-Id")
	require.Equal(t, "x", header)
	require.Equal(t, b.Input(t)[0][1].Position, r.Position)
	require.InDelta(t, 0, r.Time.Sub(began).Hours(), 1)
}

func keyless(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 3), NewLog(t, "worker")
	cfg := Config(log)
	newJob := func() *connectors.Job {
		job, err := connectors.NewJob(aggregate.Sum[int64](), func(m connectors.Message) (connectors.Event[struct{}, int64], error) {
			e, err := decode(m)
			return connectors.Event[struct{}, int64]{Time: e.Time, Value: e.Value}, err
		}, nil, cfg)
		require.NoError(t, err)
		return job
	}
	b.Publish(t, []connectors.Message{Event("a", 1000, 1), Event("a", 9000, 1)})
	stop := Start(t, b, newJob())
	AwaitEnd(t, b.Input(t), log)
	stop()
	for key := range 20 {
		b.Publish(t, Events(strconv.Itoa(key), 1))
	}
	err := <-Failure(t, b, newJob())
	require.ErrorIs(t, err, connectors.ErrSplitKey)
	require.ErrorIs(t, err, slicer.ErrConfig)
	require.ErrorContains(t, err, "without --keyed")

	cfg.PerPartition = true
	Start(t, b, newJob())
	AwaitEnd(t, b.Input(t), log)
}
