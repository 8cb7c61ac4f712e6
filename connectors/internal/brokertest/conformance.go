package brokertest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// Conformance tests what the runner and the users expect of every connector.
func Conformance(t *testing.T, newBroker NewBroker) {
	for name, test := range map[string]func(*testing.T, NewBroker){
		"a stale owner is refused":                     staleOwner,
		"a commit may outgrow every limit":             largeCommit,
		"workers share and hand over":                  handOver,
		"the last commit precedes the end":             lastCommit,
		"an idle partition's windows close":            idle,
		"the largest message becomes a dead letter":    largeDeadLetter,
		"another job's checkpoint is refused":          otherJob,
		"a position beyond the end is refused":         rewound,
		"deltas are joined to their base":              deltas,
		"a new input of the same name is refused":      recreated,
		"lost state stops the group":                   lostState,
		"an input that is thinned is refused":          thinned,
		"a new group starts where it is told":          startAt,
		"a changed job is adopted on request":          adoption,
		"a new group repartitions, and keeps to it":    defaultMode,
		"a keyed group stays keyed":                    keyedMode,
		"only an empty partition stands aside":         emptyPartition,
		"a partition waits only for a backlog":         aligned,
		"input that is deleted unread stops the group": lostInput,
		"the decoder sees the whole record":            wholeRecord,
		"a job without a key needs one partition":      keyless,
		"a repartition joins a key's events":           repartition,
		"a repartition and a roll-up outlive kills":    repartitionKills,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newBroker)
		})
	}
}

// Results returns n outputs, and their values.
func Results(prefix string, n int) (outputs []partition.Output, values []string) {
	for i := range n {
		values = append(values, prefix+strconv.Itoa(i))
		outputs = append(outputs, partition.Output{Value: []byte(values[i])})
	}
	return outputs, values
}

// Whole returns a commit whose checkpoint replaces the last.
func Whole(outputs []partition.Output, checkpoint []byte) runner.Commit {
	return runner.Commit{Outputs: outputs, Checkpoint: checkpoint}
}

// Noise returns bytes that do not compress.
func Noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(data) // it never fails
	return data
}

func staleOwner(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	stale, checkpoint := b.Open(t, 0)
	require.Nil(t, checkpoint)
	first, want := Results("first ", 2)
	require.NoError(t, stale.Commit(t.Context(), Whole(first, []byte("one"))))

	// The successor has committed nothing yet: its claim alone must fence.
	owner, checkpoint := b.Open(t, 0)
	require.Equal(t, "one", string(checkpoint))
	refused, _ := Results("stale ", 2)
	require.ErrorIs(t, stale.Commit(t.Context(), Whole(refused, []byte("stale"))), runner.ErrFenced)

	second, more := Results("second ", 2)
	require.NoError(t, owner.Commit(t.Context(), Whole(second, []byte("two"))))
	_, checkpoint = b.Open(t, 0)
	require.Equal(t, "two", string(checkpoint))
	require.Equal(t, append(want, more...), b.Output(t)[0].Results)
}

func largeCommit(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	outputs, want := Results("", 2500)
	large := Noise(5<<20 + 1)
	lease, _ := b.Open(t, 0)
	require.NoError(t, lease.Commit(t.Context(), Whole(outputs, large)))

	lease, checkpoint := b.Open(t, 0)
	require.True(t, bytes.Equal(large, checkpoint))
	require.GreaterOrEqual(t, b.StateBytes(t), len(large))
	for i := range 20 {
		require.NoError(t, lease.Commit(t.Context(), Whole(nil, Noise(1000+i))))
	}
	require.Less(t, b.StateBytes(t), 3000, "old checkpoints should be gone")
	_, checkpoint = b.Open(t, 0)
	require.Equal(t, Noise(1019), checkpoint)
	requireSame(t, "results", want, b.Output(t)[0].Results)
}

