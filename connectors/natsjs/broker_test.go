package natsjs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

func TestMain(m *testing.M) {
	brokertest.Main(m, runAt, map[string]brokertest.Role{"server": serve})
}

func TestConformance(t *testing.T) {
	url := startServer(t, server.Options{})
	brokertest.Conformance(t, func(tb testing.TB, partitions int) brokertest.Broker {
		return newBroker(tb, url, Config{Partitions: partitions, SessionTimeout: 2 * time.Second})
	})
}

func BenchmarkNATS(b *testing.B) {
	brokertest.Benchmarks(b, func(tb testing.TB, partitions int) brokertest.Broker {
		return newBroker(tb, startServer(tb, server.Options{}), Config{Partitions: partitions})
	})
}

func startServer(tb testing.TB, options server.Options) (url string) {
	return newServer(tb, options, tb.TempDir()).ClientURL()
}

func newServer(tb testing.TB, options server.Options, dir string) *server.Server {
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, dir
	s, err := server.NewServer(&options)
	require.NoError(tb, err)
	s.Start()
	tb.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	require.True(tb, s.ReadyForConnections(time.Minute))
	return s
}

func connect(url string) (*nats.Conn, error) {
	if url == "" {
		return nil, errors.New("no server") // the client would try its default
	}
	return nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.Timeout(time.Minute))
}

type address struct {
	URL    string
	Config Config
}

func runAt(ctx context.Context, text string, job *connectors.Job) error {
	var a address
	if err := json.Unmarshal([]byte(text), &a); err != nil {
		return err
	}
	conn, err := connect(a.URL)
	if err != nil {
		return err
	}
	defer conn.Close()
	return Run(ctx, conn, job, a.Config)
}

// broker has a worker that never runs, for its streams and its leases.
type broker struct {
	*worker
	url string
}

func newBroker(tb testing.TB, url string, cfg Config) *broker {
	conn, err := connect(url)
	require.NoError(tb, err)
	b := brokerOn(tb, conn, cfg)
	b.url = url
	return b
}

func brokerOn(tb testing.TB, conn *nats.Conn, cfg Config) *broker {
	tb.Cleanup(conn.Close)
	cfg.Group = rand.Text()[:8]
	cfg.Subject = "events." + cfg.Group
	job := brokertest.MustSum(tb, brokertest.Config(brokertest.NewLog(tb, "the test's own leases")))
	w, err := newWorker(conn, (*partition.Job)(job), cfg)
	require.NoError(tb, err)
	// Tests call it without retries, on a machine that may be busy.
	w.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(tb, err)
	brokertest.Retry(tb, "the streams exist", w.prepare)
	return &broker{worker: w}
}

func (b *broker) Address() string {
	text, _ := json.Marshal(address{b.url, b.cfg})
	return string(text)
}

func (b *broker) Run(ctx context.Context, job *connectors.Job) error {
	return runAt(ctx, b.Address(), job)
}

func (b *broker) Open(tb testing.TB, partition int) (runner.Lease, []byte) {
	lease, checkpoint, err := b.open(tb.Context(), partition)
	require.NoError(tb, err)
	tb.Cleanup(lease.Close)
	return lease, checkpoint
}

// Publish may store a message twice during an election. Input shows it twice too.
func (b *broker) Publish(tb testing.TB, messages []connectors.Message) {
	js, err := jetstream.New(b.js.Conn(), jetstream.WithPublishAsyncTimeout(requestTimeout))
	require.NoError(tb, err)
	defer js.CleanupPublisher()
	brokertest.Retry(tb, "the events are stored", func(context.Context) (failure error) {
		acks := make([]jetstream.PubAckFuture, len(messages))
		for i, m := range messages {
			if acks[i], err = js.PublishAsync(b.cfg.Subject+"."+string(m.Key), m.Value, jetstream.WithRetryAttempts(0)); err != nil {
				return err
			}
		}
		var again []connectors.Message
		for i, ack := range acks {
			select {
			case <-ack.Ok():
			case failure = <-ack.Err():
				again = append(again, messages[i])
			}
		}
		messages = again
		return failure
	})
}

// read calls use for the messages of a stream that match filter, up to its present end.
func (b *broker) read(tb testing.TB, stream, filter string, use func(partition int, sequence uint64, msg jetstream.Msg)) {
	next := uint64(1)
	brokertest.Retry(tb, "the stream is read", func(ctx context.Context) error {
		consumer, err := b.js.CreateConsumer(ctx, stream, jetstream.ConsumerConfig{
			FilterSubject: filter, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: next,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
		})
		if err != nil {
			return err
		}
		// A replica may lag, so the end is the leader's.
		last, err := b.lastSequence(ctx, stream, filter)
		for delivered := uint64(0); err == nil && next <= last; {
			var batch jetstream.MessageBatch
			if batch, err = consumer.Fetch(2000, jetstream.FetchMaxWait(100*time.Millisecond)); err != nil {
				break
			}
			for msg := range batch.Messages() {
				meta, err := msg.Metadata()
				require.NoError(tb, err)
				if delivered++; meta.Sequence.Consumer != delivered {
					return errDeliveryLost
				}
				partition, err := strconv.Atoi(msg.Subject()[strings.LastIndex(msg.Subject(), ".")+1:])
				require.NoError(tb, err)
				use(partition, meta.Sequence.Stream, msg)
				next = meta.Sequence.Stream + 1
			}
			err = ctx.Err()
		}
		return err
	})
}

