package natsjs

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/internal/testkit/slow"
	"github.com/tidemark/tidemark/slicer"
)

func TestUnusableSettingsAreNamed(t *testing.T) {
	t.Parallel()
	input := func(change func(*jetstream.StreamConfig)) *jetstream.StreamConfig {
		cfg := &jetstream.StreamConfig{Name: "IN", Subjects: []string{"in.>"}}
		change(cfg)
		return cfg
	}
	output := func(change func(*jetstream.StreamConfig)) *jetstream.StreamConfig {
		cfg := &jetstream.StreamConfig{Name: "TIDEMARK_g", Subjects: Config{Prefix: "tidemark.g"}.outputSubjects(), AllowAtomicPublish: true, AllowMsgTTL: true}
		change(cfg)
		return cfg
	}
	plain := input(func(*jetstream.StreamConfig) {})
	good := Config{Subject: "in", Group: "g"}
	for want, test := range map[string]struct {
		cfg     Config
		stream  *jetstream.StreamConfig
		publish string
	}{
		"without wildcards":      {cfg: Config{Subject: "in.*", Group: "g"}},
		`the group "a.b"`:        {cfg: Config{Subject: "in", Group: "a.b"}},
		"lies within the input":  {cfg: Config{Subject: "in", Group: "g", Prefix: "in.out"}},
		"at least 1s":            {cfg: Config{Subject: "in", Group: "g", SessionTimeout: time.Millisecond}},
		"no subject transform":   {cfg: good, stream: plain},
		`a message on "in.4"`:    {cfg: Config{Subject: "in", Group: "g", Partitions: 4}, stream: plain, publish: "in.4"},
		"forgets a message":      {cfg: good, stream: input(func(c *jetstream.StreamConfig) { c.Retention = jetstream.WorkQueuePolicy })},
		"its own time to live":   {cfg: good, stream: input(func(c *jetstream.StreamConfig) { c.AllowMsgTTL = true })},
		"replace all earlier":    {cfg: good, stream: input(func(c *jetstream.StreamConfig) { c.AllowRollup = true })},
		"atomic batches":         {cfg: good, stream: output(func(c *jetstream.StreamConfig) { c.AllowAtomicPublish = false })},
		"delete checkpoints":     {cfg: good, stream: output(func(c *jetstream.StreamConfig) { c.MaxBytes = 1 << 20 })},
		"has the subjects [out]": {cfg: good, stream: output(func(c *jetstream.StreamConfig) { c.Subjects = []string{"out"} })},
		"has 3 partitions": {cfg: Config{Subject: "in", Group: "g", Partitions: 4}, stream: input(func(c *jetstream.StreamConfig) {
			c.SubjectTransform = &jetstream.SubjectTransformConfig{Source: "in.*.*", Destination: "in.{{partition(3,1)}}"}
		})},
	} {
		t.Run(want, func(t *testing.T) {
			conn, err := connect(startServer(t, server.Options{}))
			require.NoError(t, err)
			defer conn.Close()
			js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
			require.NoError(t, err)
			if test.stream != nil {
				_, err = js.CreateStream(t.Context(), *test.stream)
				require.NoError(t, err)
			}
			if test.publish != "" {
				_, err = js.Publish(t.Context(), test.publish, nil)
				require.NoError(t, err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			err = Run(ctx, conn, brokertest.MustSum(t, brokertest.Config(new(brokertest.Log))), test.cfg)
			require.ErrorIs(t, err, slicer.ErrConfig)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestChangedPartitionsStopTheWorker(t *testing.T) {
	t.Parallel()
	url := startServer(t, server.Options{})
	resize := func(n int) func(*jetstream.StreamConfig) {
		return func(c *jetstream.StreamConfig) {
			c.SubjectTransform.Destination = strings.Replace(c.SubjectTransform.Destination, "(2,", fmt.Sprintf("(%d,", n), 1)
		}
	}
	for want, change := range map[string]func(*jetstream.StreamConfig){
		"from 2 to 12 partitions": resize(12),
		"from 2 to 1 partitions":  resize(1),
		"no longer has":           func(c *jetstream.StreamConfig) { c.SubjectTransform = nil },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			b, log := newBroker(t, url, Config{Partitions: 2, SessionTimeout: 2 * time.Second}), brokertest.NewLog(t, "worker")
			job, ended := brokertest.MustSum(t, brokertest.Config(log)), make(chan error, 1)
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			go func() { ended <- b.Run(ctx, job) }()
			brokertest.Await(t, "the worker runs", func() bool { return log.Count(brokertest.Taken) >= 2 })

			b.limit(t, change)
			var events []connectors.Message // they would complete a window for each key that stays in partition 0 or 1
			for _, milli := range []int64{1000, 9000} {
				for key := range 50 {
					events = append(events, brokertest.Event(fmt.Sprint("k", key), milli, 1))
				}
			}
			b.Publish(t, events)
			err := <-ended
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "keys have moved")
			for _, output := range b.Output(t) {
				require.Empty(t, output.Results)
			}
		})
	}
}

func TestNoCommitOnceProducersUseANewPartition(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 2})
	b.limit(t, func(c *jetstream.StreamConfig) { c.SubjectTransform = nil })
	require.NoError(t, b.prepareInput(t.Context()))
	lease, _ := b.Open(t, 0)
	commit := runner.Commit{Checkpoint: []byte("state")}

	b.Publish(t, []connectors.Message{{Key: []byte("1")}})
	require.NoError(t, lease.Commit(t.Context(), commit))
	b.Publish(t, []connectors.Message{{Key: []byte("5")}})
	err := lease.Commit(t.Context(), commit)
	require.ErrorContains(t, err, "keys have moved")
	require.True(t, runner.Fatal(err))
}

// Workers that start together would all update the stream, and concurrent updates can break it. See prepareOutput.
func TestANewStreamNeedsNoUpdateForARepartition(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 2})
	require.Contains(t, b.output.CachedInfo().Config.Subjects, b.cfg.ownSubjects())
}

