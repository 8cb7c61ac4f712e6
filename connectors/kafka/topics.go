package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tidemark/tidemark/connectors/internal/runner"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
)

// maxBatchBytes is a little under what a broker takes by default.
const maxBatchBytes = 1_000_000

// layout is what the worker has learned of its topics.
type layout struct {
	partitions map[string]int32
	tasks      []partition.Task
	inputID    string
	stateIDs   map[string]string // by topic
	// retention is the time limit of the results, or 0 if they have none.
	retention  time.Duration
	batchBytes int
	replicas   int // of a new topic
}

// prepare creates the missing topics, and checks the settings of all of them.
func (w *worker) prepare(ctx context.Context) error {
	client, err := w.cfg.newClient()
	if err != nil {
		return err
	}
	defer client.Close()
	c := w.cfg

	input, err := describe(ctx, client, c.Topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return badConfig("the input topic %s does not exist", c.Topic)
	} else if err != nil {
		return fmt.Errorf("asking Kafka about topic %s: %w", c.Topic, w.vet(err, "Read on topic "+c.Topic))
	}
	w.layout = layout{
		partitions: map[string]int32{c.Topic: input.partitions}, inputID: input.id, stateIDs: map[string]string{}, batchBytes: maxBatchBytes,
		// The broker's own default is a single replica, unless someone has thought of changing it.
		replicas: cmp.Or(c.Replicas, max(input.replicas, min(3, input.brokers))),
	}
	if err := w.persist(ctx, func() error { return w.checkInputPolicy(ctx, client) }); err != nil {
		return err
	}
	if err := w.persist(ctx, func() error { return w.findGroup(ctx, client) }); err != nil {
		return err
	}
	for _, topic := range c.outputs(w.job) {
		if err := w.persist(ctx, func() error { return w.prepareOutput(ctx, client, topic) }); err != nil {
			return fmt.Errorf("topic %s: %w", topic, err)
		}
		if found, needed := w.partitions[topic], w.partitionsFor(topic); (w.isOwn(topic) || w.holdsState(topic)) && found != needed {
			return badConfig("topic %s has %d partitions, and this job needs %d: it was created for another repartition or input, so start a new group", topic, found, needed)
		}
	}
	return nil
}

// persist retries call for as long as its error is temporary. For example, a new topic takes a moment to reach
// every broker.
func (w *worker) persist(ctx context.Context, call func() error) error {
	for backoff := new(runner.Backoff); ; {
		err := call()
		if !kerr.IsRetriable(err) || !backoff.Wait(ctx) {
			return err
		}
		if !errors.Is(err, kerr.UnknownTopicOrPartition) {
			w.log.Warn("waiting for Kafka", "error", err)
		}
	}
}

// checkInputPolicy ends the worker if the input is compacted. A reader cannot tell the gaps that this leaves from those of aborted transactions.
func (w *worker) checkInputPolicy(ctx context.Context, client *kgo.Client) error {
	if w.job.AcceptsLoss() {
		return nil
	}
	topic := w.cfg.Topic
	settings, err := settingsOf(ctx, client, topic)
	if err != nil {
		return fmt.Errorf("asking whether topic %s is compacted: %w", topic, w.vet(err, "DescribeConfigs on topic "+topic))
	}
	if policy := settings["cleanup.policy"]; strings.Contains(policy, "compact") {
		return w.refuse(runner.Thinned(fmt.Sprintf("the cleanup.policy of topic %s is %s, which keeps only the last event of each key", topic, policy), "set it to delete"))
	}
	return nil
}

func (w *worker) isOwn(topic string) bool {
	return w.job.OwnPartitions() > 0 && (topic == w.cfg.Repartition || topic == w.cfg.ownState())
}

func (w *worker) holdsState(topic string) bool {
	return topic == w.cfg.State || w.isOwn(topic) && topic == w.cfg.ownState()
}

func (w *worker) partitionsFor(topic string) int32 {
	if w.isOwn(topic) {
		return int32(w.job.OwnPartitions())
	}
	return w.partitions[w.cfg.Topic]
}

type description struct {
	// id is empty before Kafka 2.8.
	id                string
	partitions        int32
	replicas, brokers int
}

// describe sends its own metadata request, because the admin client could answer from its cache.
func describe(ctx context.Context, client kmsg.Requestor, topic string) (description, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return description{}, err
	}
	if len(response.Topics) != 1 {
		return description{}, kerr.UnknownTopicOrPartition
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil || len(found.Partitions) == 0 {
		return description{}, cmp.Or[error](err, kerr.UnknownTopicOrPartition)
	}
	id := ""
	if found.TopicID != [16]byte{} {
		id = base64.RawURLEncoding.EncodeToString(found.TopicID[:])
	}
	return description{id, int32(len(found.Partitions)), len(found.Partitions[0].Replicas), len(response.Brokers)}, nil
}

// checkInput ends the worker if the input has gained partitions, or is a new topic.
func (w *worker) checkInput(ctx context.Context, client *kgo.Client) error {
	input, err := describe(ctx, client, w.cfg.Topic)
	if err != nil {
		return fmt.Errorf("asking Kafka about topic %s: %w", w.cfg.Topic, w.vet(err, "Read on topic "+w.cfg.Topic))
	}
	if err := sameTopic(w.cfg.Topic, w.inputID, input.id); err != nil {
		return w.refuse(err)
	}
	if input.partitions > w.partitions[w.cfg.Topic] {
		return w.grown()
	}
	return nil
}

