package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

func TestFaultsChangeNoOutput(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var input []string
		for i, jitter := range rapid.SliceOfN(rapid.IntRange(-15, 5), 0, 80).Draw(rt, "jitter") {
			input = append(input, rapid.SampledFrom([]string{
				fmt.Sprint("a ", i+jitter), fmt.Sprint("b ", i+jitter), fmt.Sprint("a ", i), "a 100000", "noise",
			}).Draw(rt, "message"))
		}
		calm, troubled := newFakeBroker(input...), newFakeBroker(input...)
		troubled.batch = rapid.IntRange(1, 7).Draw(rt, "batch")
		troubled.faults = rapid.SliceOfN(rapid.SampledFrom([]fault{none, none, refused, landed}), 0, 40).Draw(rt, "faults")
		lives := rapid.SliceOfN(rapid.IntRange(0, 5000), 0, 5).Draw(rt, "lives in ms")
		synctest.Test(t, func(t *testing.T) {
			job := newTestJob(t, withEverything)
			calm.runFor(t, job, 2*time.Second)
			for _, life := range append(lives, 200_000) {
				troubled.runFor(t, job, time.Duration(life)*time.Millisecond)
			}
		})
		require.Equal(rt, calm.outputs(), troubled.outputs())
	})
}

func TestOnlyAConfirmedSilenceIsIdleness(t *testing.T) {
	idle := func(spec *testSpec) { spec.Watermark.Idle = 2 * time.Second }
	for name, test := range map[string]struct {
		job    func(*testSpec)
		broker func(*fakeBroker)
		want   []string
	}{
		"quiet":         {idle, func(*fakeBroker) {}, []string{"a tumbling:10s 0..10 on_time 1"}},
		"not asked for": {unchanged, func(*fakeBroker) {}, nil},
		"an outage":     {idle, func(b *fakeBroker) { b.down = true }, nil},
		"a backlog":     {idle, func(b *fakeBroker) { b.hidden = 1 }, nil},
		"an outage that ends": {idle, func(b *fakeBroker) {
			b.faults = append([]fault{none, none}, slices.Repeat([]fault{refused}, 13)...)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b, job := newFakeBroker("a 1"), newTestJob(t, test.job)
				b.runFor(t, job, time.Second)
				Pause(t.Context(), time.Hour) // without an owner
				test.broker(b)
				b.runFor(t, job, 28*time.Second)
				require.Equal(t, test.want, b.outputs())
				require.Len(t, b.commits, 1+len(test.want), "a partition without news should not commit")
			})
		})
	}
}

func TestASilentSourceGoesIdleInABusyPartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newFakeBroker("a 1")
		b.trickle = "b 20"
		b.runFor(t, newTestJob(t, func(spec *testSpec) {
			spec.Watermark.SourceIdle = 2 * time.Second
			spec.NewDecoder = func() (partition.Decoder[string, int64], error) { return &counting{bySource: true}, nil }
		}), 5*time.Second)
		require.Equal(t, []string{"a tumbling:10s 0..10 on_time 1"}, b.outputs())
	})
}

func TestALargeAdvanceIsCommittedInParts(t *testing.T) {
	const windows = 100_000
	synctest.Test(t, func(t *testing.T) {
		b := newFakeBroker("a 1", "b 1000000", "noise", "a 1")
		b.faults = []fault{none, none, landed, none, none, refused}
		b.runFor(t, newTestJob(t, func(spec *testSpec) {
			spec.Operator.Windows = []windowtypes.Definition{windowtypes.Sliding(windows*time.Second, time.Second)}
			spec.Watermark.MaxAhead = eventtime.Forever
		}), time.Minute)
		outputs := b.outputs()
		require.Equal(t, []string{"a sliding:1d3h46m40s/1s 1..100001 on_time 1", "unreadable: noise", "dropped: a 1"}, outputs[windows-1:])
		for _, commit := range b.commits {
			require.Less(t, len(commit), windows/3)
		}
	})
}

func TestLostInputIsCountedOnceOrStopsThePartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, job := newFakeBroker("a 1", "a 2", "a 3"), newTestJob(t, func(spec *testSpec) { spec.AcceptLoss = true })
		b.oldest = 3
		err := Run(t.Context(), newTestJob(t, unchanged), b.partition())
		require.ErrorIs(t, err, ErrInputLost)
		require.Empty(t, b.commits)

		b.faults = []fault{none, none, none, refused}
		b.runFor(t, job, time.Minute)
		b.runFor(t, job, time.Minute)
		counted, err := testutil.CollectAndFormat(job.Meters(), expfmt.TypeTextPlain, "tidemark_lost_messages_total")
		require.NoError(t, err)
		require.Contains(t, string(counted), "\ntidemark_lost_messages_total 3\n")
	})
}

func TestEarlyResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newFakeBroker("a 1")
		b.runFor(t, newTestJob(t, func(spec *testSpec) { spec.Early = 2 * time.Second }), 5*time.Second)
		require.Equal(t, slices.Repeat([]string{"a tumbling:10s 0..10 early 1"}, 2), b.outputs())
	})
}

