package recording

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/windowtypes"
)

// Output converts the simulator's results to Objects, for JSON and CSV.
type Output struct {
	Job  *job.Job
	File *File
	// Config is the simulated job.
	Config simulator.Config
}

func (o Output) time(t eventtime.Time) string { return plain.Time(t, o.Config.Zone) }

// window returns a definition as it was typed.
func (o Output) window(d windowtypes.Definition) string {
	if i := slices.Index(o.Job.Config.Windows, d); i >= 0 {
		return o.Job.Windows[i]
	}
	return d.String()
}

func (o Output) event(e simulator.Event[Key]) Object {
	return Object{{"line", e.Line}, {"key", e.Key}, {"time", o.time(e.Time)}, onlyIf(e.Arrival != 0, "arrival", o.time(e.Arrival))}
}

// leftOut counts what the reader did not pass on.
func (o Output) leftOut() Object {
	return Object{{"unreadable", o.File.Unreadable}, unlessZero("unreadable_cells", o.File.Blanked), unlessZero("filtered", o.File.Filtered)}
}

// waits returns the fields for w. They are null if no result came before the end of the input.
func waits(prefix string, w simulator.Waits) Object {
	figures := Object{{prefix + "_median", duration(w.Median)}, {prefix + "_p99", duration(w.P99)}, {prefix + "_max", duration(w.Max)}}
	for i := 0; i < len(figures) && w.Results == 0; i++ {
		figures[i].value = nil
	}
	return figures
}

// Summary returns the JSON object that replay prints.
func (o Output) Summary(s *simulator.Summary[Key, Values]) Object {
	dedupes, alerts := column.Ref[job.Cells, Values](o.File.Function).Recipe().Rules.IDs, o.Config.AlertAfter > 0
	needed := field{"lateness_needed", duration(s.LatenessNeeded)}
	if s.LatenessNeeded == 0 {
		needed.value = absent{}
	}
	return slices.Concat(Object{
		{"events", s.Total() + o.File.Filtered}, {"on_time", s.OnTime}, {"late", s.Late}, {"partly_dropped", s.PartlyDropped},
		{"dropped", s.Dropped}, {"rejected", s.Rejected}, onlyIf(dedupes, "duplicate", s.Duplicate),
	}, o.leftOut(), Object{
		needed, unlessZero("far_ahead", s.FarAhead), unlessZero("first_far_ahead_line", s.FirstAheadLine),
		{"windows", s.Windows}, {"windows_wrong", s.Final.Wrong}, {"windows_missing", s.Missing}, {"windows_extra", s.Extra},
		{"error_median", s.Final.MedianError}, {"error_max", s.Final.MaxError},
		{"first_wrong", s.First.Wrong}, {"first_error_median", s.First.MedianError}, {"first_error_max", s.First.MaxError},
	}, waits("first_wait", s.First.Wait), waits("final_wait", s.Final.Wait), Object{
		{"corrections", s.Corrections}, {"retractions", s.Retractions}, {"peak_keys", s.PeakKeys}, {"peak_slices", s.PeakSlices},
		unlessZero("per_key", o.Config.Watermark.PerKey), unlessZero("early", s.Early), unlessZero("returns_after_eviction", s.Returns),
		onlyIf(alerts, "alerts", len(s.Alerts)), onlyIf(alerts, "silences", each(s.Alerts, o.alert)),
		{"worst_windows", each(s.Worst, o.wrongWindow)},
		{"latest_keys", each(s.Latest, func(k simulator.LateKey[Key]) Object {
			return Object{{"key", k.Key}, {"events", k.Events}, {"late", k.Late}, {"dropped", k.Dropped}, {"behind", duration(k.Behind)}}
		})},
	}, o.Rankings(s.Ranking))
}

func (o Output) alert(a simulator.Alert[Key]) Object {
	until := field{name: "until"}
	if a.Until != 0 {
		until.value = o.time(a.Until)
	}
	return Object{{"key", a.Key}, {"since", o.time(a.Since)}, {"alert_at", o.time(a.At)}, until}
}

func (o Output) wrongWindow(w simulator.WrongWindow[Key, Values]) Object {
	return Object{
		{"window", o.window(w.Window)}, {"key", w.Key}, {"start", o.time(w.Start)}, {"end", o.time(w.End)},
		{"first", w.First}, {"final", w.Final}, {"true", w.True}, {"error", w.Error},
	}
}

// Rankings returns the fields that --top adds. r may be nil.
func (o Output) Rankings(r *simulator.Ranking[Key]) Object {
	if r == nil {
		return nil
	}
	return Object{
		{"rankings", r.Windows}, {"rankings_wrong", r.FinalWrong}, {"first_rankings_wrong", r.FirstWrong},
		{"wrong_rankings", each(r.Wrong, func(w simulator.WrongRanking[Key]) Object {
			return Object{{"window", o.window(w.Window)}, {"start", o.time(w.Start)}, {"end", o.time(w.End)}, {"first", w.First}, {"final", w.Final}, {"true", w.True}}
		})},
	}
}

// Explanation returns the JSON object that replay --explain prints.
func (o Output) Explanation(e *simulator.Explanation[Key]) Object {
	var mover Object
	if e.Mover != nil {
		mover = o.event(*e.Mover)
	}
	return append(o.event(e.Event), Object{
		{"position", e.Position}, {"outcome", e.Outcome.String()}, onlyIf(e.Err != nil, "reason", fmt.Sprint(e.Err)),
		{"watermark", o.time(e.Met)}, {"moved_by", mover}, unlessZero("evicted", e.Evicted),
		{"windows", each(e.Fates, func(f simulator.Fate) Object {
			return Object{{"window", o.window(f.Window)}, {"refused", f.Refused}, {"took", o.windowRun(f.Took)}, {"missed", o.windowRun(f.Missed)}}
		})},
		{"shortfall", duration(e.Shortfall)},
	}...)
}

func (o Output) windowRun(s simulator.WindowRun) Object {
	if s.Windows == 0 {
		return nil
	}
	bounds := func(w eventtime.Interval) [2]string { return [2]string{o.time(w.Start), o.time(w.End)} }
	return Object{{"windows", s.Windows}, {"first", bounds(s.First)}, {"last", bounds(s.Last)}}
}
