package kafka

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/internal/partition"
)

// realBrokers names a cluster to test on instead of kfake, as host:port,host:port.
const realBrokers = "TIDEMARK_KAFKA_BROKERS"

func TestMain(m *testing.M) { brokertest.Main(m, runAt, nil) }

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, func(tb testing.TB, partitions int) brokertest.Broker { return newBroker(tb, partitions) })
}

func BenchmarkKafka(b *testing.B) {
	brokertest.Benchmarks(b, func(tb testing.TB, partitions int) brokertest.Broker {
		broker := newBroker(tb, partitions)
		broker.cfg.SessionTimeout = 0
		return broker
	})
}

func runAt(ctx context.Context, address string, job *connectors.Job) error {
	var cfg Config
	if err := json.Unmarshal([]byte(address), &cfg); err != nil {
		return err
	}
	return Run(ctx, job, cfg)
}

// broker has a worker that never runs, for its topics and its leases.
type broker struct {
	*worker
	fake   *kfake.Cluster // nil on a real cluster
	client *kgo.Client
}

func newBroker(tb testing.TB, partitions int) *broker { return newBrokerWith(tb, partitions, nil) }

// newBrokerWith has options for kfake, and for the clients that log in to it.
func newBrokerWith(tb testing.TB, partitions int, fake []kfake.Opt, admins ...kgo.Opt) *broker {
	b, name := &broker{}, "tidemark-test-"+rand.Text()[:8]
	cfg := Config{Topic: name + ".events", Group: name, Brokers: strings.Split(os.Getenv(realBrokers), ","), SessionTimeout: 6 * time.Second}
	var err error
	if os.Getenv(realBrokers) == "" {
		b.fake, err = kfake.NewCluster(append(fake, kfake.NumBrokers(3), kfake.GroupMinSessionTimeout(time.Second),
			kfake.BrokerConfigs(map[string]string{"group.consumer.heartbeat.interval.ms": "200"}))...)
		require.NoError(tb, err)
		tb.Cleanup(b.fake.Close)
		cfg.Brokers, cfg.SessionTimeout, cfg.Options = b.fake.ListenAddrs(), 2*time.Second, admins
	}
	job := brokertest.MustSum(tb, brokertest.Config(brokertest.NewLog(tb, "the test's own leases")))
	b.worker, err = newWorker((*partition.Job)(job), cfg)
	require.NoError(tb, err)
	b.client, err = cfg.newClient(kgo.ProducerLinger(0), kgo.MetadataMinAge(100*time.Millisecond))
	require.NoError(tb, err)
	admin := kadm.NewClient(b.client)
	tb.Cleanup(func() {
		defer b.client.Close()
		_, err := admin.DeleteTopics(context.WithoutCancel(tb.Context()), b.cfg.Topic, b.cfg.Results, b.cfg.DeadLetters, b.cfg.State, b.cfg.Repartition, b.cfg.ownState())
		require.NoError(tb, err)
	})
	_, err = admin.CreateTopic(tb.Context(), int32(partitions), int16(min(3, len(cfg.Brokers))), nil, cfg.Topic)
	require.NoError(tb, err)
	brokertest.Retry(tb, "the topics exist", b.prepare)
	return b
}

// newFake is for tests that must control the broker.
func newFake(t *testing.T, partitions int) *broker {
	if os.Getenv(realBrokers) != "" {
		t.Skip("this test needs kfake")
	}
	t.Parallel()
	return newBroker(t, partitions)
}

func (b *broker) Address() string {
	text, _ := json.Marshal(b.cfg)
	return string(text)
}

func (b *broker) Run(ctx context.Context, job *connectors.Job) error { return Run(ctx, job, b.cfg) }

func (b *broker) Open(tb testing.TB, partition int) (runner.Lease, []byte) {
	lease, checkpoint, err := b.open(tb.Context(), b.tasks[partition], func(context.Context, string, int32, int64, string) error { return nil })
	require.NoError(tb, err)
	tb.Cleanup(lease.Close)
	return lease, checkpoint
}

func (b *broker) Publish(tb testing.TB, messages []connectors.Message) {
	records := make([]*kgo.Record, len(messages))
	for i, m := range messages {
		records[i] = &kgo.Record{Topic: b.cfg.Topic, Key: m.Key, Value: m.Value}
	}
	require.NoError(tb, b.client.ProduceSync(tb.Context(), records...).FirstErr())
}

// read calls use for the committed records of a topic, up to its present end.
func (b *broker) read(tb testing.TB, topic string, use func(*kgo.Record)) {
	unread := map[int32]int64{}
	brokertest.Retry(tb, "the topic's end is known", func(ctx context.Context) error {
		starts, startErr := kadm.NewClient(b.client).ListStartOffsets(ctx, topic)
		ends, err := kadm.NewClient(b.client).ListCommittedOffsets(ctx, topic)
		ends.Each(func(end kadm.ListedOffset) {
			if start, _ := starts.Lookup(topic, end.Partition); end.Offset > start.Offset {
				unread[end.Partition] = end.Offset
			}
		})
		return errors.Join(startErr, starts.Error(), err, ends.Error())
	})
	client, err := b.cfg.newClient(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	require.NoError(tb, err)
	defer client.Close()
	brokertest.Retry(tb, "the topic is read", func(ctx context.Context) error {
		for len(unread) > 0 && ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
				if !r.Attrs.IsControl() {
					use(r)
				}
				if r.Offset+1 >= unread[r.Partition] {
					delete(unread, r.Partition)
				}
			})
		}
		return ctx.Err()
	})
}

