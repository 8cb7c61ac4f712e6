package brokertest

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func lostState(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 1), NewLog(t, "worker")
	b.Publish(t, []connectors.Message{Event("a", 1000, 1), Event("a", 3000, 1)})
	Drain(t, b)
	published := b.Output(t)[0].Results
	require.NotEmpty(t, published)

	running := Failure(t, b, MustSum(t, Config(log)))
	Await(t, "the worker runs", func() bool { return log.Count(Taken) > 0 })
	b.LoseState(t)
	b.Publish(t, []connectors.Message{Event("a", 9000, 1)})
	require.ErrorIs(t, <-running, connectors.ErrStateLost)
	for range 2 { // a refusal must leave nothing that looks like a new group
		require.ErrorIs(t, Refusal(t, b), connectors.ErrStateLost)
	}
	require.Equal(t, published, b.Output(t)[0].Results)
}

// allResults returns those of every partition.
func allResults(t *testing.T, b Broker) (results []string) {
	for _, outputs := range b.Output(t) {
		results = append(results, outputs.Results...)
	}
	return results
}

func awaitResults(t *testing.T, b Broker, want ...string) {
	t.Helper()
	Await(t, "the results are committed", func() bool { return len(allResults(t, b)) >= len(want) })
	require.ElementsMatch(t, want, allResults(t, b))
}

// publishIn sends the messages to one partition, whatever their keys.
func publishIn(t *testing.T, b Broker, partition int, messages ...connectors.Message) {
	key := b.KeyIn(t, partition)
	for i := range messages {
		messages[i].Key = key
	}
	for some := range slices.Chunk(messages, 2000) {
		b.Publish(t, some)
	}
}

// unstated has one window, and says nothing of how the input is partitioned.
func unstated(log *Log) connectors.Config {
	cfg := Config(log)
	cfg.Keyed, cfg.Operator.Windows = false, cfg.Operator.Windows[:1]
	return cfg
}

func defaultMode(t *testing.T, newBroker NewBroker) {
	for name, first := range map[string]int{"by default": 0, "as asked": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, log := newBroker(t, 2), NewLog(t, "worker")
			cfg := unstated(log)
			cfg.Repartition = first
			publishIn(t, b, 0, Event("a", 1000, 1), Event("a", 3000, 4))
			publishIn(t, b, 1, Event("a", 1000, 2), Event("a", 3000, 8))
			stop := Start(t, b, MustSum(t, cfg))
			awaitResults(t, b, "a tumbling:2s 0..2000 on_time 3")
			stop()

			cfg.Repartition, cfg.Keyed = 0, first == 0
			Start(t, b, MustSum(t, cfg))
			publishIn(t, b, 0, Event("a", 5000, 0))
			publishIn(t, b, 1, Event("a", 5000, 0))
			awaitResults(t, b, "a tumbling:2s 0..2000 on_time 3", "a tumbling:2s 2000..4000 on_time 12")
		})
	}
}

func keyedMode(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 2), NewLog(t, "worker")
	cfg := unstated(log)
	cfg.Watermark.PerKey = true
	publishIn(t, b, 1, Event("a", 1000, 1), Event("a", 1100, 2))
	err := <-Failure(t, b, MustSum(t, cfg))
	require.ErrorIs(t, err, slicer.ErrConfig)
	require.ErrorContains(t, err, "--keyed")

	Drain(t, b, func(c *connectors.Config) { c.Operator, c.Watermark = cfg.Operator, cfg.Watermark })
	Start(t, b, MustSum(t, cfg))
	publishIn(t, b, 1, Event("a", 3000, 0))
	awaitResults(t, b, "a tumbling:2s 0..2000 on_time 3")
}

