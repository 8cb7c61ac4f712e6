package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/kafka"
)

type kafkaCmd struct {
	kafkaFlags `embed:""`

	Topic            string `group:"Kafka" placeholder:"T" help:"The input topic. It must exist, and must not be compacted. Required."`
	Results          string `group:"Kafka" placeholder:"T" help:"The topic for the results. Read it with isolation.level=read_committed. Default: GROUP.results."`
	DeadLetters      string `group:"Kafka" placeholder:"T" help:"The topic for unreadable messages and dropped events. Default: GROUP.dead."`
	State            string `group:"Kafka" placeholder:"T" help:"The compacted topic for the checkpoints. Default: GROUP.state."`
	RepartitionTopic string `group:"Kafka" placeholder:"T" help:"The topic for the repartitioned events. The checkpoints of its partitions go to T.state. Default: GROUP.repartition."`
	RecordKey        string `group:"Kafka" placeholder:"F" enum:"joined,json" default:"joined" help:"How to encode the key of a result's record. With joined, it is the values of the --key columns, separated by the byte 0xFF. With json, it is a string, or an array for several columns. Default: joined."`
	RecordTime       string `group:"Kafka" placeholder:"F" enum:"commit,window" default:"commit" help:"The timestamp of a result's record: commit for the time of the commit, or window for the last millisecond of its window. Kafka's retention uses this timestamp. Default: commit."`

	GroupProtocol      string   `group:"Kafka" placeholder:"P" enum:"classic,consumer" default:"classic" help:"The consumer group protocol: classic, or consumer for KIP-848, in which the broker sets the session timeout. Default: classic."`
	TransactionTimeout duration `group:"Kafka" placeholder:"D" default:"1m" help:"How long a commit may take. It must not exceed the broker's transaction.max.timeout.ms. Default: ${default}."`

	workerFlags `embed:""`
}

func (*kafkaCmd) Help() string {
	return `The worker reads JSON events from a topic, and commits each result exactly once. To add a worker, start the same command again.

Examples:

  # Results go to the topic fares.results
  tidemark kafka --brokers localhost:9092 --topic trips --group fares \
      --time pickup --key zone --window 1m --agg 'count,sum(fare)' --delay 5s --lateness 1m

  # The password is in KAFKA_PASSWORD
  tidemark kafka --brokers kafka.example.com:9093 --tls --sasl scram-sha-512 --user app \
      --topic clicks --group visits --keyed --time ts --key user --window session:30m --delay 1m --idle 5m

  # The ten busiest pages
  tidemark kafka --brokers localhost:9092 --topic clicks --group pages \
      --time _broker.time --key page --window 1m --top 10 --delay 5s --idle 1m`
}

func (c *kafkaCmd) Run(ctx context.Context, con *console) error {
	var hide secrets
	options, err := c.clientOptions(ctx, &hide)
	if err != nil {
		return err
	}
	if c.Topic == "" {
		return usageError(errors.New("--topic must name the input"))
	}
	if c.GroupProtocol == "consumer" {
		options = append(options, kgo.ServerSideBalancer())
	}
	c.jsonKeys = c.RecordKey == "json"
	return c.work(ctx, con, &hide, func(ctx context.Context, job *connectors.Job, _ *slog.Logger) error {
		return kafka.Run(ctx, job, kafka.Config{
			Brokers: c.Brokers, Options: options, Topic: c.Topic, Group: c.Group,
			Results: c.Results, DeadLetters: c.DeadLetters, State: c.State, Repartition: c.RepartitionTopic, WindowTimestamps: c.RecordTime == "window",
			Replicas: c.Replicas, SessionTimeout: time.Duration(c.SessionTimeout), TransactionTimeout: time.Duration(c.TransactionTimeout),
		})
	})
}
