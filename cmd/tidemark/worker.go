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

	Group          string     `group:"The worker" placeholder:"NAME" help:"Names the job. Workers of one group share the partitions."`
	Keyed          bool       `group:"The worker" help:"State that the producers keep all events of a key in one partition, so that a new group needs no repartition."`
	Repartition    int        `group:"The worker" placeholder:"N" help:"First regroup the events by key, into N partitions. Default: a group goes on as it began, and a new one regroups an input of several partitions into as many."`
	PerPartition   bool       `group:"The worker" help:"Accept that partitions which share a key each publish their own results for it."`
	StopOnLoss     bool       `group:"The worker" default:"true" negatable:"accept-loss" help:"Stop (the default) if the broker has deleted input before it was read, or may do so unnoticed, as by compaction. With --accept-loss, go on."`
	From           startTime  `group:"The worker" placeholder:"WHEN" help:"Where a new group starts: earliest (default), latest, or at a time of the broker's, such as 2024-05-01T12:00:00Z."`
	Adopt          bool       `group:"The worker" help:"Take over the group's state although the watermark, the lateness or the windows have changed."`
	CommitEvery    duration   `group:"The worker" placeholder:"D" default:"1s" help:"How often results and state are committed. Default ${default}."`
	SessionTimeout duration   `group:"The worker" placeholder:"D" default:"10s" help:"How long a silent worker keeps its partitions. Default ${default}."`
	Replicas       int        `group:"The worker" placeholder:"N" help:"Replicas of the streams or topics that are created. Default: as the input has, and on Kafka at least 3 if there are as many brokers."`
	Metrics        string     `group:"The worker" placeholder:"ADDR" help:"Serve Prometheus metrics at /metrics on this address, such as localhost:9464."`
	LogLevel       slog.Level `group:"The worker" placeholder:"L" default:"info" help:"debug, info (default), warn or error."`
	LogFormat      string     `group:"The worker" placeholder:"F" enum:"text,json" default:"text" help:"text (default) or json."`

	// jsonKeys makes the key of a result's record the JSON of the row's.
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
			log.Error("metrics are no longer served", "error", err)
		}
	}()
	log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return func() { _ = server.Close() }, nil
}
