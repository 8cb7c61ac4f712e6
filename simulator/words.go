package simulator

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
)

// setting is the simulated job, with whether the recording has arrival times and sources.
type setting struct {
	Config
	arrivals, sourced bool
}

// exact formats d in full, for a figure that the reader may type as a flag.
func exact(d time.Duration) string { return eventtime.FormatDuration(d) }

// rough formats an estimate to about three significant digits.
func rough(d time.Duration) string {
	for _, unit := range [...]time.Duration{time.Hour, time.Minute, time.Second, 100 * time.Millisecond, 10 * time.Millisecond} {
		if size := d.Abs(); size >= 30*unit && size != eventtime.Forever {
			return exact(d.Round(unit))
		}
	}
	return plain.About(d)
}

// length formats an approximate duration that may have saturated at the maximum.
func length(d time.Duration) string {
	if d == eventtime.Forever {
		return "292 years or more"
	}
	return plain.About(d)
}

// keyText returns a key as short text, which is empty for a job without keys.
func keyText[K comparable](key K) string {
	if any(key) == struct{}{} {
		return ""
	}
	return plain.Clip(fmt.Sprint(key), 40)
}

// keyCell returns a key's text for a place that must not be blank.
func keyCell(key string) string { return cmp.Or(key, "(empty)") }

// withKey returns " (key …)", or nothing for the empty key.
func withKey(key string) string {
	if key == "" {
		return ""
	}
	return " (key " + key + ")"
}

// amount returns "no delay" or "a delay of 2s".
func amount(what string, d time.Duration) string {
	switch d {
	case 0:
		return "no " + what
	case eventtime.Forever:
		return "endless " + what
	}
	return "a " + what + " of " + exact(d)
}

func (s Settings) words() string {
	return amount("delay", s.Delay) + " and " + amount("lateness", s.Lateness)
}

// words describes the settings, to follow "With" in a sentence.
func (j setting) words() string {
	if delay, ok := lateness.DelayOf(j.Watermark.Strategy); ok {
		return Settings{delay, j.Operator.Lateness}.words() + j.forEachKey()
	}
	return "the watermark " + j.Watermark.Strategy.String() + " and " + amount("lateness", j.Operator.Lateness) + j.forEachKey()
}

// forEachKey returns the suffix for a sentence about a per-key watermark.
func (j setting) forEachKey() string {
	if j.Watermark.PerKey {
		return " for each key"
	}
	return ""
}

// stream names what a timestamp is compared with to decide whether it is far ahead.
func (j setting) stream(events int64) string {
	if j.Watermark.PerKey {
		return plain.Choose(events, "its key's other events", "their keys' other events")
	}
	return "the stream"
}

// evictionSentences warns if EvictAfter could not use the clock, as it would in a live job.
func (j setting) evictionSentences() []string {
	if !j.Watermark.PerKey || j.Operator.EvictAfter == 0 || j.arrivals {
		return nil
	}
	return []string{"As there are no arrival times, no key was evicted by the clock: --evict-after counted only event time. Name them with --arrival."}
}

func (j setting) time(t eventtime.Time) string { return plain.Time(t, j.Zone) }

// interval formats w. It omits the end's date if that is the same as the start's.
func (j setting) interval(w eventtime.Interval) string {
	start, end := j.time(w.Start), j.time(w.End)
	if date, _, ok := strings.Cut(start, "T"); ok {
		end = strings.TrimPrefix(end, date+"T")
	}
	return start + " to " + end
}

// goDuration returns d as a Go expression.
func goDuration(d time.Duration) string {
	switch {
	case d == 0:
		return "0"
	case d == eventtime.Forever:
		return "eventtime.Forever"
	case d%time.Hour == 0:
		return fmt.Sprintf("%d * time.Hour", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%d * time.Minute", d/time.Minute)
	case d%time.Second == 0:
		return fmt.Sprintf("%d * time.Second", d/time.Second)
	}
	return fmt.Sprintf("%d * time.Millisecond", d/time.Millisecond)
}

func waitCells(w Waits) []string {
	if w.Results == 0 {
		return []string{"-", "-", "-"}
	}
	return []string{plain.About(w.Median), plain.About(w.P99), plain.About(w.Max)}
}

func (j setting) clockNote() string {
	switch {
	case j.Watermark.PerKey && j.arrivals:
		return " Each key is timed by its own clock, as set by its quickest event."
	case j.Watermark.PerKey:
		return " As there are no arrival times, each key's newest event time stands in for its clock."
	case j.arrivals:
		return ""
	}
	return " As there are no arrival times, the newest event time stands in for the clock."
}

// aheadSentences reports how many events were far ahead of the stream, and the line of the first.
func (j setting) aheadSentences(events, line int64, causeIsKnown bool) []string {
	if events == 0 {
		return nil
	}
	cause := ", so a clock may be wrong"
	if j.Watermark.PerKey {
		cause += ", or a key sent new events before its backlog"
	}
	if causeIsKnown {
		cause = ""
	}
	return []string{fmt.Sprintf("%s far ahead of %s, %s line %d%s. Such an event counts in its own windows, and does not move the watermark.",
		plain.Count(events, "event")+plain.Choose(events, " was", " were"), j.stream(events), plain.Choose(events, "on", "the first on"), line, cause)}
}