func TestManyOutputsBringTheCommitForward(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newFakeBroker(slices.Repeat([]string{strings.Repeat("x", 1000)}, 12_000)...)
		b.runFor(t, newTestJob(t, func(spec *testSpec) { spec.CommitEvery = time.Hour }), time.Minute)
		require.Len(t, b.outputs(), 12_000)
		for _, commit := range b.commits {
			require.LessOrEqual(t, len(commit), partition.OutboxBytes/1000+b.batch)
		}
	})
}

func TestDeadLettersSayWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := strings.Repeat("k", 990)
		b, job := newFakeBroker("unwritable 1", long+" 1", "a 10", "a 1", strings.Repeat("x", 1500)), newTestJob(t, unchanged)
		b.runFor(t, job, time.Second)
		headers := func(outcome, reason, position string, more ...partition.Header) []partition.Header {
			return append([]partition.Header{{Name: partition.OutcomeHeader, Value: outcome}, {Name: partition.ReasonHeader, Value: reason}, {Name: partition.PartitionHeader, Value: "3"}, {Name: partition.PositionHeader, Value: position}}, more...)
		}
		var got [][]partition.Header
		for _, letter := range slices.Concat(b.commits...) {
			require.LessOrEqual(t, letter.Size(), b.maxOutput)
			got = append(got, letter.Headers)
		}
		require.Equal(t, [][]partition.Header{
			headers("unpublishable", `cannot be\r\nwritten`, "2"),
			headers("unpublishable", "the result has 1019 bytes, and a message holds 1000", "2", partition.Header{Name: partition.SizeHeader, Value: "1088"}),
			headers("dropped", "the event at 1970-01-01T00:00:01Z missed a window that had expired by the watermark 1970-01-01T00:00:10Z, "+
				"or that was skipped because it was already open when its definition was added", "3"),
			headers("unreadable", "EOF", "4", partition.Header{Name: partition.SizeHeader, Value: "1500"}),
		}, got)
		counted, err := testutil.CollectAndFormat(job.Meters(), expfmt.TypeTextPlain, "tidemark_dead_letters_total")
		require.NoError(t, err)
		require.Contains(t, string(counted), `{outcome="unpublishable"} 2`+"\n")
	})
}

func TestCountersExistBeforeTheyCount(t *testing.T) {
	text, err := testutil.CollectAndFormat(newTestJob(t, unchanged).Meters(), expfmt.TypeTextPlain, "tidemark_dead_letters_total")
	require.NoError(t, err)
	for _, outcome := range []string{"unreadable", "dropped", "partly_dropped", "rejected", "unpublishable"} {
		require.Contains(t, string(text), fmt.Sprintf("{outcome=%q} 0\n", outcome))
	}
}

func TestMetricsCountWhatIsCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, job := newFakeBroker("a 1", "a 11"), newTestJob(t, unchanged)
		b.faults = []fault{none, none, none, refused} // the first commit
		expect := func(text string, names ...string) {
			require.NoError(t, testutil.CollectAndCompare(job.Meters(), strings.NewReader(text), names...))
		}
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- Run(ctx, job, b.partition()) }()
		Pause(ctx, time.Minute)
		expect(`
# HELP tidemark_keys Live keys.
# TYPE tidemark_keys gauge
tidemark_keys{partition="3"} 1
# HELP tidemark_partition_failures_total Times that a partition gave up its uncommitted work.
# TYPE tidemark_partition_failures_total counter
tidemark_partition_failures_total{cause="broker"} 1
tidemark_partition_failures_total{cause="fenced"} 0
# HELP tidemark_results_total Results committed.
# TYPE tidemark_results_total counter
tidemark_results_total 1
`, "tidemark_keys", "tidemark_partition_failures_total", "tidemark_results_total")
		stop()
		require.NoError(t, <-ended)
		require.Zero(t, testutil.CollectAndCount(job.Meters(), "tidemark_keys"))
	})
}

// The fixture holds open windows, an emitted lease and an event far ahead, which that release held back.
func TestVersion1Checkpoint(t *testing.T) {
	before := []string{"a 1", "b 2", "a 3", "a 9", "a 500"}
	after := []string{"a 5", "b 30"}
	synctest.Test(t, func(t *testing.T) {
		job, b := newTestJob(t, withEverything), newFakeBroker(append(before, after...)...)
		b.checkpoint = fixture.Bytes(t, "v1.checkpoint", nil)
		b.runFor(t, job, time.Second)
		require.Equal(t, []string{
			"a session:3s 1..6 retract 0",
			"a session:3s 1..8 on_time 10",
			"a tumbling:10s 0..10 on_time 14",
			"b tumbling:10s 0..10 on_time 2",
			"a session:3s 9..12 on_time 4",
		}, b.outputs())
	})
}

func TestUnusableCheckpointStopsThePartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, job := newFakeBroker("a 1"), newTestJob(t, unchanged)
		b.runFor(t, job, time.Second)
		good, elsewhere := b.checkpoint, b.partition()
		elsewhere.Source = "another input"
		require.ErrorIs(t, Run(t.Context(), job, elsewhere), snapshot.ErrOtherJob)
		b.checkpoint = good[:len(good)-1]
		require.ErrorIs(t, Run(t.Context(), job, b.partition()), snapshot.ErrTruncated)
		b.checkpoint = slices.Concat(good, []byte{0})
		require.ErrorIs(t, Run(t.Context(), job, b.partition()), snapshot.ErrCorrupt)
		require.Len(t, b.commits, 1)
	})
}
