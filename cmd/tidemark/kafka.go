package main

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/kafka"
)

type kafkaCmd struct {
	Brokers     []string `group:"Kafka" short:"b" aliases:"bootstrap-server" env:"KAFKA_BROKERS" placeholder:"HOST:PORT" help:"Brokers to start from, such as localhost:9092."`
	Topic       string   `group:"Kafka" placeholder:"T" help:"The input, partitioned by key."`
	Results     string   `group:"Kafka" placeholder:"T" help:"The topic of the results. Read it with isolation.level=read_committed. Default GROUP.results."`
	DeadLetters string   `group:"Kafka" placeholder:"T" help:"The topic of unreadable messages and dropped events. Default GROUP.dead."`
	State       string   `group:"Kafka" placeholder:"T" help:"The compacted topic of the checkpoints. Default GROUP.state."`

	workerFlags `embed:""`

	SASL     string `group:"Security" name:"sasl" placeholder:"M" enum:"plain,scram-sha-256,scram-sha-512," default:"" help:"plain, scram-sha-256 or scram-sha-512."`
	User     string `group:"Security" env:"KAFKA_USER" placeholder:"NAME" help:"The user's name, for --sasl."`
	Password secret `group:"Security" env:"KAFKA_PASSWORD" placeholder:"TEXT" help:"The user's password. Prefer the variable: others can see a command line."`
}

func (*kafkaCmd) Help() string {
	return `Start the same command again to scale out. Each result is committed exactly once.

Examples:

  # Results go to the topic fares.results
  tidemark kafka --brokers localhost:9092 --topic trips --group fares \
      --time pickup --key zone --window 1m --agg 'count,sum(fare)' --delay 5s --lateness 1m

  # The password is in KAFKA_PASSWORD
  tidemark kafka --brokers kafka.example.com:9093 --tls --sasl scram-sha-512 --user app \
      --topic clicks --group visits --time ts --key user --window session:30m --delay 1m --idle 5m`
}

func (c *kafkaCmd) Run(ctx context.Context, con *console) error {
	switch {
	case len(c.Brokers) == 0:
		return usageError(errors.New("--brokers or KAFKA_BROKERS must name a broker, such as localhost:9092"))
	case c.Topic == "":
		return usageError(errors.New("--topic must name the input"))
	case (c.SASL == "") != (c.User == "") || (c.SASL == "") != (c.Password == ""):
		return usageError(errors.New("--sasl, --user and --password go together"))
	}
	var hide secrets
	hide.add(string(c.Password))
	return c.work(ctx, con, &hide, c.runJob)
}

func (c *kafkaCmd) runJob(ctx context.Context, job *connectors.Job, secure *tls.Config, _ *slog.Logger) error {
	var options []kgo.Opt
	if secure != nil {
		options = append(options, kgo.DialTLSConfig(secure))
	}
	if c.SASL != "" {
		options = append(options, kgo.SASL(c.mechanism()))
	}
	return kafka.Run(ctx, job, kafka.Config{
		Brokers: c.Brokers, Options: options, Topic: c.Topic, Group: c.Group,
		Results: c.Results, DeadLetters: c.DeadLetters, State: c.State,
		Replicas: c.Replicas, SessionTimeout: time.Duration(c.SessionTimeout),
	})
}

func (c *kafkaCmd) mechanism() sasl.Mechanism {
	switch auth := (scram.Auth{User: c.User, Pass: string(c.Password)}); c.SASL {
	case "scram-sha-256":
		return auth.AsSha256Mechanism()
	case "scram-sha-512":
		return auth.AsSha512Mechanism()
	}
	return plain.Auth{User: c.User, Pass: string(c.Password)}.AsMechanism()
}
