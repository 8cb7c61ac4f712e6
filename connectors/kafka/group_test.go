package kafka

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/internal/brokertest"
)

func TestEachTraceOfAGroupShowsThatItsStateIsLost(t *testing.T) {
	for want, erase := range map[string]func(*testing.T, *broker){
		"has committed offsets": func(t *testing.T, b *broker) { b.deleteTopic(t, b.cfg.Results) },
		"has published to topic": func(t *testing.T, b *broker) {
			brokertest.Retry(t, "the offsets are gone, as after a week", func(ctx context.Context) error {
				_, err := kadm.NewClient(b.client).DeleteGroup(ctx, b.cfg.Group)
				return err
			})
		},
		"has no checkpoint, but the group has read": func(t *testing.T, b *broker) {
			// Another partition, or an earlier release, has written to the new topic.
			brokertest.Retry(t, "the topic is made again", func(ctx context.Context) error { return b.prepareOutput(ctx, b.client, b.cfg.State) })
			b.awaitChanges(t)
			require.NoError(t, b.client.ProduceSync(t.Context(), &kgo.Record{Topic: b.cfg.State, Key: []byte(claimKey), Value: []byte{}}).FirstErr())
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			b := newBroker(t, 1)
			b.Publish(t, []connectors.Message{brokertest.Event("a", 1000, 1), brokertest.Event("a", 3000, 1)})
			brokertest.Drain(t, b)
			b.LoseState(t)
			erase(t, b)
			err := brokertest.Refusal(t, b)
			require.ErrorIs(t, err, connectors.ErrStateLost)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestAnOlderCheckpointIsLostState(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.Publish(t, brokertest.Events("a", 1))
	brokertest.Drain(t, b)
	_, backup := b.Open(t, 0)

	var ahead kadm.Offsets
	ahead.AddOffset(b.cfg.Topic, 0, 99, -1)
	brokertest.Retry(t, "an operator has reset the offset, which proves nothing", func(ctx context.Context) error {
		return kadm.NewClient(b.client).CommitAllOffsets(ctx, b.cfg.Group, ahead)
	})
	b.Publish(t, brokertest.Events("a", 1))
	brokertest.Drain(t, b)

	lease, _ := b.Open(t, 0)
	require.NoError(t, lease.Commit(t.Context(), brokertest.Whole(nil, backup)))
	err := brokertest.Refusal(t, b)
	require.ErrorIs(t, err, connectors.ErrStateLost)
	require.ErrorContains(t, err, "is at offset 1, but one at offset 2")
}

func TestANewGroupMayShareATopicOfResults(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	b.Publish(t, []connectors.Message{brokertest.Event("a", 1000, 1), brokertest.Event("a", 3000, 1)})
	brokertest.Drain(t, b)
	once := len(b.Output(t)[0].Results)
	brokertest.Drain(t, configured{b, Config{Brokers: b.cfg.Brokers, Topic: b.cfg.Topic, Group: b.cfg.Group + ".second", Results: b.cfg.Results}})
	brokertest.Await(t, "both groups' results are there", func() bool { return len(b.Output(t)[0].Results) == 2*once })
}

func TestWindowTimestamps(t *testing.T) {
	t.Parallel()
	b := newBroker(t, 1)
	workers := configured{b, b.cfg}
	workers.workers.WindowTimestamps = true
	b.Publish(t, []connectors.Message{brokertest.Event("a", 1000, 1), brokertest.Event("a", 3000, 1)})
	b.configure(t, b.cfg.Results, "retention.ms", strconv.FormatInt(time.Hour.Milliseconds(), 10))
	require.ErrorContains(t, brokertest.Refusal(t, workers), "older than 1h: raise its retention.ms")
	b.configure(t, b.cfg.Results, "message.timestamp.type", "LogAppendTime")
	require.ErrorContains(t, brokertest.Refusal(t, workers), "it must be CreateTime")

	b.deleteTopic(t, b.cfg.Results)
	brokertest.Drain(t, workers)
	b.client.PurgeTopicsFromClient(b.cfg.Results)
	stamps := map[string]int64{}
	brokertest.Await(t, "the results are committed", func() bool {
		b.read(t, b.cfg.Results, func(r *kgo.Record) { stamps[string(r.Value)] = r.Timestamp.UnixMilli() })
		return len(stamps) > 0
	})
	require.Equal(t, map[string]int64{"a session:300ms 1000..1300 on_time 1": 1299, "a tumbling:2s 0..2000 on_time 1": 1999}, stamps)
}
