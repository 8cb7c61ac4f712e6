package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/internal/spec/scenario"
)

type simulateCmd struct {
	Scenario string `arg:"" help:"A YAML or JSON script, or - for standard input."`
	rowFlags `embed:""`

	MaxSize    uint32 `group:"Limits" placeholder:"BYTES" help:"The largest scenario (default 16 MiB)."`
	MaxAliased uint32 `group:"Limits" placeholder:"N" help:"The most values that YAML aliases may add (default 1,000,000)."`
}

// shownFailures is enough to see a pattern: later ones mostly follow from these.
const shownFailures = 10

func (*simulateCmd) Help() string {
	return `Plays a script step by step, prints the rows, and checks them. A script:

  windows: [tumbling:10s]
  aggregates: [count, sum]
  lateness: 5s
  steps:
    - {at: 1s, key: a, value: 2}
    - watermark: 10s
      expect:
        - {key: a, start: 0s, end: 10s, kind: on_time, sum: 2}
    - {at: 4s, key: a, value: 3, outcome: late}
    - flush: true

With delay, events move the watermark as in tidemark run. Then per_key, idle and alert_after work as those flags do, and a step such as "wait: 5m" moves the clock.

Examples:

  tidemark simulate late.yaml
  tidemark simulate late.yaml --output jsonl`
}

func (c *simulateCmd) Run(ctx context.Context, con *console) error {
	s, err := c.read()
	if err != nil {
		return err
	}
	out := con.rowWriter(c.Output, rows.Options{Job: s.Job, Steps: true})
	report, err := s.Play(ctx, func(step int, r job.Result) {
		out.Step = step
		out.Write(r)
	})
	if err != nil {
		return c.blameFile(err)
	}
	writeErr := out.Close() // the verdict stands even if nobody reads the rows
	for _, failure := range report.Failures[:min(len(report.Failures), shownFailures)] {
		con.notef("%s\n", failure)
	}
	if len(report.Failures) > 0 {
		return fmt.Errorf("%s: %d of %d steps failed", c.Scenario, len(report.Failures), s.Steps())
	}
	if writeErr != nil {
		return writeErr
	}
	o, duplicates, verdict := report.Outcomes, "", "ok"
	if report.Checks == 0 {
		verdict = "played, with no expect or outcome to check"
	}
	if o.Duplicate > 0 {
		duplicates = fmt.Sprintf(", duplicate %d", o.Duplicate)
	}
	con.notef("%s: steps %d, checks %d; events on_time %d, late %d, partly_dropped %d, dropped %d, rejected %d%s",
		verdict, s.Steps(), report.Checks, o.OnTime, o.Late, o.PartlyDropped, o.Dropped, o.Rejected, duplicates)
	return nil
}

func (c *simulateCmd) read() (*scenario.Scenario, error) {
	file := os.Stdin
	if c.Scenario != "-" {
		var err error
		if file, err = os.Open(c.Scenario); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	s, err := scenario.Read(file, scenario.Limits{Size: int(c.MaxSize), Aliased: int(c.MaxAliased)})
	if errors.Is(err, scenario.ErrLimit) {
		return nil, fmt.Errorf("%s: %w; see --max-size and --max-aliased", c.Scenario, err)
	} else if err != nil {
		return nil, c.blameFile(err)
	}
	return s, nil
}

// blameFile keeps only the text of err, since a bad setting in a scenario is the
// file's fault, not the command line's.
func (c *simulateCmd) blameFile(err error) error { return errors.New(c.Scenario + ": " + err.Error()) }
