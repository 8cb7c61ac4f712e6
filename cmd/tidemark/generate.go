package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/generate"
)

type generateCmd struct {
	Seed       uint64    `group:"Stream" placeholder:"N" default:"1" help:"The random seed. The same seed and flags give the same stream. Default: ${default}."`
	Events     int       `group:"Stream" placeholder:"N" default:"10000" help:"The number of events, not counting duplicates. Default: ${default}."`
	Rate       float64   `group:"Stream" placeholder:"N" default:"100" help:"The mean number of events a second, outside bursts. Default: ${default}."`
	Start      time.Time `group:"Stream" placeholder:"TIME" default:"2024-05-01T12:00:00Z" help:"The time at which the stream starts, in RFC 3339. Default: ${default}."`
	Keys       int       `group:"Stream" placeholder:"N" default:"10" help:"The number of devices. Their keys are device-0, device-1 and so on. Default: ${default}."`
	Skew       float64   `group:"Stream" placeholder:"S" help:"Make some devices busier than others: device n sends in proportion to 1/(n+1)^S. Default: 0, so all send equally. For a wrong clock, see --trouble."`
	Partitions int       `group:"Stream" placeholder:"N" default:"4" help:"The number of partitions. Device n is in partition n modulo N. Default: ${default}."`
	Bursts     string    `group:"Stream" placeholder:"B" help:"Add bursts. For example, 10x:5s/1m multiplies the rate by ten for 5s of every minute."`
	Sessions   string    `group:"Stream" placeholder:"S" help:"Make the devices send in sessions. For example, with 30s/2m each sends for about 30s, and then pauses for at least 2m."`

	Delays  string   `group:"Disorder" placeholder:"D" default:"lognormal:200ms/0.7" help:"The distribution of the time from an event to its arrival: none, uniform:MAX, exponential:MEAN, lognormal:MEDIAN/SIGMA, or the heavy-tailed pareto:MIN/ALPHA. Default: ${default}."`
	Trouble []string `group:"Disorder" placeholder:"T" help:"Add a fault: offline:DEVICE@AT+LENGTH, stall:PARTITION@AT+LENGTH, skew:DEVICE@OFFSET (a wrong clock), duplicates:SHARE, or future:AT+AHEAD (a timestamp far ahead). AT is the time since the start. A name alone, such as offline, chooses the device and the times for you. An offline device sends new events while it uploads its backlog. Repeatable."`

	Out    string `group:"Output" placeholder:"FILE" help:"Write to this file. Default: standard output."`
	Output string `group:"Output" placeholder:"F" enum:"csv,jsonl," default:"" help:"The output format: csv or jsonl. Default: jsonl if --out ends in .jsonl, and otherwise csv."`
}

func (*generateCmd) Help() string {
	return `Writes events in order of arrival, with the columns id, time, arrival, key, partition and value.

Examples:

  tidemark generate --trouble offline --out outage.csv

  # Device 3 goes offline for 2m after 5m, and device 7's clock is 40s slow
  tidemark generate --events 100000 --skew 1 --delays pareto:50ms/1.5 \
      --trouble offline:3@5m+2m --trouble skew:7@-40s --trouble duplicates:1% --out rough.jsonl`
}

func (c *generateCmd) Run(ctx context.Context, con *console) error {
	cfg, err := c.config()
	if err != nil {
		return usageError(err)
	}
	stream, err := generate.Stream(cfg)
	if err != nil {
		return usageError(err)
	}
	defer con.watch(ctx, "events wait in memory while they are delayed, so lower --rate or --delays")()
	if c.Out == "" || c.Out == "-" {
		return c.write(ctx, con.stdout, stream, new(atomic.Int64))
	}
	file, err := os.Create(c.Out)
	if err != nil {
		return err
	}
	var written atomic.Int64
	stop := con.progressOf("generating", func() (int64, int64) { return written.Load(), int64(c.Events) })
	err = errors.Join(c.write(ctx, file, stream, &written), file.Close())
	if stop(); err == nil {
		con.notef("wrote %s (events: %s)", c.Out, plain.Number(written.Load()))
	}
	return err
}

func (c *generateCmd) config() (cfg generate.Config, err error) {
	if min(c.Events, c.Keys, c.Partitions) < 1 || !(c.Rate > 0) {
		return cfg, errors.New("--events, --rate, --keys and --partitions must be positive")
	}
	cfg = generate.Config{Seed: c.Seed, Events: c.Events, Rate: c.Rate, Start: eventtime.FromTime(c.Start), Keys: c.Keys, Skew: c.Skew, Partitions: c.Partitions}
	var faults [3]error
	cfg.Bursts, faults[0] = parseBursts(c.Bursts)
	cfg.Sessions, faults[1] = parseSessions(c.Sessions)
	cfg.Delays, faults[2] = parseDelays(c.Delays)
	if err := errors.Join(faults[:]...); err != nil {
		return cfg, err
	}
	for _, text := range c.Trouble {
		trouble, err := parseTrouble(text, cfg)
		if err != nil {
			return cfg, err
		}
		cfg.Troubles = append(cfg.Troubles, trouble)
	}
	return cfg, nil
}

func (c *generateCmd) write(ctx context.Context, to io.Writer, stream iter.Seq[generate.Event], written *atomic.Int64) error {
	out := bufio.NewWriterSize(to, 64<<10)
	layout := `{"id":%d,"time":"%s","arrival":"%s","key":"%s","partition":%d,"value":%d}` + "\n"
	if c.Output == "csv" || c.Output == "" && !strings.HasSuffix(c.Out, ".jsonl") {
		layout = "%d,%s,%s,%s,%d,%d\n"
		fmt.Fprintln(out, "id,time,arrival,key,partition,value")
	}
	for e := range stream {
		if _, err := fmt.Fprintf(out, layout, e.ID, e.Time, e.Arrival, e.Key, e.Partition, e.Value); err != nil {
			return err
		}
		if written.Add(1)%4096 == 0 && ctx.Err() != nil {
			break
		}
	}
	return errors.Join(out.Flush(), interrupted(ctx.Err()))
}