func TestAnOlderStreamGainsTheRepartitionsSubjects(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 2})
	older := b.output.CachedInfo().Config
	older.Subjects = b.cfg.outputSubjects()
	_, err := b.js.UpdateStream(t.Context(), older)
	require.NoError(t, err)

	cfg := brokertest.Config(brokertest.NewLog(t, "worker"))
	cfg.Repartition = 2
	b.job = (*partition.Job)(brokertest.MustSum(t, cfg))
	require.NoError(t, b.prepareGroup(t.Context()))
	stream, err := b.lookUp(t.Context(), older.Name)
	require.NoError(t, err)
	require.Contains(t, stream.CachedInfo().Config.Subjects, b.cfg.ownSubjects())
}

func TestClosedConnectionEndsTheWorker(t *testing.T) {
	t.Parallel()
	b, log := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 1}), brokertest.NewLog(t, "worker")
	job, ended := brokertest.MustSum(t, brokertest.Config(log)), make(chan error)
	go func() { ended <- Run(t.Context(), b.js.Conn(), job, b.cfg) }()
	brokertest.Await(t, "the worker runs", func() bool { return log.Count(brokertest.Taken) > 0 })
	b.js.Conn().Close()
	require.ErrorIs(t, <-ended, nats.ErrConnectionClosed)
}

// currentServer lets a connection follow a server across a restart, on no fixed port.
type currentServer struct{ atomic.Pointer[server.Server] }

func (c *currentServer) InProcessConn() (net.Conn, error) { return c.Load().InProcessConn() }

func TestWorkerOutlivesItsServer(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	current, dir := new(currentServer), t.TempDir()
	current.Store(newServer(t, server.Options{}, dir))
	conn, err := nats.Connect(current.Load().ClientURL(), nats.InProcessServer(current),
		nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.Timeout(time.Minute))
	require.NoError(t, err)
	b, log := brokerOn(t, conn, Config{Partitions: 2, SessionTimeout: 2 * time.Second}), brokertest.NewLog(t, "worker")
	ctx, stop := context.WithCancel(t.Context())
	job, ended := brokertest.MustSum(t, brokertest.Config(log)), make(chan error, 1)
	go func() { ended <- Run(ctx, conn, job, b.cfg) }()

	feed := brokertest.NewFeed(t, b, 20)
	feed.Send(3000)
	brokertest.Await(t, "the worker commits", func() bool { return log.Count(brokertest.Committed) > 0 })
	feed.Send(1000)
	current.Load().Shutdown()
	current.Load().WaitForShutdown()
	current.Store(newServer(t, server.Options{}, dir))
	feed.Send(3000)

	input := b.Input(t)
	brokertest.AwaitEnd(t, input, log)
	stop()
	require.NoError(t, <-ended)
	brokertest.RequireExact(t, b, input)
}

func TestSharesDifferByAtMostOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.SliceOfNDistinct(rapid.StringN(1, 5, -1), 1, 12, rapid.ID).Draw(t, "members")
		load := map[string]int{}
		for _, member := range members {
			load[member] = 0
		}
		for _, owner := range spread(rapid.IntRange(1, 100).Draw(t, "partitions"), members) {
			load[owner]++
		}
		require.Len(t, load, len(members))
		shares := slices.Sorted(maps.Values(load))
		require.LessOrEqual(t, shares[len(shares)-1]-shares[0], 1)
	})
}

func TestJoiningMovesFewPartitions(t *testing.T) {
	var members []string
	for i := range 10 {
		members = append(members, fmt.Sprint("worker", i))
	}
	before, moved := spread(100, members[:9]), 0
	for p, owner := range spread(100, members) {
		if owner != before[p] {
			moved++
		}
	}
	require.Less(t, moved, 30)
}
