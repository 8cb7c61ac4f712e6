package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/messages"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/partition"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/watermark"
)

// workerFlags are what the commands nats and kafka share.
type workerFlags struct {
	streamFlags `embed:"" set:"max_empty=10000"`
	fieldFlags  `embed:""`
	topFlags    `embed:""`

	Group          string     `group:"Worker" placeholder:"NAME" help:"The name of the job. Workers with the same group name share the partitions. Required."`
	Keyed          bool       `group:"Worker" help:"Declare that the producers send all events of a key to one partition. A new group then skips the repartition, which is faster."`
	Repartition    int        `group:"Worker" placeholder:"N" help:"Send the events back through the broker, into N partitions by key, before computing the windows. Default: an existing group keeps its setting, and a new group repartitions an input of several partitions into the same number."`
	PerPartition   bool       `group:"Worker" help:"Compute the windows of each input partition separately. A key that is in several partitions then gets a partial result from each."`
	StopOnLoss     bool       `group:"Worker" default:"true" negatable:"accept-loss" help:"By default, a worker stops if the broker has deleted input before it was read, or could do so unnoticed, as by compaction. With --accept-loss, it continues without those messages."`
	From           startTime  `group:"Worker" placeholder:"WHEN" help:"Where a new group starts to read: earliest, latest, or a broker timestamp such as 2024-05-01T12:00:00Z. Default: earliest."`
	Adopt          bool       `group:"Worker" help:"Keep the group's state although the watermark, the lateness or the windows have changed. Without this flag, the worker refuses such a change."`
	CommitEvery    duration   `group:"Worker" placeholder:"D" default:"1s" help:"How often each partition commits its results and its state. Default: ${default}."`
	SessionTimeout duration   `group:"Worker" placeholder:"D" default:"10s" help:"How long a worker may miss its heartbeats before the others take over its partitions. Default: ${default}."`
	Replicas       int        `group:"Worker" placeholder:"N" help:"The number of replicas for the streams or topics that the worker creates. Default: as many as the input has. On Kafka, at least 3 if the cluster has 3 brokers."`
	Metrics        string     `group:"Worker" placeholder:"ADDR" help:"Serve Prometheus metrics at /metrics on this address, such as localhost:9464."`
	LogLevel       slog.Level `group:"Worker" placeholder:"L" default:"info" help:"The lowest level to log: debug, info, warn or error. Default: info."`
	LogFormat      string     `group:"Worker" placeholder:"F" enum:"text,json" default:"text" help:"The format of the log: text or json. Default: text."`

	// jsonKeys encodes the key of each result's Kafka record as JSON.
	jsonKeys bool
}

// startTime is a flag with the meaning of connectors.Config.From.
type startTime eventtime.Time

func (s *startTime) UnmarshalText(text []byte) error {
	switch string(text) {
	case "earliest":
		*s = 0
	case "latest":
		*s = startTime(eventtime.MaxTime)
	default:
		t, err := time.Parse(time.RFC3339, string(text))
		if err != nil {
			return fmt.Errorf("want earliest, latest, or a time with its zone such as 2024-05-01T12:00:00Z, but got %q", text)
		}
		*s = startTime(eventtime.FromTime(t))
	}
	return nil
}

func (f *workerFlags) logger(con *console, hide *secrets) *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel, ReplaceAttr: hide.inAttr}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(con.stderr, options))
	}
	return slog.New(slog.NewTextHandler(con.stderr, options))
}

func (f *workerFlags) brokerJob(log *slog.Logger) (*connectors.Job, error) {
	j, marks, err := f.streamJob(&f.fieldFlags)
	switch {
	case err != nil:
		return nil, err
	case f.Group == "":
		return nil, usageError(errors.New("--group must name the job, such as --group fares"))
	case f.Time == "":
		return nil, usageError(errors.New("--time must name the field of the event time"))
	case marks.Strategy == watermark.Punctuated() && f.Idle == 0:
		return nil, usageError(errors.New("a broker's input has no end, so results need --delay, such as --delay 5s"))
	}
	input := f.options(j)
	input.ZoneColumn = f.ZoneColumn
	output, err := f.rowOptions(j, &f.fieldFlags)
	if err != nil {
		return nil, err
	}
	having, havingErr := f.having(j)
	top, err := f.top(j, f.Key)
	if err := cmp.Or(havingErr, err); err != nil {
		return nil, err
	}
	if top != nil && j.Config.EmptyWindows > 0 {
		return nil, usageError(errors.New("--top gives no empty rows, so it cannot go with --empty, --fill or --silent"))
	}
	plan, err := partition.NewPlan(partition.Spec[string, job.Cells, job.Values]{
		Function: j.Function, Operator: j.Config, Watermark: marks, Pacing: f.pacing(), Zoned: f.ZoneColumn != "", CloneKey: strings.Clone,
		NewDecoder: func() (messages.Decoder, error) { return messages.NewDecoder(input, log) },
		Settings: partition.Settings{
			Repartition: f.Repartition, Keyed: f.Keyed, PerPartition: f.PerPartition, AcceptLoss: !f.StopOnLoss, From: eventtime.Time(f.From), Adopt: f.Adopt,
			Keyless: len(f.Key) == 0, Filtered: len(f.Where) > 0, CommitEvery: time.Duration(f.CommitEvery), Logger: log,
		},
	})
	if err == nil && having != nil {
		plan, err = partition.Having(plan, "having "+f.Having, having)
	}
	if err == nil && top != nil {
		plan, err = partition.Top(plan, top.N, top.Compare)
	}
	if err != nil {
		return nil, err
	}
	ready, err := plan.Job(func() messages.Encoder { return messages.NewEncoder(output, f.jsonKeys) })
	return (*connectors.Job)(ready), err
}

// broker runs a job until ctx ends.
type broker func(ctx context.Context, job *connectors.Job, log *slog.Logger) error

// work runs the job on a broker. Neither the log nor the error shows a secret.
func (f *workerFlags) work(ctx context.Context, con *console, hide *secrets, run broker) error {
	log := f.logger(con, hide)
	job, err := f.brokerJob(log)
	if err != nil {
		return err
	}
	if f.Metrics != "" {
		stop, err := serveMetrics(f.Metrics, job, log)
		if err != nil {
			return err
		}
		defer stop()
	}
	return hide.inError(run(ctx, job, log))
}

func serveMetrics(address string, job *connectors.Job, log *slog.Logger) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	registry, mux := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(job.Collector(), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the metrics server has stopped; restart the worker to get metrics again", "error", err)
		}
	}()
	log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return func() { _ = server.Close() }, nil
}
