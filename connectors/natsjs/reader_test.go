package natsjs

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

func (b *broker) limit(t testing.TB, change func(*jetstream.StreamConfig)) {
	cfg := b.input(t).CachedInfo().Config
	change(&cfg)
	_, err := b.js.UpdateStream(t.Context(), cfg)
	require.NoError(t, err)
}

func (b *broker) seek(t *testing.T, p int, at partition.Bookmark) *reader {
	r := b.newReader(b.tasks[p])
	t.Cleanup(r.Close)
	_, err := r.Seek(t.Context(), at)
	require.NoError(t, err)
	return r
}

// catchUp polls until nothing is left, and returns all batches as one.
func catchUp(t *testing.T, r *reader) (all runner.Batch) {
	brokertest.Await(t, "all is read", func() bool {
		batch, err := r.Poll(t.Context(), 20*time.Millisecond)
		all.Messages, all.Lost = append(all.Messages, batch.Messages...), all.Lost+batch.Lost
		return err == nil && len(batch.Messages) == 0 && batch.Backlog == 0
	})
	return all
}

func TestRetentionThatOvertakesAReaderIsCounted(t *testing.T) {
	t.Parallel()
	url := startServer(t, server.Options{})
	for _, limit := range []func(*jetstream.StreamConfig){
		func(c *jetstream.StreamConfig) { c.MaxMsgs = 100 },
		func(c *jetstream.StreamConfig) { c.Subjects, c.MaxMsgsPerSubject = append(c.Subjects, "other"), 100 },
	} {
		b := newBroker(t, url, Config{Partitions: 1})
		if b.limit(t, limit); b.input(t).CachedInfo().Config.MaxMsgsPerSubject > 0 {
			_, err := b.js.Publish(t.Context(), "other", nil) // it stays the stream's first
			require.NoError(t, err)
		}
		r := b.seek(t, 0, partition.Bookmark{})
		for _, sent := range []int{50, 100, 1000, 50} {
			b.Publish(t, brokertest.Events("a", sent))
			got := catchUp(t, r)
			require.Len(t, got.Messages, min(sent, 100))
			require.EqualValues(t, sent-len(got.Messages), got.Lost)
		}
	}
}

func TestRetentionThatMovesWhileANewGroupStartsIsNoLoss(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 2})
	b.limit(t, func(c *jetstream.StreamConfig) { c.MaxMsgs = 100 })
	b.Publish(t, brokertest.Events("a", 100))
	for p := range 2 {
		r := b.seek(t, p, partition.Bookmark{})
		for range 2 {
			b.Publish(t, brokertest.Events("a", 10))
			batch, err := r.Poll(t.Context(), 100*time.Millisecond)
			require.NoError(t, err)
			require.Zero(t, batch.Lost)
		}
	}
}

func TestAQuietPartitionLosesNothingToRetention(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 2})
	b.limit(t, func(c *jetstream.StreamConfig) { c.MaxMsgs = 100 })
	readers := []*reader{b.seek(t, 0, partition.Bookmark{}), b.seek(t, 1, partition.Bookmark{})}
	for range 5 {
		b.Publish(t, brokertest.Events("a", 60))
		for p, r := range readers {
			require.Zero(t, catchUp(t, r).Lost+catchUp(t, r).Lost)
			readers[p] = b.seek(t, p, r.at)
		}
	}
	b.Publish(t, brokertest.Events("a", 500))
	require.EqualValues(t, 400, catchUp(t, readers[0]).Lost+catchUp(t, readers[1]).Lost)
}

func TestAStreamIsKnownByItsLastMessage(t *testing.T) {
	t.Parallel()
	dir, backup := t.TempDir(), filepath.Join(t.TempDir(), "backup")
	s := newServer(t, server.Options{}, dir)
	b := newBroker(t, s.ClientURL(), Config{Partitions: 1})
	b.Publish(t, brokertest.Events("a", 3))
	s = b.restart(t, s, dir, func() { require.NoError(t, os.CopyFS(backup, os.DirFS(dir))) })
	b.Publish(t, brokertest.Events("a", 3))
	r := b.seek(t, 0, partition.Bookmark{})
	require.Len(t, catchUp(t, r).Messages, 6)
	r.Close()

	moved := r.at
	moved.Input = "as if the stream had been restored under a new date"
	require.Equal(t, r.at, b.seek(t, 0, moved).at)

	// The server loses its last writes, and then gets more than it had.
	b.restart(t, s, backup, func() {})
	b.Publish(t, brokertest.Events("a", 9))
	_, err := b.newReader(b.tasks[0]).Seek(t.Context(), r.at)
	require.ErrorIs(t, err, connectors.ErrInputRewound)
	require.ErrorContains(t, err, "has lost its end")
}

func TestAllFetchesTogetherAreBounded(t *testing.T) {
	t.Parallel()
	const partitions = 64
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: partitions})
	var want []partition.Message
	for i, size := range []int{100_000, 100_000, 100_000, 900_000, 100_000} {
		want = append(want, partition.Message{Value: bytes.Repeat([]byte(strconv.Itoa(i)), size)})
		b.Publish(t, []connectors.Message{{Key: []byte("a"), Value: want[i].Value}})
	}
	last, err := b.input(t).GetMsg(t.Context(), 1)
	require.NoError(t, err)
	p, err := strconv.Atoi(last.Subject[len(b.cfg.Subject)+1:])
	require.NoError(t, err)
	r := b.seek(t, p, partition.Bookmark{})
	brokertest.Await(t, "all is read", func() bool {
		batch, _ := r.Poll(t.Context(), 100*time.Millisecond)
		size := 0
		for _, m := range batch.Messages {
			require.True(t, bytes.Equal(want[0].Value, m.Value))
			size, want = size+len(m.Value), want[1:]
		}
		require.True(t, size <= fetchBytes/partitions || len(batch.Messages) == 1, "%d bytes", size)
		return len(want) == 0
	})
}

func TestStreamsOfADomainWithSizes(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{JetStreamDomain: "hub"}), Config{Partitions: 1, Domain: "hub", MaxBytes: 8 << 20})
	for stream, size := range map[jetstream.Stream]int64{b.input(t): 8 << 20, b.output: 8 << 20, b.workers: heartbeatBytes} {
		require.Equal(t, size, stream.CachedInfo().Config.MaxBytes)
	}
	brokertest.NewFeed(t, b, 5).Send(500)
	job := brokertest.Drain(t, b)
	brokertest.RequireExact(t, b, b.Input(t))

	b.cfg.Domain = "elsewhere"
	require.ErrorContains(t, <-brokertest.Failure(t, b, job), "elsewhere")
}