func sameTopic(name, was, is string) error {
	if was == "" || is == "" || was == is {
		return nil
	}
	return runner.Rewound("topic %s was deleted and made again: its ID was %s, and is %s", name, was, is)
}

// occupied returns how many partitions of the input hold records.
func (w *worker) occupied(ctx context.Context, client *kgo.Client) (n int, err error) {
	admin := kadm.NewClient(client)
	starts, startErr := admin.ListStartOffsets(ctx, w.cfg.Topic)
	ends, endErr := admin.ListEndOffsets(ctx, w.cfg.Topic)
	if err := cmp.Or(startErr, endErr, starts.Error(), ends.Error()); err != nil {
		return 0, fmt.Errorf("asking for the offsets of topic %s: %w", w.cfg.Topic, w.vet(err, "Read on topic "+w.cfg.Topic))
	}
	ends.Each(func(end kadm.ListedOffset) {
		if start, _ := starts.Lookup(end.Topic, end.Partition); end.Offset > start.Offset {
			n++
		}
	})
	return n, nil
}

func (w *worker) grown() error {
	return w.refuse(badConfig("topic %s has grown beyond %d partitions: keys have moved, so start a new group", w.cfg.Topic, w.partitions[w.cfg.Topic]))
}

func (w *worker) prepareOutput(ctx context.Context, client *kgo.Client, topic string) error {
	admin := kadm.NewClient(client)
	found, err := describe(ctx, client, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		if err := w.create(ctx, admin, topic); err != nil {
			return w.vet(err, "Create on topic "+topic+", or create it for the worker")
		}
		found, err = describe(ctx, client, topic)
	}
	if err != nil {
		return w.vet(err, "Write on topic "+topic)
	}
	if w.partitions[topic] = found.partitions; w.holdsState(topic) {
		w.stateIDs[topic] = found.id
	}
	if err := w.readSettings(ctx, client, topic); err != nil {
		return w.vet(err, "DescribeConfigs on topic "+topic)
	}
	if found.replicas == 1 && w.replicas > 1 {
		w.log.Warn("the topic has one replica, and is lost with its broker; add some with kafka-reassign-partitions", "topic", topic)
	}
	return nil
}

func settingsOf(ctx context.Context, client *kgo.Client, topic string) (map[string]string, error) {
	described, err := kadm.NewClient(client).DescribeTopicConfigs(ctx, topic)
	if err != nil {
		return nil, err
	}
	found, err := described.On(topic, nil)
	settings := map[string]string{}
	for _, setting := range found.Configs {
		settings[setting.Key] = setting.MaybeValue()
	}
	return settings, cmp.Or(err, found.Err)
}

func (w *worker) readSettings(ctx context.Context, client *kgo.Client, topic string) error {
	settings, err := settingsOf(ctx, client, topic)
	if err != nil {
		return err
	}
	if limit, err := strconv.Atoi(settings["max.message.bytes"]); err == nil {
		w.batchBytes = min(w.batchBytes, limit)
	}
	if milli, err := strconv.ParseInt(settings["retention.ms"], 10, 64); err == nil && topic == w.cfg.Results {
		w.retention = eventtime.UnixMilli(max(milli, 0)).Sub(0) // which does not overflow
	}
	switch policy, known := settings["cleanup.policy"]; {
	case known && w.holdsState(topic) && policy != "compact":
		return badConfig("its cleanup.policy is %s, which would delete checkpoints: it must be compact", policy)
	case !w.holdsState(topic) && strings.Contains(policy, "compact"):
		return badConfig("its cleanup.policy is %s, which would keep only the last record of each key: it must be delete", policy)
	case w.hasWindowTimestamps(topic) && settings["message.timestamp.type"] == "LogAppendTime":
		return badConfig("its message.timestamp.type is LogAppendTime, which would replace the windows' timestamps: it must be CreateTime")
	case w.batchBytes < 2*runner.HeaderRoom:
		return badConfig("its max.message.bytes must be at least %d", 2*runner.HeaderRoom)
	}
	return nil
}

func (w *worker) hasWindowTimestamps(topic string) bool {
	return w.cfg.WindowTimestamps && topic == w.cfg.Results
}

// create leaves alone a topic that another worker has just created.
func (w *worker) create(ctx context.Context, admin *kadm.Client, topic string) error {
	// The broker's default may be either policy.
	settings := map[string]*string{"cleanup.policy": new("delete")}
	switch {
	case w.holdsState(topic):
		settings["cleanup.policy"] = new("compact")
	case w.isOwn(topic):
		settings["retention.ms"], settings["retention.bytes"] = new("-1"), new("-1") // the workers delete what they have committed
	case w.hasWindowTimestamps(topic):
		settings["retention.ms"], settings["message.timestamp.type"] = new("-1"), new("CreateTime")
	}
	if w.holdsState(topic) || w.isOwn(topic) {
		// Cleaning spares the open segment, which by default grows to 1 GiB.
		settings["segment.bytes"] = new("67108864")
	}
	partitions := w.partitionsFor(topic)
	_, err := admin.CreateTopic(ctx, partitions, int16(w.replicas), settings, topic)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	} else if err == nil {
		w.log.Info("topic created", "topic", topic, "partitions", partitions, "replicas", w.replicas)
	}
	return err
}
