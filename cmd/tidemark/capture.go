package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/capture"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

type captureCmd struct {
	Kafka captureKafkaCmd `cmd:"" help:"Record a Kafka topic."`
	NATS  captureNATSCmd  `cmd:"" name:"nats" help:"Record a JetStream stream."`
}

func (*captureCmd) Help() string {
	return `Writes the records as JSON Lines in order of arrival, and prints the tune command to run next. It joins no consumer group and commits no offsets, so it does not disturb other readers.

Examples:

  tidemark capture kafka --brokers localhost:9092 --topic trips --out trips.jsonl
  tidemark capture nats --server localhost:4222 --subject trips --last 1h --out trips.jsonl`
}

type captureKafkaCmd struct {
	kafkaFlags `embed:""`

	Topic string `group:"Kafka" placeholder:"T" help:"The topic to record. Only committed records are read."`

	captureFlags `embed:""`
}

func (*captureKafkaCmd) Help() string {
	return `Examples:

  # The newest million records
  tidemark capture kafka --brokers localhost:9092 --topic trips --out trips.jsonl

  # Measure the true arrival times, for a topic whose timestamps are set by the producers
  tidemark capture kafka --brokers localhost:9092 --topic trips --live 10m --out trips.jsonl`
}

func (c *captureKafkaCmd) Run(ctx context.Context, con *console) error {
	var hide secrets
	options, err := c.clientOptions(ctx, &hide)
	if err != nil {
		return err
	}
	if c.Topic == "" {
		return usageError(errors.New("--topic must name the topic"))
	}
	return hide.inError(c.record(ctx, con, capture.Kafka(append(options, kgo.SeedBrokers(c.Brokers...)), c.Topic)))
}

type captureNATSCmd struct {
	natsFlags `embed:""`

	Subject string `group:"NATS" placeholder:"S" help:"Record only the messages on this subject and the subjects below it. It may contain wildcards."`
	Stream  string `group:"NATS" placeholder:"NAME" help:"The stream to record. Default: the stream that has the subject."`

	captureFlags `embed:""`
}

func (*captureNATSCmd) Help() string {
	return `Example:

  tidemark capture nats --server localhost:4222 --subject trips --last 1h --out trips.jsonl`
}

func (c *captureNATSCmd) Run(ctx context.Context, con *console) error {
	var hide secrets
	if err := c.checkLogin(&hide); err != nil {
		return err
	}
	if c.Subject+c.Stream == "" {
		return usageError(errors.New("--subject or --stream must name what to record"))
	}
	return hide.inError(c.record(ctx, con, func(ctx context.Context, s capture.Stretch, emit func(capture.Record) error) error {
		conn, err := c.connect(nats.Name("tidemark capture"), nats.NoCallbacksAfterClientClose(),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { con.notef("warning: %v", hide.inError(err)) }))
		if err != nil {
			return err
		}
		defer conn.Close()
		js, err := jetstream.New(conn)
		if c.Domain != "" {
			js, err = jetstream.NewWithDomain(conn, c.Domain)
		}
		if err != nil {
			return err
		}
		return capture.NATS(js, c.Stream, c.Subject)(ctx, s, emit)
	}))
}

// captureFlags say which records are written, and where.
type captureFlags struct {
	Last    duration `group:"Range" placeholder:"D" help:"Capture the records of the last D, such as 1h."`
	From    moment   `group:"Range" placeholder:"TIME" help:"Capture the records from this time on, such as 2024-05-01T12:00:00Z. A time without a zone is in UTC."`
	Until   moment   `group:"Range" placeholder:"TIME" help:"Capture only the records before this time. Default: now."`
	Live    duration `group:"Range" placeholder:"D" help:"Wait for D, and capture the records that arrive meanwhile."`
	Records int64    `group:"Range" short:"n" placeholder:"N" help:"Capture at most N records. With --from or --live these are the first N, and otherwise the newest N. Default: 1000000, or no limit with --last, --from or --live."`

	Out         string `group:"Output" placeholder:"FILE" help:"Write to this file. Default: standard output."`
	BrokerField string `group:"Output" placeholder:"NAME" default:"_broker" help:"The name of the field that is added to each event. It holds the record's partition, offset, key and times. Default: ${default}."`
}

const defaultRecords = 1_000_000