func adoption(t *testing.T, newBroker NewBroker) {
	for name, repartition := range map[string]int{"keyed": 0, "repartitioned": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, log := newBroker(t, 1), NewLog(t, "worker")
			cfg := unstated(log)
			cfg.Repartition = repartition
			b.Publish(t, []connectors.Message{Event("a", 1000, 1), Event("a", 3000, 2)})
			stop := Start(t, b, MustSum(t, cfg))
			awaitResults(t, b, "a tumbling:2s 0..2000 on_time 1")
			stop()

			cfg.Watermark.Strategy = watermark.Bounded(time.Second)
			cfg.Operator.Windows = []windowtypes.Definition{windowtypes.Tumbling(4 * time.Second), cfg.Operator.Windows[0]}
			err := <-Failure(t, b, MustSum(t, cfg))
			require.ErrorIs(t, err, snapshot.ErrOtherJob)
			require.ErrorContains(t, err, "--adopt")

			heir := NewLog(t, "heir")
			cfg.Adopt, cfg.Logger = true, heir.Logger()
			stop = Start(t, b, MustSum(t, cfg))
			Await(t, "all partitions are adopted", func() bool { return len(heir.Owned()) == 1+repartition })
			stop()

			cfg.Adopt = false
			Start(t, b, MustSum(t, cfg))
			b.Publish(t, []connectors.Message{Event("a", 4500, 4), Event("a", 9000, 0)})
			awaitResults(t, b, "a tumbling:2s 0..2000 on_time 1", "a tumbling:2s 2000..4000 on_time 2", "a tumbling:2s 4000..6000 on_time 4", "a tumbling:4s 4000..8000 on_time 4")
		})
	}
}

func emptyPartition(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 3), NewLog(t, "worker")
	job := MustSum(t, unstated(log))
	Start(t, b, job)
	publishIn(t, b, 0, Event("a", 1000, 1), Event("a", 3000, 2))
	awaitResults(t, b, "a tumbling:2s 0..2000 on_time 1")

	// Partition 1 now has had messages, so it is waited for.
	publishIn(t, b, 1, Event("a", 3000, 4), Event("a", 3100, 8))
	AwaitEnd(t, b.Input(t), log)
	publishIn(t, b, 0, Event("a", 9000, 0))
	AwaitEnd(t, b.Input(t), log)
	Await(t, "the metric shows the quiet", func() bool { return Metric(t, job, "tidemark_quiet_seconds") >= 2 })
	require.Len(t, allResults(t, b), 1)
	publishIn(t, b, 1, Event("a", 3200, 16), Event("a", 9000, 0))
	awaitResults(t, b, "a tumbling:2s 0..2000 on_time 1", "a tumbling:2s 2000..4000 on_time 30")
}

// In aligned, partition 0 is stuck in a short backlog of early events, and partition 1 has a long one.
func aligned(t *testing.T, newBroker NewBroker) {
	const long = 8000
	b, log := newBroker(t, 2), NewLog(t, "worker")
	publishIn(t, b, 0, Event("a", 0, 1), Event("a", 1, 1))
	var backlog []connectors.Message
	for i := range int64(long) {
		backlog = append(backlog, Event("a", i, 1))
	}
	publishIn(t, b, 1, backlog...)

	stuck, release := context.WithCancel(t.Context())
	var read atomic.Int64
	plan, err := connectors.NewPlan(aggregate.Sum[int64](), func(r connectors.Record) (connectors.Event[string, int64], error) {
		if r.Partition == 0 {
			<-stuck.Done()
		} else {
			read.Add(1)
		}
		return decode(r.Message)
	}, unstated(log))
	require.NoError(t, err)
	job, err := plan.Job(encode)
	require.NoError(t, err)
	(*partition.Job)(job).LimitOutbox(1000)
	Start(t, b, job)
	Await(t, "the partition that is ahead is paused", func() bool { return Metric(t, job, "tidemark_paused") == 1 })
	require.Less(t, read.Load(), int64(long))

	release()
	AwaitEnd(t, b.Input(t), log) // although partition 0 stays far behind
	publishIn(t, b, 0, Event("a", long, 1))
	awaitSums(t, b, strings.Clone, 2*time.Second)
}
