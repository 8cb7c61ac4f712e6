package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/natsjs"
)

type natsCmd struct {
	natsFlags `embed:""`

	Subject    string   `group:"NATS" placeholder:"S" help:"The input subject. Producers publish on S.KEY, and the stream chooses the partition from KEY. Required."`
	Stream     string   `group:"NATS" placeholder:"NAME" help:"The stream that holds the input. Default: the stream that has the subject. It is created if there is none."`
	Partitions int      `group:"NATS" placeholder:"N" help:"The number of input partitions. Default: the number in the stream's subject transform, or 8 for a new stream."`
	Prefix     string   `group:"NATS" placeholder:"P" help:"The prefix of the output subjects. Results go to P.results.N, and dead letters to P.dead.N. Default: tidemark.GROUP."`
	MaxBytes   int64    `group:"NATS" placeholder:"BYTES" help:"The size limit of each stream that the worker creates. Default: no limit."`
	MaxAge     duration `group:"NATS" placeholder:"D" help:"Delete results and dead letters that are older than this. Default: keep them."`

	workerFlags `embed:""`
}

func (*natsCmd) Help() string {
	return `The worker reads JSON events from a stream, and publishes each result exactly once. To add a worker, start the same command again.

Examples:

  # Events on trips.ZONE; results on tidemark.fares.results.*
  tidemark nats --server nats://localhost:4222 --subject trips --group fares \
      --time pickup --key zone --window 1m --agg 'count,sum(fare)' --delay 5s --lateness 1m

  # In a checkout of tidemark: a demonstration that starts its own server
  go run ./examples/nats`
}

func (c *natsCmd) Run(ctx context.Context, con *console) error {
	if c.Server == "" {
		return usageError(fmt.Errorf("%w; to see workers run without a server of your own, try \"go run ./examples/nats\" in a checkout of tidemark", errNoServer))
	}
	var hide secrets
	if err := c.checkLogin(&hide); err != nil {
		return err
	}
	if c.Subject == "" {
		return usageError(errors.New("--subject must name the input, such as --subject events for events.KEY"))
	}
	return c.work(ctx, con, &hide, c.runJob)
}

func (c *natsCmd) runJob(ctx context.Context, job *connectors.Job, log *slog.Logger) error {
	conn, err := c.connect(
		nats.Name("tidemark "+c.Group), nats.MaxReconnects(-1),
		nats.PingInterval(time.Duration(c.SessionTimeout)), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("disconnected from NATS; trying to reconnect", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected again", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("the NATS connection reported an error", "error", err)
		}),
	)
	if err != nil {
		return err
	}
	defer conn.Close()
	log.Info("connected", "server", conn.ConnectedAddr())
	return natsjs.Run(ctx, conn, job, natsjs.Config{
		Subject: c.Subject, Stream: c.Stream, Partitions: c.Partitions, Group: c.Group, Prefix: c.Prefix,
		Domain: c.Domain, MaxBytes: c.MaxBytes, MaxAge: time.Duration(c.MaxAge), Replicas: c.Replicas, SessionTimeout: time.Duration(c.SessionTimeout),
	})
}
