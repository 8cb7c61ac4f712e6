package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/recording"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/watermark"
)

type replayCmd struct {
	recordingFlags `embed:""`

	keyFlags   `embed:""`
	alertFlags `embed:""`

	Idle     duration `group:"Late events" placeholder:"D" help:"Once no event has arrived for this long, advance event time with the replay's clock. With --per-key, emit a quiet key's open windows as early rows instead. Needs --arrival."`
	Explain  *int64   `group:"Output" placeholder:"LINE" help:"Instead of the summary, explain what happened to the event on this line. With several files, the line numbers continue from one file to the next."`
	Scenario string   `group:"Output" placeholder:"FILE.yaml" help:"With --explain, also write the smallest scenario that still drops the event. You can run it with tidemark simulate, or in a Go test."`
	Speed    speed    `group:"Output" placeholder:"60x" help:"Replay at this multiple of the recorded speed, and print each result when it is emitted. Default: run at full speed, and print only the summary."`
}

func (*replayCmd) Help() string {
	return `Runs the job as it would have run live, and compares its results with those of the same job when no event is dropped.

Examples:

  # What would these settings have lost?
  tidemark replay trips.csv --time pickup --arrival dropoff --key zone --window 1h \
      --delay 20m --lateness 30m --report replay.html

  # Devices with clocks of their own. Which fell silent for ten minutes?
  tidemark replay fleet.csv --time time --arrival received --key device --window 1m \
      --per-key --delay 5s --alert-after 10m

  # What became of the event on line 812, and why?
  tidemark replay trips.csv --time pickup --arrival dropoff --window 1h --delay 20m --explain 812

  # Save that case as a test
  tidemark replay trips.csv --time pickup --arrival dropoff --window 1h --delay 20m --explain 812 --scenario late-trip.yaml`
}

func (c *replayCmd) Run(ctx context.Context, con *console) error {
	switch {
	case c.Explain != nil && (c.Speed > 0 || c.Report != "" || c.Output == "csv"):
		return usageError(errors.New("--explain tells one event's story, so it cannot go with --speed, --report or --output csv"))
	case c.Scenario != "" && c.Explain == nil:
		return usageError(errors.New("--scenario needs --explain LINE, which names the event"))
	case c.isInput(c.Scenario):
		return usageError(fmt.Errorf("--scenario %s would overwrite the input", c.Scenario))
	case c.Idle > 0 && c.Arrival == "":
		return usageError(errors.New("--idle needs --arrival, which sets the virtual clock"))
	case c.AlertAfter > 0 && c.Arrival == "":
		return usageError(errors.New("--alert-after needs --arrival, since a silence is measured by when events arrive"))
	case c.PerKey && c.Speed > 0 && c.Arrival == "":
		return usageError(errors.New("--speed with --per-key needs --arrival, since the keys' own times give no one clock to keep pace with"))
	}
	defer con.watch(ctx, holdsRecording)()
	s, err := c.load(ctx, con)
	if err != nil {
		return err
	}
	defer s.File.Close()
	s.Config.Watermark.Idle, s.Config.AlertAfter = time.Duration(c.Idle), time.Duration(c.AlertAfter)
	if s.Config.Watermark.Strategy == watermark.Punctuated() && (c.Idle == 0 || c.PerKey) {
		con.notef("hint: without --delay nothing can be late; try one such as --delay 5s, or let tidemark tune find it")
	}
	for _, warning := range s.File.WarningsFor(s.Config) {
		if warning.Kind != "sorted" { // this warning is about tune's advice, and a replay gives none
			con.notef("warning: %s", warning.Text)
		}
	}
	if c.Explain != nil {
		return s.explain(ctx, *c.Explain, c.Scenario)
	}
	replay := s.replay
	if c.Speed > 0 {
		replay = func(ctx context.Context) (*replayed, error) { return s.replayPaced(ctx, c.Speed, &c.keyFlags) }
	}
	summary, err := replay(ctx)
	if err != nil {
		return err
	}
	if c.Speed > 0 && c.Output != "json" {
		con.notef("\n%v", summary) // standard output is taken by the rows
	} else {
		err = s.show(summary.String(), s.Summary(summary))
	}
	if err != nil || c.Report == "" {
		return err
	}
	advice, err := s.tune(ctx)
	if err != nil {
		return err
	}
	return s.writeReport("replay", summary, advice)
}

func (s *study) explain(ctx context.Context, line int64, scenarioFile string) error {
	story, err := watched(s, "replaying", 1, func(cfg simulator.Config) (*simulator.Explanation[recording.Key], error) {
		return simulator.ExplainFunction(ctx, s.File.Recording, s.File.Function, cfg, line)
	})
	if errors.Is(err, simulator.ErrNoLine) {
		return usageError(fmt.Errorf("%w; lines count from 1, a header included", err))
	} else if err != nil {
		return err
	}
	if err := s.show(story.String(), s.Explanation(story)); err != nil || scenarioFile == "" {
		return err
	}
	scenario, err := story.Scenario()
	if err != nil {
		return fmt.Errorf("no scenario was written: %w", err)
	}
	return s.write(scenarioFile, []byte(scenario))
}

// replayPaced keeps the virtual clock in step with the real one, and prints the results.
func (s *study) replayPaced(ctx context.Context, factor speed, keys *keyFlags) (*replayed, error) {
	output, err := keys.rowOptions(s.Job, &s.flags.fieldFlags)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out := s.con.rowWriter(s.flags.Output, output)
	emit := func(r recording.Result) { out.Write(recording.JobResult(r)) }
	if s.flags.Output == "json" {
		emit = nil
	}
	var began time.Time
	var origin eventtime.Time
	cfg := s.Config
	cfg.Pace = func(now eventtime.Time) {
		if began.IsZero() {
			began, origin = time.Now(), now
		}
		due := time.Duration(min(float64(now.Sub(origin))/float64(factor), float64(eventtime.Forever/2)))
		if wait := due - time.Since(began); wait > time.Millisecond {
			if out.Flush() != nil { // Close returns the error again
				stop()
			}
			select {
			case <-time.After(wait):
			case <-ctx.Done():
			}
		}
	}
	summary, err := s.replayWith(ctx, cfg, emit)
	if closeErr := out.Close(); closeErr != nil {
		return nil, closeErr
	}
	return summary, interrupted(err)
}

// speed is a flag such as 60x.
type speed float64

func (s *speed) UnmarshalText(text []byte) error {
	factor, err := strconv.ParseFloat(strings.TrimSuffix(string(text), "x"), 64)
	if err != nil || !(factor > 0) {
		return fmt.Errorf("%q is not a positive factor, such as 60x", text)
	}
	*s = speed(factor)
	return nil
}
