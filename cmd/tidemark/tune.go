package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/recording"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/watermark"
)

type tuneCmd struct {
	recordingFlags `embed:""`

	For string `group:"Advice" placeholder:"SYSTEM" enum:"flink,kafka-streams,spark,beam," default:"" help:"Print the advice as settings of flink, kafka-streams, spark or beam. Give the topic's partition as --source."`
}

func (*tuneCmd) Help() string {
	return `Finds a delay that keeps the target share of the events wherever the window edges fall, and the lateness that then loses none. It compares fixed, adaptive and per-source watermarks, and says how far the recording can be trusted. It takes replay's flags, and chooses --delay, --watermark and --lateness itself.

Examples:

  tidemark tune trips.csv --time pickup --arrival dropoff --window 1h

  tidemark tune clicks.jsonl --time ts --key user --window session:30m --target 99% --report tune.html

  # Devices that go offline, or whose clocks differ
  tidemark tune fleet.csv --time time --arrival received --key device --window 1m --per-key

  # Settings for another system, which has a watermark for each partition
  tidemark tune orders.jsonl --time ts --arrival received --source partition --window 1m --for flink`
}

func (c *tuneCmd) Run(ctx context.Context, con *console) error {
	switch {
	case c.For != "" && c.Output == "csv":
		return usageError(errors.New("--for prints code, so it cannot go with --output csv"))
	case c.For != "" && c.PerKey:
		return usageError(errors.New("--for cannot go with --per-key: Flink, Kafka Streams, Spark and Beam have no watermark for each key"))
	case c.AlertAfter > 0:
		return usageError(errors.New("--alert-after changes no advice, so tune does not take it; tidemark replay shows the alerts"))
	}
	defer con.watch(ctx, holdsRecording)()
	s, err := c.load(ctx, con)
	if err != nil {
		return err
	}
	if c.Delay != nil || c.Watermark != "" || c.Lateness > 0 {
		con.notef("hint: tune chooses the delay and the lateness itself; tidemark replay tries the ones you gave")
	}
	advice, err := s.tune(ctx)
	if err != nil {
		return err
	}
	object, text := s.Advice(advice), advice.String()
	inWords := c.Output == "" || c.Output == "table"
	if !inWords || !con.outTerminal { // or they would stand on the screen twice
		for _, warning := range object.Warnings {
			con.notef("warning: %s", warning.Text)
		}
	}
	if c.For != "" {
		port, err := simulator.PortTo(ctx, c.For, s.File.Recording, advice)
		if err != nil {
			return interrupted(err)
		}
		object.For, text = s.Port(c.For, port), port.String()
	}
	if s.top != nil {
		delay := advice.Delay
		s.Config.Watermark.Strategy, s.Config.Operator.Lateness = watermark.Bounded(delay), 0
		if inWords { // the words are about the safe advice, and these fields about the exact one
			delay = advice.Safe.Delay
			s.follow(advice.Safe, 0)
		}
		summary, err := s.replay(ctx)
		if err != nil {
			return err
		}
		object.Rankings = s.Rankings(summary.Ranking)
		text += fmt.Sprintf("\n\nA replay with --delay %v and no lateness finds this.\n%v", duration(delay), summary.Ranking)
	}
	if err := show(s, text, object, object.Trades...); err != nil || c.Report == "" {
		return err
	}
	s.follow(advice.Safe, advice.Safe.Lateness)
	summary, err := s.replay(ctx)
	if err != nil {
		return err
	}
	return s.writeReport("tune", summary, advice)
}

func (s *study) follow(safe simulator.Safe[recording.Key], lateness time.Duration) {
	s.Config.Watermark.Strategy, s.Config.Watermark.SourceIdle, s.Config.Operator.Lateness = watermark.Bounded(safe.Delay), safe.SourceIdle, lateness
}
