package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tidemark/tidemark/connectors/internal/runner"
)

// maxBatchBytes is a little under what a broker takes by default.
const maxBatchBytes = 1_000_000

// layout is what the worker has learned of its topics.
type layout struct {
	partitions map[string]int32
	batchBytes int
}

// prepare creates the missing topics, and checks that all can serve.
func (w *worker) prepare(ctx context.Context) error {
	client, err := w.cfg.newClient()
	if err != nil {
		return err
	}
	defer client.Close()
	admin, c := kadm.NewClient(client), w.cfg

	inputs, err := countPartitions(ctx, admin, c.Topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return badConfig("the input topic %s does not exist", c.Topic)
	} else if err != nil {
		return fmt.Errorf("asking Kafka about topic %s: %w", c.Topic, err)
	}
	w.layout = layout{partitions: map[string]int32{c.Topic: inputs}, batchBytes: maxBatchBytes}
	for _, topic := range []string{c.Results, c.DeadLetters, c.State} {
		// A new topic takes a moment to reach every broker.
		for backoff := new(runner.Backoff); ; {
			if err = w.prepareOutput(ctx, admin, topic); !kerr.IsRetriable(err) || !backoff.Wait(ctx) {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("topic %s: %w", topic, err)
		}
	}
	if states := w.partitions[c.State]; states != inputs {
		return badConfig("topic %s has %d partitions and the state topic %s has %d: keys have moved, so start a new group",
			c.Topic, inputs, c.State, states)
	}
	return nil
}

func countPartitions(ctx context.Context, admin *kadm.Client, topic string) (int32, error) {
	topics, err := admin.ListTopics(ctx, topic)
	if err != nil {
		return 0, err
	}
	detail := topics[topic]
	if detail.Err == nil && len(detail.Partitions) == 0 {
		return 0, kerr.UnknownTopicOrPartition
	}
	return int32(len(detail.Partitions)), detail.Err
}

func (w *worker) prepareOutput(ctx context.Context, admin *kadm.Client, topic string) (err error) {
	w.partitions[topic], err = countPartitions(ctx, admin, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		w.partitions[topic], err = w.create(ctx, admin, topic)
	}
	if err != nil {
		return err
	}
	described, err := admin.DescribeTopicConfigs(ctx, topic)
	if err != nil {
		return err
	}
	settings, err := described.On(topic, nil)
	if err = cmp.Or(err, settings.Err); err != nil {
		return err
	}
	for _, setting := range settings.Configs {
		switch value := setting.MaybeValue(); setting.Key {
		case "cleanup.policy":
			if topic == w.cfg.State && value != "compact" {
				return badConfig("its cleanup.policy is %s, which would delete checkpoints: it must be compact", value)
			}
		case "max.message.bytes":
			if limit, err := strconv.Atoi(value); err == nil {
				w.batchBytes = min(w.batchBytes, limit)
			}
		}
	}
	if w.batchBytes < 2*runner.HeaderRoom {
		return badConfig("its max.message.bytes must be at least %d", 2*runner.HeaderRoom)
	}
	return nil
}

func (w *worker) create(ctx context.Context, admin *kadm.Client, topic string) (partitions int32, err error) {
	var settings map[string]*string
	if topic == w.cfg.State {
		// Compaction spares the open segment, which by default grows to 1 GiB.
		settings = map[string]*string{"cleanup.policy": new("compact"), "segment.bytes": new("67108864")}
	}
	partitions = w.partitions[w.cfg.Topic]
	_, err = admin.CreateTopic(ctx, partitions, int16(cmp.Or(w.cfg.Replicas, -1)), settings, topic)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return countPartitions(ctx, admin, topic)
	} else if err == nil {
		w.log.Info("topic created", "topic", topic, "partitions", partitions)
	}
	return partitions, err
}
