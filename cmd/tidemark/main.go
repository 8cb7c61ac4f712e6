// Command tidemark aggregates out-of-order events in event-time windows.
// Run it with --help, or see docs/command.md.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	_ "time/tzdata" // zones work on a machine that has none

	"github.com/alecthomas/kong"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/slicer"
)

type cli struct {
	Run        runCmd        `cmd:"" help:"Aggregate the events of a file or a pipe, and print a row for each key and window."`
	Simulate   simulateCmd   `cmd:"" help:"Run a script of events and watermarks, and check the results that it expects."`
	Replay     replayCmd     `cmd:"" help:"Run a job on a recorded stream, and report what late events do to its results."`
	Tune       tuneCmd       `cmd:"" help:"Recommend a delay and a lateness for a recorded stream."`
	Capture    captureCmd    `cmd:"" help:"Record part of a Kafka topic or a NATS stream to a file, for replay and tune."`
	Generate   generateCmd   `cmd:"" help:"Generate out-of-order events for testing, optionally with outages and wrong clocks."`
	Demo       demoCmd       `cmd:"" help:"Show how an outage causes late events, and which settings keep them."`
	NATS       natsCmd       `cmd:"" name:"nats" help:"Run a job as a worker on NATS JetStream."`
	Kafka      kafkaCmd      `cmd:"" help:"Run a job as a worker on Kafka."`
	Completion completionCmd `cmd:"" help:"Print a script that lets your shell complete commands and flags."`

	Version kong.VersionFlag `help:"Print the version."`
}

const description = `Aggregate events in windows of event time, even if they arrive out of order.

Examples:

  tidemark demo
  tidemark run trips.csv --time pickup --key zone --window 1h --agg 'count,sum(fare)'
  tidemark run --help`

// flagGroups gives the groups that need one an introduction, after the title on the first line.
var flagGroups = kong.Groups{
	"Events": "Events\nHow a record of the input becomes an event. COL is the name of a column, or of a JSON field.",
	"Job":    "Job\nWhat to compute. D is a duration, such as 500ms, 5m or 1d.",
	"Late events": "Late events\nThe watermark is the event time before which no more events are expected. A window is emitted when the watermark " +
		"reaches its end. It accepts late events until it expires, which is --lateness after that.",
	"Range":  "Range\nWhich records to capture. Times are the broker's timestamps.",
	"Limits": "Limits\nThese keep bad input or a mistyped flag from exhausting the memory.",
}

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	// With SIGPIPE ignored, a write to a closed pipe returns an error and does not kill the process.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal kills the process
	con := newConsole()
	os.Exit(report(con, execute(ctx, con, os.Args[1:])))
}

func newParser(con *console) *kong.Kong {
	return kong.Must(new(cli),
		kong.Name("tidemark"),
		kong.Description(description),
		kong.Vars{"version": "tidemark " + version()},
		kong.Writers(con.stdout, con.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
		flagGroups,
		kong.PostBuild(orderFlags),
	)
}

// orderFlags makes --help start with the flags that every job needs, and end with the rare ones.
func orderFlags(parser *kong.Kong) error {
	ranks := map[string]int{"Events": -3, "Job": -2, "Late events": -1, "Input files": 1, "Limits": 2}
	rank := func(flag *kong.Flag) int {
		if flag.Group == nil {
			return 0
		}
		return ranks[flag.Group.Key]
	}
	for _, command := range parser.Model.Children {
		slices.SortStableFunc(command.Flags, func(a, b *kong.Flag) int { return rank(a) - rank(b) })
	}
	return nil
}

func execute(ctx context.Context, con *console, args []string) error {
	parser := newParser(con)
	switch {
	case len(args) == 0:
		return usageError(errors.New("no command given; try tidemark demo, or tidemark --help"))
	case args[0] == completeWord:
		return printCompletions(con, parser.Model.Node, args[1:])
	case args[0] == "help":
		args = append(args[1:], "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		return usageError(err)
	}
	warnOfTraps(con, command)
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(con)
}

// report prints err, if there is one, and returns the exit status.
func report(con *console, err error) int {
	if err == nil || errors.Is(err, errClosedPipe) {
		return 0
	}
	con.notef("tidemark: %v", err)
	if errors.Is(err, slicer.ErrLimit) {
		con.notef("--max-keys, --max-slices and --max-windows-per-event set these limits")
	}
	for _, usage := range []error{errUsage, slicer.ErrConfig, record.ErrOption, record.ErrNoColumn} {
		if errors.Is(err, usage) {
			return exitUsage
		}
	}
	return exitFailed
}

var errUsage = errors.New("wrong usage")

// usageError marks err as a mistake on the command line, which exits with status 2. It returns nil for nil.
func usageError(err error) error {
	if err == nil {
		return nil
	}
	return wrongUsage{err}
}

type wrongUsage struct{ error }

func (u wrongUsage) Unwrap() []error { return []error{u.error, errUsage} }

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