func (b *broker) Input(tb testing.TB) [][]partition.Message {
	input := make([][]partition.Message, b.partitions[b.cfg.Topic])
	b.read(tb, b.cfg.Topic, func(r *kgo.Record) {
		input[r.Partition] = append(input[r.Partition], partition.Message{Value: r.Value, Position: r.Offset})
	})
	return input
}

func (b *broker) Output(tb testing.TB) []brokertest.Outputs {
	outputs := make([]brokertest.Outputs, b.partitions[b.cfg.Topic])
	b.read(tb, b.cfg.Results, func(r *kgo.Record) {
		outputs[r.Partition].Results = append(outputs[r.Partition].Results, string(r.Value))
	})
	b.read(tb, b.cfg.DeadLetters, func(r *kgo.Record) {
		headers := map[string]string{}
		for _, header := range r.Headers {
			headers[header.Key] = string(header.Value)
		}
		outputs[r.Partition].AddDead(r.Value, func(name string) string { return headers[name] })
	})
	return outputs
}

// StateBytes counts what compaction keeps, since a real broker cannot be made to compact now.
func (b *broker) StateBytes(tb testing.TB) (size int) {
	if b.fake != nil {
		b.fake.Compact()
	}
	latest := map[string]int{}
	b.read(tb, b.cfg.State, func(r *kgo.Record) { latest[string(r.Key)] = len(r.Value) })
	for _, n := range latest {
		size += n
	}
	return size
}

// OwnMessages does not read, since the workers may be deleting. Each writer's marker may follow the last message.
func (b *broker) OwnMessages(tb testing.TB) (n int) {
	admin := kadm.NewClient(b.client)
	brokertest.Retry(tb, "the topic's offsets are known", func(ctx context.Context) error {
		starts, startErr := admin.ListStartOffsets(ctx, b.cfg.Repartition)
		ends, endErr := admin.ListEndOffsets(ctx, b.cfg.Repartition)
		n = 0
		ends.Each(func(end kadm.ListedOffset) {
			start, _ := starts.Lookup(end.Topic, end.Partition)
			n += max(0, int(end.Offset-start.Offset)-int(b.partitions[b.cfg.Topic]))
		})
		return errors.Join(startErr, starts.Error(), endErr, ends.Error())
	})
	return n
}

func (b *broker) PublishWithHeader(tb testing.TB, m connectors.Message, name, value string) {
	record := &kgo.Record{Topic: b.cfg.Topic, Key: m.Key, Value: m.Value, Headers: []kgo.RecordHeader{{Key: name, Value: []byte(value)}}}
	require.NoError(tb, b.client.ProduceSync(tb.Context(), record).FirstErr())
}

func (b *broker) DeleteBefore(tb testing.TB, position int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(b.cfg.Topic, 0, position, -1)
	deleted, err := kadm.NewClient(b.client).DeleteRecords(tb.Context(), offsets)
	require.NoError(tb, errors.Join(err, deleted.Error()))
}

func (b *broker) Recreate(tb testing.TB) {
	admin := kadm.NewClient(b.client)
	_, err := admin.DeleteTopic(tb.Context(), b.cfg.Topic)
	require.NoError(tb, err)
	brokertest.Retry(tb, "the topic exists again", func(ctx context.Context) error {
		_, err := admin.CreateTopic(ctx, b.partitions[b.cfg.Topic], int16(b.replicas), nil, b.cfg.Topic)
		return err
	})
	for _, broker := range b.client.DiscoveredBrokers() {
		brokertest.Await(tb, "every broker knows the new topic", func() bool {
			found, err := describe(tb.Context(), broker, b.cfg.Topic)
			return err == nil && found.id != b.inputID
		})
	}
	b.client.PurgeTopicsFromClient(b.cfg.Topic)
}

func (b *broker) KeyIn(_ testing.TB, partition int) []byte {
	partitioner := kgo.StickyKeyPartitioner(nil).ForTopic(b.cfg.Topic)
	for n := 0; ; n++ {
		if key := []byte(strconv.Itoa(n)); partitioner.Partition(&kgo.Record{Key: key}, int(b.partitions[b.cfg.Topic])) == partition {
			return key
		}
	}
}

func (b *broker) Thin(tb testing.TB) {
	b.configure(tb, b.cfg.Topic, "cleanup.policy", "compact,delete")
}

func (b *broker) configure(tb testing.TB, topic, name, value string) {
	altered, err := kadm.NewClient(b.client).AlterTopicConfigs(tb.Context(), []kadm.AlterConfig{{Name: name, Value: &value}}, topic)
	require.NoError(tb, err)
	require.NoError(tb, altered[0].Err)
	b.awaitChanges(tb)
}

func (b *broker) LoseState(tb testing.TB) { b.deleteTopic(tb, b.cfg.State) }

func (b *broker) deleteTopic(tb testing.TB, topic string) {
	_, err := kadm.NewClient(b.client).DeleteTopic(tb.Context(), topic)
	require.NoError(tb, err)
	b.awaitChanges(tb)
}
