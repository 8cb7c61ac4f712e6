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

	Subject    string   `group:"NATS" placeholder:"S" help:"The input. Producers publish on S.KEY, and the stream partitions by KEY."`
	Stream     string   `group:"NATS" placeholder:"NAME" help:"The input's stream. Default: found by the subject, or else created."`
	Partitions int      `group:"NATS" placeholder:"N" help:"Default: as the stream has it, and 8 for a new one."`
	Prefix     string   `group:"NATS" placeholder:"P" help:"Results go to P.results.N, and dead letters to P.dead.N. Default tidemark.GROUP."`
	MaxBytes   int64    `group:"NATS" placeholder:"BYTES" help:"The size of each stream that is created. Default: no limit."`
	MaxAge     duration `group:"NATS" placeholder:"D" help:"Delete results and dead letters that are older than this. Default: keep them."`

	workerFlags `embed:""`
}

func (*natsCmd) Help() string {
	return `Start the same command again to scale out. Each result is published exactly once.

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
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("disconnected", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected again", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("the server reports a fault", "error", err)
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
