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
	Scenario string `arg:"" help:"The scenario: a YAML or JSON file, or - for standard input."`
	rowFlags `embed:""`

	MaxSize    uint32 `group:"Limits" placeholder:"BYTES" help:"The maximum size of the scenario, in bytes. Default: 16 MiB."`
	MaxAliased uint32 `group:"Limits" placeholder:"N" help:"The maximum number of values that YAML aliases may expand to. Default: 1000000."`
}

// shownFailures limits the failures that are printed, since later ones mostly follow from the first.
const shownFailures = 10

func (*simulateCmd) Help() string {
	return `Runs the steps of a scenario in order, prints the rows, and compares them with the rows that it expects. This is a scenario:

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

If the scenario sets delay, its events move the watermark, as in tidemark run. It can then also set per_key, idle and alert_after, which work like the flags of those names. A step such as "wait: 5m" advances the clock.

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

// blameFile returns a new error with the text of err. A bad setting in a scenario must exit as bad data, and not
// as a mistake on the command line.
func (c *simulateCmd) blameFile(err error) error { return errors.New(c.Scenario + ": " + err.Error()) }
