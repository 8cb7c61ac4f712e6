package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/simulator"
)

type tuneCmd struct {
	recordingFlags `embed:""`

	For string `group:"Advice" placeholder:"SYSTEM" enum:"flink,kafka-streams,spark,beam," default:"" help:"Print the advice as settings for another system: flink, kafka-streams, spark or beam. Name the column with the topic's partition in --source."`
}

func (*tuneCmd) Help() string {
	return `Recommends a delay that keeps the --target share of the events on time, wherever the window edges fall, and a lateness that keeps all the others.

It leaves out clocks that seem to be wrong. It compares one shared watermark with a watermark for each key and for each source, and says how far the recording can be trusted. Describe the job with the same flags as for replay, but leave out --delay, --watermark and --lateness, which tune chooses.

Examples:

  tidemark tune trips.csv --time pickup --arrival dropoff --window 1h

  tidemark tune clicks.jsonl --time ts --key user --window session:30m --target 99% --report tune.html

  # Devices that go offline, or whose clocks differ. With --key, tune can advise --per-key
  tidemark tune fleet.csv --time time --arrival received --key device --window 1m

  # Settings for another system, which has a watermark for each partition
  tidemark tune orders.jsonl --time ts --arrival received --source partition --window 1m --for flink`
}

func (c *tuneCmd) Run(ctx context.Context, con *console) error {
	switch {
	case c.For != "" && c.Output == "csv":
		return usageError(errors.New("--for prints code, so it cannot go with --output csv"))
	case c.For != "" && c.PerKey:
		return usageError(errors.New("--for cannot go with --per-key: Flink, Kafka Streams, Spark and Beam have no watermark for each key"))
	}
	defer con.watch(ctx, holdsRecording)()
	s, err := c.load(ctx, con)
	if err != nil {
		return err
	}
	defer s.File.Close()
	if c.Delay != nil || c.Watermark != "" || c.Lateness > 0 {
		con.notef("hint: tune chooses the delay and the lateness itself; tidemark replay tries the ones you gave")
	}
	advice, err := s.tune(ctx)
	if err != nil {
		return err
	}
	object, text := s.Advice(advice), advice.String()
	inWords := c.Output == "" || c.Output == "table"
	for _, warning := range s.File.WarningsFor(s.Config) {
		if !inWords || !con.outTerminal && warning.Kind != "clock" { // the text output repeats these warnings, and explains wrong clocks itself
			con.notef("warning: %s", warning.Text)
		}
	}
	if !inWords && advice.Settings != advice.Safe.Settings {
		con.notef("note: delay and lateness hold only as part of the whole advice, which is %s", advice.Flags())
	}
	if c.For != "" {
		port, err := simulator.PortTo(ctx, c.For, s.File.Recording, advice)
		if err != nil {
			return interrupted(err)
		}
		object, text = append(object, s.Port(c.For, port)...), port.String()
	}
	if s.Config.Watermark, s.Config.Operator.Lateness = advice.Watermark, 0; s.top != nil {
		summary, err := s.replay(ctx)
		if err != nil {
			return err
		}
		object = append(object, s.Rankings(summary.Ranking)...)
		text += fmt.Sprintf("\n\nA replay with --delay %v and no lateness finds this.\n%v", duration(advice.Delay), summary.Ranking)
	}
	if err := s.show(text, object); err != nil || c.Report == "" {
		return err
	}
	s.Config.Operator.Lateness = advice.Lateness
	summary, err := s.replay(ctx)
	if err != nil {
		return err
	}
	return s.writeReport("tune", summary, advice)
}
