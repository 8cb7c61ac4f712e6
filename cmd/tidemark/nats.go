package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/natsjs"
)

type natsCmd struct {
	Demo bool `help:"Show it working: start a server inside this process, run three workers, cut one off, and check the results. Takes no other flag."`

	Server     string `group:"NATS" short:"s" aliases:"servers" env:"NATS_URL" placeholder:"URLS" help:"Servers, with commas between, such as nats://localhost:4222."`
	Subject    string `group:"NATS" placeholder:"S" help:"The input. Producers publish on S.KEY, and the stream partitions by KEY."`
	Stream     string `group:"NATS" placeholder:"NAME" help:"The input's stream. Default: found by the subject, or else created."`
	Partitions int    `group:"NATS" placeholder:"N" help:"Default: as the stream has it, and 8 for a new one."`
	Prefix     string `group:"NATS" placeholder:"P" help:"Results go to P.results.N, and dead letters to P.dead.N. Default tidemark.GROUP."`

	workerFlags `embed:""`

	Creds    string `group:"Security" env:"NATS_CREDS" placeholder:"FILE" help:"A credentials file, with a JWT and a seed."`
	NKey     string `group:"Security" name:"nkey" env:"NATS_NKEY" placeholder:"FILE" help:"A file with an NKey seed."`
	User     string `group:"Security" env:"NATS_USER" placeholder:"NAME" help:"The user's name."`
	Password secret `group:"Security" env:"NATS_PASSWORD" placeholder:"TEXT" help:"The user's password. Prefer the variable: others can see a command line."`
	Token    secret `group:"Security" env:"NATS_TOKEN" placeholder:"TEXT" help:"A token, likewise."`
}

func (*natsCmd) Help() string {
	return `Start the same command again to scale out. Each result is published exactly once.

Examples:

  # Nothing else need be installed
  tidemark nats --demo

  # Events on trips.ZONE; results on tidemark.fares.results.*
  tidemark nats --server nats://localhost:4222 --subject trips --group fares \
      --time pickup --key zone --window 1m --agg 'count,sum(fare)' --delay 5s --lateness 1m`
}

func (c *natsCmd) Run(ctx context.Context, con *console) error {
	if c.Demo {
		if c.Subject+c.Group+c.Time != "" || len(c.Window) > 0 {
			return usageError(errors.New("--demo brings its own server, events and job"))
		}
		return natsDemo(ctx, con)
	}
	var hide secrets
	hide.add(string(c.Password), string(c.Token))
	if err := checkServers(c.Server, &hide); err != nil {
		return usageError(err)
	}
	if c.Subject == "" {
		return usageError(errors.New("--subject must name the input, such as --subject events for events.KEY"))
	}
	return c.work(ctx, con, &hide, c.runJob)
}

// checkServers notes the secrets in the URLs. Its errors quote none of them: a
// parser's would show the very part of a password that confused it.
func checkServers(list string, hide *secrets) error {
	for i, server := range strings.Split(list, ",") {
		if server = strings.TrimSpace(server); server == "" {
			return errors.New("--server or NATS_URL must name a server, such as nats://localhost:4222; or try --demo")
		}
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return fmt.Errorf("--server: URL number %d is malformed; a password with special characters is better given in NATS_PASSWORD", i+1)
		}
		if password, ok := u.User.Password(); ok {
			hide.add(u.User.String(), password)
		} else {
			hide.add(u.User.String(), u.User.Username()) // a token
		}
	}
	return nil
}

func (c *natsCmd) runJob(ctx context.Context, job *connectors.Job, secure *tls.Config, log *slog.Logger) error {
	options, err := c.security(secure)
	if err != nil {
		return usageError(err)
	}
	conn, err := nats.Connect(c.Server, append(options,
		nats.Name("tidemark "+c.Group), nats.MaxReconnects(-1), nats.Timeout(10*time.Second),
		nats.PingInterval(time.Duration(c.SessionTimeout)), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("disconnected", "error", err) }),
		nats.ReconnectHandler(func(conn *nats.Conn) { log.Info("connected again", "server", conn.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("the server reports a fault", "error", err)
		}),
	)...)
	if err != nil {
		return fmt.Errorf("connecting to NATS: %w", err)
	}
	defer conn.Close()
	log.Info("connected", "server", conn.ConnectedAddr())
	return natsjs.Run(ctx, conn, job, natsjs.Config{
		Subject: c.Subject, Stream: c.Stream, Partitions: c.Partitions, Group: c.Group, Prefix: c.Prefix,
		Replicas: c.Replicas, SessionTimeout: time.Duration(c.SessionTimeout),
	})
}

func (c *natsCmd) security(secure *tls.Config) ([]nats.Option, error) {
	options := []nats.Option{nats.UserInfo(c.User, string(c.Password)), nats.Token(string(c.Token))}
	if secure != nil {
		options = append(options, nats.Secure(secure))
	}
	if c.Creds != "" {
		options = append(options, nats.UserCredentials(c.Creds))
	}
	if c.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return nil, fmt.Errorf("--nkey: %w", err)
		}
		options = append(options, option)
	}
	return options, nil
}