func (b *broker) lastSequence(ctx context.Context, name, filter string) (uint64, error) {
	stream, err := b.js.Stream(ctx, name)
	if err != nil {
		return 0, err
	}
	last, err := stream.GetLastMsgForSubject(ctx, filter)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("the last message on %s: %w", filter, err)
	}
	return last.Sequence, nil
}

func (b *broker) Input(tb testing.TB) [][]partition.Message {
	input := make([][]partition.Message, b.cfg.Partitions)
	b.read(tb, b.cfg.Stream, b.cfg.Subject+".>", func(p int, sequence uint64, msg jetstream.Msg) {
		input[p] = append(input[p], partition.Message{Value: msg.Data(), Position: int64(sequence)})
	})
	return input
}

func (b *broker) Output(tb testing.TB) []brokertest.Outputs {
	outputs := make([]brokertest.Outputs, b.cfg.Partitions)
	of := func(p int) *brokertest.Outputs {
		outputs = append(outputs, make([]brokertest.Outputs, max(0, p+1-len(outputs)))...) // a repartition may have more
		return &outputs[p]
	}
	b.read(tb, b.cfg.outputStream(), b.cfg.Prefix+".results.*", func(p int, _ uint64, msg jetstream.Msg) {
		o := of(p)
		o.Results = append(o.Results, string(msg.Data()))
	})
	b.read(tb, b.cfg.outputStream(), b.cfg.Prefix+".dead.*", func(p int, _ uint64, msg jetstream.Msg) {
		of(p).AddDead(msg.Data(), msg.Headers().Get)
	})
	return outputs
}

func (b *broker) StateBytes(tb testing.TB) (size int) {
	for next := uint64(1); ; {
		msg, err := b.output.GetMsg(tb.Context(), next, jetstream.WithGetMsgSubject(b.cfg.Prefix+".checkpoint.>"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return size
		}
		require.NoError(tb, err)
		size, next = size+len(msg.Data), msg.Sequence+1
	}
}

func (b *broker) OwnMessages(tb testing.TB) (n int) {
	b.read(tb, b.cfg.outputStream(), b.cfg.ownSubjects(), func(int, uint64, jetstream.Msg) { n++ })
	return n
}

func (b *broker) PublishWithHeader(tb testing.TB, m connectors.Message, name, value string) {
	_, err := b.js.PublishMsg(tb.Context(), &nats.Msg{Subject: b.cfg.Subject + "." + string(m.Key), Data: m.Value, Header: nats.Header{name: {value}}})
	require.NoError(tb, err)
}

func (b *broker) input(tb testing.TB) jetstream.Stream {
	stream, err := b.js.Stream(tb.Context(), b.cfg.Stream)
	require.NoError(tb, err)
	return stream
}

func (b *broker) DeleteBefore(tb testing.TB, position int64) {
	require.NoError(tb, b.input(tb).Purge(tb.Context(), jetstream.WithPurgeSequence(uint64(position))))
}

func (b *broker) Recreate(tb testing.TB) {
	require.NoError(tb, b.js.DeleteStream(tb.Context(), b.cfg.Stream))
	brokertest.Retry(tb, "the stream exists again", b.prepareInput)
}

func (b *broker) KeyIn(tb testing.TB, partition int) []byte {
	rule := b.input(tb).CachedInfo().Config.SubjectTransform
	transform, err := server.NewSubjectTransform(rule.Source, rule.Destination)
	require.NoError(tb, err)
	for n := 0; ; n++ {
		if key := strconv.Itoa(n); transform.TransformSubject(b.cfg.Subject+"."+key) == b.cfg.inputSubject(partition) {
			return []byte(key)
		}
	}
}

func (b *broker) Thin(tb testing.TB) {
	b.limit(tb, func(c *jetstream.StreamConfig) { c.MaxMsgsPerSubject = 1 })
}

func (b *broker) LoseState(tb testing.TB) {
	require.NoError(tb, b.output.Purge(tb.Context(), jetstream.WithPurgeSubject(b.cfg.Prefix+".checkpoint.>")))
}

// restart stops a server, and starts one on a folder after a call of meanwhile. The broker then uses that.
func (b *broker) restart(tb testing.TB, old *server.Server, dir string, meanwhile func()) *server.Server {
	old.Shutdown()
	old.WaitForShutdown()
	meanwhile()
	s := newServer(tb, server.Options{}, dir)
	conn, err := connect(s.ClientURL())
	require.NoError(tb, err)
	tb.Cleanup(conn.Close)
	b.url = s.ClientURL()
	b.js, err = jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(tb, err)
	return s
}
