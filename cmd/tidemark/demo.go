package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/demo"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/recording"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
)

type demoCmd struct{}

func (*demoCmd) Help() string {
	return `Example:

  tidemark demo`
}

func (*demoCmd) Run(ctx context.Context, con *console) error {
	// The stream is the one that the screen's last lines generate.
	var flags generateCmd
	if _, err := kong.Must(&flags).Parse(strings.Fields(demo.StreamFlags)); err != nil {
		return err
	}
	stream, err := flags.config()
	if err != nil {
		return err
	}
	screen, err := demo.Tell(counting(ctx), stream, con.color)
	if err != nil {
		return interrupted(err)
	}
	_, err = fmt.Fprintln(con.stdout, screen)
	return err
}

// counting replays with the same types as the command replay, and so with the same compiled code.
func counting(ctx context.Context) demo.Replayer {
	return func(events []generate.Event, cfg simulator.Config, emit func(demo.Count)) (*demo.Replay, error) {
		file, err := recording.Counting(events)
		if err != nil {
			return nil, err
		}
		count := func(v recording.Values) int64 { return int64(v.Figures()[0].Number) }
		summary, err := simulator.Replay(ctx, file.Recording, file.Function, cfg, func(r recording.Result) {
			c := demo.Count{Interval: eventtime.Interval{Start: r.Start, End: r.End}, Key: r.Key.String(), Kind: r.Kind}
			if r.Kind != slicer.Retract {
				c.Value = count(r.Value)
			}
			emit(c)
		})
		if err != nil {
			return nil, err
		}
		replay := &demo.Replay{Outcomes: summary.Outcomes, LatenessNeeded: summary.LatenessNeeded, Wrong: summary.Final.Wrong}
		for _, w := range summary.Worst {
			replay.Worst = append(replay.Worst, demo.Count{Interval: eventtime.Interval{Start: w.Start, End: w.End}, Value: count(w.True)})
		}
		replay.OutcomeOf = func(id int64) (slicer.Outcome, error) {
			told, err := simulator.ExplainFunction(ctx, file.Recording, file.Function, cfg, id)
			if err != nil {
				return 0, err
			}
			return told.Outcome, nil
		}
		return replay, nil
	}
}
