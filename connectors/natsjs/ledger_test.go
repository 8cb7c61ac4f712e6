package natsjs

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/internal/testkit/slow"
)

func newLedger(t *testing.T, options server.Options) (*broker, *ledger) {
	t.Parallel()
	b := newBroker(t, startServer(t, options), Config{Partitions: 1})
	s, _ := b.Open(t, 0)
	return b, s.(lease).ledger
}

func TestCommitThatLandedUnnoticedIsNotRepeated(t *testing.T) {
	b, l := newLedger(t, server.Options{})
	outputs, want := brokertest.Results("", 3)
	chunks, err := l.store(t.Context(), "body", body{checkpoint: []byte("state")})
	require.NoError(t, err)
	next := head{lease: l.head.lease, chunks: chunks}
	landed, err := l.publish(t.Context(), outputs, next.encode())
	require.NoError(t, err)

	require.NoError(t, l.advance(t.Context(), outputs, next))
	require.Equal(t, landed, l.sequence)
	require.NoError(t, l.Commit(t.Context(), brokertest.Whole(nil, []byte("later"))))
	require.Equal(t, want, b.Output(t)[0].Results)
}

func TestSuccessorFinishesTheOutbox(t *testing.T) {
	b, l := newLedger(t, server.Options{})
	outputs, want := brokertest.Results("", 2500)
	outputs = append(outputs, partition.Output{Value: []byte("bad"), Headers: []partition.Header{{Name: partition.ReasonHeader, Value: "why"}}},
		partition.Output{Value: []byte("pack"), Onward: true, To: 2})
	chunks, err := l.store(t.Context(), "body", body{checkpoint: []byte("state"), outbox: outputs})
	require.NoError(t, err)
	begun := head{lease: l.head.lease, chunks: chunks, sent: 700}
	require.NoError(t, l.advance(t.Context(), outputs[:700], begun))

	for range 2 {
		_, checkpoint := b.Open(t, 0)
		require.Equal(t, "state", string(checkpoint))
	}
	require.ErrorIs(t, l.drain(t.Context(), outputs, begun, chunks), runner.ErrFenced)
	require.Equal(t, brokertest.Outputs{Results: want, Dead: []brokertest.DeadLetter{{Value: "bad", Reason: "why"}}}, b.Output(t)[0])
	pack, err := b.output.GetLastMsgForSubject(t.Context(), b.cfg.ownSubject(2))
	require.NoError(t, err)
	require.Equal(t, "pack", string(pack.Data))
}

func TestSuccessorPurgesThePacksThatWereCommitted(t *testing.T) {
	t.Parallel()
	b, cfg := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 1}), brokertest.Config(new(brokertest.Log))
	cfg.Repartition = 1
	b.job = (*partition.Job)(brokertest.MustSum(t, cfg))
	brokertest.Retry(t, "the group has a repartition", b.prepare)
	pack, err := b.js.Publish(t.Context(), b.cfg.ownSubject(0), []byte("pack"))
	require.NoError(t, err)
	at := partition.Bookmark{Next: int64(pack.Sequence) + 1}
	owner, _ := b.Open(t, 1)
	require.NoError(t, owner.Commit(t.Context(), runner.Commit{Checkpoint: []byte("state"), Position: at.Next}))
	require.Equal(t, 1, b.OwnMessages(t))

	successor, _ := b.Open(t, 1)
	_, err = successor.Seek(t.Context(), at)
	require.NoError(t, err)
	require.NoError(t, successor.Announce(t.Context(), ""))
	require.Zero(t, b.OwnMessages(t))
}

