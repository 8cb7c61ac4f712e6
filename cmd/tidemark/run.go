package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/alecthomas/kong"
	"github.com/benbjohnson/clock"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/run"
	"github.com/tidemark/tidemark/watermark"
)

type runCmd struct {
	streamFlags `embed:"" set:"max_empty=1000000"`
	topFlags    `embed:""`
	inputFlags  `embed:""`

	SkipBad bool `group:"Events" help:"Skip a record that cannot be read, and count it as rejected. Default: stop with an error."`

	Output     string `group:"Output" placeholder:"F" enum:"table,csv,jsonl,json," default:"" help:"The format of the rows: table, csv or jsonl. With json, standard output gets the summary instead of the rows. Default: table on a terminal, and jsonl elsewhere."`
	NoCSVGuard bool   `group:"Output" name:"no-csv-guard" help:"In CSV output, do not put an apostrophe before text that a spreadsheet would run as a formula."`
	Out        string `group:"Output" placeholder:"FILE" help:"Write the rows to this file. Default: standard output."`
	Dropped    string `group:"Output" placeholder:"FILE" help:"Write a line of JSON to this file for each event that is dropped, partly dropped or rejected."`

	Checkpoint      string   `group:"Checkpoints" placeholder:"DIR" help:"Save checkpoints in this directory, so that running the same command again resumes an interrupted run. Needs --out."`
	CheckpointEvery duration `group:"Checkpoints" placeholder:"D" default:"10s" help:"How often to save a checkpoint. Default: ${default}."`
}

func (*runCmd) Help() string {
	return `Examples:

  # Hourly totals for each zone. The file may be in any order
  tidemark run trips.csv --time pickup --key zone --window 1h --agg 'count,sum(fare)'

  # A live log: wait 2s for out-of-order events, and correct the results for one more minute
  tail -f app.jsonl | tidemark run --time ts --key req.path --value ms --agg p99 \
      --window sliding:5m/10s --delay 2s --lateness 1m --idle 5s

  # The error rate of a web server, from all its logs
  tidemark run access.log.2.gz access.log.1 access.log --format combined --time time --key path --window 1h \
      --where 'method == "GET"' --let 'failed=status >= 500' --agg 'count,mean(failed) as errors'

  # A long job that can resume if it is killed
  tidemark run big.csv.zst --time t --key user --window session:30m --delay 5m \
      --checkpoint state --out sessions.jsonl`
}

func (c *runCmd) Run(ctx context.Context, con *console, line *kong.Context) error {
	if err := c.check(); err != nil {
		return usageError(err)
	}
	cfg, err := c.config()
	if err != nil {
		return err
	}
	if cfg.Top != nil && cfg.Job.Config.EmptyWindows > 0 {
		con.notef("hint: --top ranks the keys that have events in a window, so it gives no empty rows")
	}
	options := c.options(cfg.Job)
	options.KeepRaw, options.KeepPositions, options.ZoneColumn = c.Dropped != "", c.Checkpoint != "", c.ZoneColumn
	if cfg.Input, err = record.Open(c.Files, options); err != nil {
		return err
	}
	defer cfg.Input.Close()
	if c.AlertAfter > 0 && (!cfg.Input.Live() || c.Arrival != "") {
		return usageError(errors.New("--alert-after goes by the clock, so it needs a pipe that is read as it comes; for a recording, give it to tidemark replay, with --arrival COL"))
	}
	if cfg.Input.Live() {
		if c.Checkpoint != "" {
			return usageError(errors.New("--checkpoint needs a file as the input: a pipe cannot be read again"))
		}
		c.hintAtWait(con, cfg.Watermark)
	} else {
		cfg.Watermark.Idle = 0 // a file is never quiet
	}
	cfg.Checkpoint.Flags = givenFlags(line, "checkpoint", "checkpoint-every")

	cfg.Finishing = &con.finishing
	defer con.watch(ctx, "--delay frees each window once it has expired; without it, all windows stay in memory until the input ends")()
	stopProgress := con.progress(cfg.Input)
	c.directOutput(con, &cfg)
	summary, err := run.Run(ctx, cfg)
	stopProgress()
	if errors.Is(err, run.ErrInterrupted) {
		con.notef("%v", summary)
	}
	if err != nil {
		return err
	}
	if c.Output == "json" {
		return json.NewEncoder(con.stdout).Encode(summary)
	}
	con.notef("%v", summary)
	return nil
}

func (c *runCmd) config() (run.Config, error) {
	j, marks, err := c.streamJob(&c.fieldFlags)
	if err != nil {
		return run.Config{}, err
	}
	top, topErr := c.top(j, c.Key)
	having, havingErr := c.having(j)
	output, err := c.rowOptions(j, &c.fieldFlags)
	output.Unguarded = c.NoCSVGuard
	return run.Config{
		Job: j, Having: having, Top: top, TimeColumn: c.Time, ByArrival: c.Arrival != "", BySource: c.Source != "", Zoned: c.ZoneColumn != "", SkipBad: c.SkipBad,
		Watermark: marks, Pacing: c.pacing(),
		Out: c.outFile(), Dropped: c.Dropped, Rows: output,
		Checkpoint: run.Checkpoint{Dir: c.Checkpoint, Every: time.Duration(c.CheckpointEvery)},
		Clock:      clock.New(),
	}, cmp.Or(topErr, havingErr, err)
}

func (c *runCmd) outFile() string {
	if c.Out == "-" {
		return ""
	}
	return c.Out
}

func (c *runCmd) directOutput(con *console, cfg *run.Config) {
	cfg.Note = func(message string) { con.notef("%s", message) }
	if c.Output == "json" {
		cfg.Stdout, cfg.Format = io.Discard, rows.JSONL
		return
	}
	terminal := con.outTerminal && cfg.Out == ""
	cfg.Stdout, cfg.Format = con.stdout, rowFormat(c.Output, terminal)
	cfg.Rows.Terminal, cfg.Rows.Color = terminal, terminal && con.color
}

func (c *runCmd) hintAtWait(con *console, marks watermark.Config) {
	switch {
	case c.Arrival != "":
		con.notef("hint: results wait for the end of the input, because --arrival sorts it")
	case marks.Strategy == watermark.Punctuated() && c.Idle == 0:
		con.notef("hint: results wait for the end of the input; with --delay, such as --delay 5s, they come as they are due")
	}
}

// givenFlags returns the value of each flag on the command line, except for the named ones. A checkpoint stores
// these texts, so they must not change.
func givenFlags(line *kong.Context, except ...string) map[string]string {
	given := map[string]string{}
	for _, step := range line.Path {
		if step.Flag != nil {
			given[step.Flag.Name] = flagText(step.Flag)
		}
	}
	for _, name := range except {
		delete(given, name)
	}
	return given
}

func flagText(flag *kong.Flag) string {
	switch value := reflect.Indirect(flag.Target).Interface().(type) {
	case string, []string:
		return fmt.Sprintf("%q", value)
	default:
		return fmt.Sprint(value)
	}
}