func handOver(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 4)
	feed, first, second := NewFeed(t, b, 20), NewLog(t, "first"), NewLog(t, "second")
	stopFirst := Start(t, b, MustSum(t, Config(first)))
	feed.Send(2000)
	Await(t, "one worker has all", func() bool { return len(first.Owned()) == 4 })

	job := MustSum(t, Config(second))
	stopSecond := Start(t, b, job)
	feed.Send(2000)
	Await(t, "each has half", func() bool { return len(first.Owned()) == 2 && len(second.Owned()) == 2 })
	feed.Send(2000)
	stopFirst()
	Await(t, "the metrics show that the other has all", func() bool { return Metric(t, job, "tidemark_partitions") == 4 })

	input := b.Input(t)
	AwaitEnd(t, input, first, second)
	stopSecond()
	RequireExact(t, b, input)
}

// Metric adds up the series of that name.
func Metric(tb testing.TB, job *connectors.Job, name string) (sum float64) {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(job.Collector())
	families, err := registry.Gather()
	require.NoError(tb, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == name {
				sum += series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	return sum
}

func lastCommit(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	b.Publish(t, []connectors.Message{Event("a", 1000, 7), Event("a", 2500, 1)})
	cfg := Config(NewLog(t, "worker"))
	cfg.Operator.Windows, cfg.CommitEvery = cfg.Operator.Windows[:1], time.Hour
	emitted, emit := context.WithCancel(t.Context())
	job, err := connectors.NewJob(aggregate.Sum[int64](), decode, func(r slicer.Result[string, int64]) (connectors.Message, error) {
		emit()
		return connectors.Message{Value: []byte(row(r))}, nil
	}, cfg)
	require.NoError(t, err)
	require.NoError(t, b.Run(emitted, job))
	require.Equal(t, []string{"a tumbling:2s 0..2000 on_time 7"}, b.Output(t)[0].Results)
}

func idle(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	b.Publish(t, []connectors.Message{Event("a", 1900, 7)})
	cfg := Config(NewLog(t, "worker"))
	cfg.Operator.Windows, cfg.Watermark.Idle = cfg.Operator.Windows[:1], 100*time.Millisecond
	job := MustSum(t, cfg)
	stop := Start(t, b, job)
	Await(t, "a result is committed", func() bool { return len(b.Output(t)[0].Results) > 0 })
	stop()
	require.Equal(t, []string{"a tumbling:2s 0..2000 on_time 7"}, b.Output(t)[0].Results)
}

func largeDeadLetter(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 1), NewLog(t, "worker")
	lease, _ := b.Open(t, 0)
	large := strings.Repeat("x", lease.MaxOutput()+runner.HeaderRoom/2)
	b.Publish(t, []connectors.Message{{Key: []byte("a"), Value: []byte(large)}, {Key: []byte("a")}})
	stop := Start(t, b, MustSum(t, Config(log)))
	input := b.Input(t)
	AwaitEnd(t, input, log)
	stop()
	dead := b.Output(t)[0].Dead
	require.Len(t, dead, 2)
	require.InDelta(t, lease.MaxOutput(), len(dead[0].Value), 1)
	require.Equal(t, DeadLetter{Outcome: "unreadable", Position: fmt.Sprint(input[0][1].Position), Reason: "not an event"}, dead[1])
}

func otherJob(t *testing.T, newBroker NewBroker) {
	b, log := newBroker(t, 1), NewLog(t, "worker")
	b.Publish(t, []connectors.Message{Event("a", 1000, 7)})
	cfg := Config(log)
	stop := Start(t, b, MustSum(t, cfg))
	AwaitEnd(t, b.Input(t), log)
	stop()

	cfg.Operator.Windows = []windowtypes.Definition{windowtypes.Tumbling(time.Hour)}
	require.ErrorIs(t, <-Failure(t, b, MustSum(t, cfg)), snapshot.ErrOtherJob)
}

func deltas(t *testing.T, newBroker NewBroker) {
	b := newBroker(t, 1)
	many, want := Results("", 2500)
	for _, layers := range [][]string{{"one", " two", " three"}, {"four", " five"}} {
		lease, _ := b.Open(t, 0)
		for i, layer := range layers {
			require.NoError(t, lease.Commit(t.Context(), runner.Commit{Outputs: many, Checkpoint: []byte(layer), Delta: i > 0}))
			many = nil
		}
		_, checkpoint := b.Open(t, 0)
		require.Equal(t, strings.Join(layers, ""), string(checkpoint))
		require.Less(t, b.StateBytes(t), 3000)
	}
	requireSame(t, "results", want, b.Output(t)[0].Results)
}