func TestChunksWithoutAHeadMeanNothing(t *testing.T) {
	b, l := newLedger(t, server.Options{})
	require.NoError(t, l.Commit(t.Context(), brokertest.Whole(nil, []byte("committed"))))
	_, err := l.store(t.Context(), "body", body{checkpoint: brokertest.Noise(100_000)})
	require.NoError(t, err)

	successor, checkpoint := b.Open(t, 0)
	require.Equal(t, "committed", string(checkpoint))
	require.NoError(t, successor.Commit(t.Context(), brokertest.Whole(nil, checkpoint)))
	require.Less(t, b.StateBytes(t), 1000)
}

func TestServerWithSmallLimits(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	url := startServer(t, server.Options{MaxPayload: 4096, JetStreamLimits: server.JSLimitOpts{MaxBatchSize: 100}})
	b, log := newBroker(t, url, Config{Partitions: 1}), brokertest.NewLog(t, "worker")
	brokertest.NewFeed(t, b, 200).Send(10_000)
	stop := brokertest.Start(t, b, brokertest.MustSum(t, brokertest.Config(log)))
	input := b.Input(t)
	brokertest.AwaitEnd(t, input, log)
	stop()
	brokertest.RequireExact(t, b, input)
}

func TestFullStreamHoldsTheCommitBack(t *testing.T) {
	t.Parallel()
	b, log := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 1}), brokertest.NewLog(t, "worker")
	limit := func(messages int64) {
		cfg := b.output.CachedInfo().Config
		cfg.MaxMsgs = messages
		_, err := b.js.UpdateStream(t.Context(), cfg)
		require.NoError(t, err)
	}
	limit(10)
	brokertest.NewFeed(t, b, 20).Send(3000)
	stop := brokertest.Start(t, b, brokertest.MustSum(t, brokertest.Config(log)))
	brokertest.Await(t, "a commit is refused", func() bool { return log.Count("trying a commit again") > 0 })
	limit(-1)
	input := b.Input(t)
	brokertest.AwaitEnd(t, input, log)
	stop()
	brokertest.RequireExact(t, b, input)
}

func TestReaderRepeatsALostDelivery(t *testing.T) {
	t.Parallel()
	b := newBroker(t, startServer(t, server.Options{}), Config{Partitions: 1})
	r := b.newReader(b.tasks[0])
	feed := brokertest.NewFeed(t, b, 1)
	var got []partition.Message
	// Losing the last message leaves no gap, and losing an earlier one does.
	for _, sent := range []int{1, 3} {
		r.Close()
		require.NoError(t, r.subscribe(t.Context()))
		feed.Send(sent)
		_, err := r.consumer.Next()
		require.NoError(t, err)
		want := b.Input(t)[0]
		brokertest.Await(t, "all is read", func() bool {
			batch, _ := r.Poll(t.Context(), 20*time.Millisecond)
			for _, m := range batch.Messages {
				got = append(got, partition.Message{Value: m.Value, Position: m.Position})
			}
			return len(got) >= len(want)
		})
		require.Equal(t, want, got)
	}
}

func TestVersion1Messages(t *testing.T) {
	wantHead := head{lease: "owner", chunks: []uint64{2, 300}, sent: 1}
	wantBody := body{checkpoint: []byte("state"), outbox: []partition.Output{
		{Value: []byte("result")},
		{Value: []byte("bad"), Headers: []partition.Header{{Name: partition.ReasonHeader, Value: "why"}}},
	}}
	gotHead, err := decodeHead(fixture.Bytes(t, "v1.head", wantHead.encode))
	require.NoError(t, err)
	require.Equal(t, wantHead, gotHead)
	gotBody, err := decodeBody(fixture.Bytes(t, "v1.body", wantBody.encode))
	require.NoError(t, err)
	require.Equal(t, wantBody, gotBody)
}

func TestAVersion2Body(t *testing.T) {
	want := body{checkpoint: []byte("delta"), outbox: []partition.Output{{Value: []byte("result")}, {Value: []byte("pack"), Onward: true, To: 300}}}
	got, err := decodeBody(fixture.Bytes(t, "v2.body", want.encode))
	require.NoError(t, err)
	require.Equal(t, want, got)
}
