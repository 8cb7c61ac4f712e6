package main

import (
	"context"
	"fmt"

	"github.com/tidemark/tidemark/watermark"
)

type tuneCmd struct {
	recordingFlags `embed:""`
}

func (*tuneCmd) Help() string {
	return `Finds the smallest delay that keeps the target share of the events, and the lateness that then loses none. It takes replay's flags, and chooses --delay, --watermark and --lateness itself.

Examples:

  tidemark tune trips.csv --time pickup --arrival dropoff --window 1h

  # Sessions depend on the key
  tidemark tune clicks.jsonl --time ts --key user --window session:30m --target 99% --report tune.html`
}

func (c *tuneCmd) Run(ctx context.Context, con *console) error {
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
	if s.top != nil {
		s.cfg.Watermark.Strategy, s.cfg.Operator.Lateness = watermark.Bounded(advice.Delay), 0
		summary, err := s.replay(ctx)
		if err != nil {
			return err
		}
		object.Rankings = s.Rankings(summary.Ranking)
		text += fmt.Sprintf("\n\nA replay with --delay %v and no lateness finds this.\n%v", duration(advice.Delay), summary.Ranking)
	}
	if err := show(s, text, object, object.Trades...); err != nil || c.Report == "" {
		return err
	}
	s.cfg.Watermark.Strategy, s.cfg.Operator.Lateness = watermark.Bounded(advice.Delay), advice.Lateness
	summary, err := s.replay(ctx)
	if err != nil {
		return err
	}
	return s.writeReport("tune", summary, advice)
}