func (f *captureFlags) stretch() (s capture.Stretch, err error) {
	s = capture.Stretch{From: f.From.Time, Until: f.Until.Time, Live: time.Duration(f.Live)}
	switch {
	case f.Records < 0:
		err = errors.New("--records must not be negative")
	case f.Live > 0 && (f.Last > 0 || !s.From.IsZero() || !s.Until.IsZero()):
		err = errors.New("--live records only new messages, so it takes no --last, --from or --until")
	case f.Last > 0 && !s.From.IsZero():
		err = errors.New("give --last or --from, not both")
	case !s.Until.IsZero() && !s.From.Before(s.Until):
		err = errors.New("--from must be before --until")
	case f.Live > 0 || !s.From.IsZero():
		s.First = f.Records
	case f.Last > 0:
		s.From, s.Newest = cmp.Or(s.Until, time.Now()).Add(-time.Duration(f.Last)), f.Records
	default:
		s.Newest = cmp.Or(f.Records, defaultRecords)
	}
	return s, usageError(err)
}

var plainName = regexp.MustCompile(`^\w+$`)

func (f *captureFlags) record(ctx context.Context, con *console, source capture.Source) error {
	stretch, err := f.stretch()
	if err != nil {
		return err
	}
	if !plainName.MatchString(f.BrokerField) {
		return usageError(errors.New("--broker-field must be letters, digits and _"))
	}
	out, finish := con.stdout, func() error { return nil }
	if f.Out != "" && f.Out != "-" {
		file, err := capture.OpenFile(f.Out)
		if err != nil {
			return usageError(fmt.Errorf("--out: %w", err))
		}
		out, finish = file, file.Close
	}
	if f.Live > 0 {
		con.notef("recording for %v; Ctrl-C ends it sooner", f.Live)
	}
	sum, err := capture.Write(ctx, out, source, stretch, f.BrokerField)
	switch err = errors.Join(err, finish()); {
	case errors.Is(err, capture.ErrFieldTaken):
		return fmt.Errorf("%w; give another name with --broker-field", err)
	case err != nil:
		return err
	case sum.Records == 0 && ctx.Err() != nil:
		return interrupted(ctx.Err())
	case sum.Records == 0:
		return errors.New("there is no record in that range, so nothing was written")
	case ctx.Err() != nil:
		con.notef("interrupted; the records that were read until then have been written")
	}
	f.advise(con, sum)
	return nil
}

func (f *captureFlags) advise(con *console, sum capture.Summary) {
	con.notef("captured %s of %s, from %s to %s", plain.Count(sum.Records, "record"), plain.Count(int64(len(sum.Partitions)), "partition"),
		sum.First.UTC().Format(time.RFC3339), sum.Last.UTC().Format(time.RFC3339))
	file := f.Out
	if file == "" || file == "-" {
		file = "FILE"
	}
	next := fmt.Sprintf("tidemark tune %s --time %s --arrival %s.arrival --source %[3]s.partition --window 1m",
		shellWord(file), shellWord(cmp.Or(sum.TimeField, "FIELD")), f.BrokerField)
	if sum.NotObjects > 0 {
		con.notef("warning: values that are no JSON object in UTF-8: %s. Their lines hold them in %s.value or %[2]s.value_base64",
			plain.Number(sum.NotObjects), f.BrokerField)
		next += " --skip-bad"
	}
	if sum.Estimated > 0 {
		con.notef("warning: this topic's timestamps are the producers' (CreateTime), and not times of arrival. The order within each partition is true, " +
			"but that between partitions, and every wait, is an estimate. For true ones, capture with --live 10m")
	}
	con.notef("next, with your job's own --time, --window and --key:\n  %s", next)
}

var safeInShell = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellWord(text string) string {
	if safeInShell.MatchString(text) || os.PathSeparator == '\\' && !strings.Contains(text, " ") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// moment is a flag for a time, in any format that an input's timestamps may have.
type moment struct{ Time time.Time }

func (m *moment) UnmarshalText(text []byte) error {
	parser, err := stamp.New(stamp.Config{Zone: time.UTC, Warn: func(string) {}})
	if err != nil {
		return err
	}
	t, err := parser.Parse(text)
	if err != nil {
		return fmt.Errorf("%q is not a time such as 2024-05-01T12:00:00Z", text)
	}
	m.Time = t.Time()
	return nil
}
