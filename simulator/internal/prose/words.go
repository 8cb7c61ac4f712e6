// Package prose puts the findings of the simulator into sentences and tables. It is told
// them without type parameters: keys and values have become text.
package prose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/watermark"
)

// Job is what was tried on a recording.
type Job struct {
	Strategy                            watermark.Strategy
	Lateness, MaxAhead, MaxAheadOfClock time.Duration
	EvictAfter, AlertAfter              time.Duration
	PerKey                              bool
	Zone                                *time.Location
	// Arrivals says that the recording has arrival times.
	Arrivals bool
}

// Event is one event of a recording.
type Event struct {
	Key           string
	Line          int64
	Time, Arrival eventtime.Time
}

// Settings converts from simulator.Settings.
type Settings struct{ Delay, Lateness time.Duration }

func (s Settings) hold() time.Duration { return lateness.Sum(s.Delay, s.Lateness) }

// Waits converts from simulator.Waits.
type Waits struct {
	Results          int64
	Median, P99, Max time.Duration
}

func exact(d time.Duration) string { return eventtime.FormatDuration(d) }

// length returns about how long something was, which may be more than a duration holds.
func length(d time.Duration) string {
	if d == eventtime.Forever {
		return "292 years or more"
	}
	return plain.About(d)
}

// KeyText returns a key as short text, which is empty for a job without keys.
func KeyText[K comparable](key K) string {
	if any(key) == struct{}{} {
		return ""
	}
	return plain.Clip(fmt.Sprint(key), 40)
}

// KeyCell returns a key's text for a place that must not be blank.
func KeyCell(key string) string { return cmp.Or(key, "(empty)") }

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

// words returns what follows "With" in a sentence about the settings.
func (j Job) words() string {
	if delay, ok := lateness.DelayOf(j.Strategy); ok {
		return Settings{delay, j.Lateness}.words() + j.forEachKey()
	}
	return "the watermark " + j.Strategy.String() + " and " + amount("lateness", j.Lateness) + j.forEachKey()
}

// forEachKey follows the settings of a watermark.
func (j Job) forEachKey() string {
	if j.PerKey {
		return " for each key"
	}
	return ""
}

// stream is what an event can be far ahead of.
func (j Job) stream(events int64) string {
	if j.PerKey {
		return plain.Choose(events, "its key's other events", "their keys' other events")
	}
	return "the stream"
}

// evictionSentences speak up if a setting had less effect than it would have had live.
func (j Job) evictionSentences() []string {
	if !j.PerKey || j.EvictAfter == 0 || j.Arrivals {
		return nil
	}
	return []string{"As there are no arrival times, no key was evicted by the clock: --evict-after counted only event time. Name them with --arrival."}
}

func (j Job) time(t eventtime.Time) string { return plain.Time(t, j.Zone) }

// interval leaves out of the end what it shares with the start.
func (j Job) interval(w eventtime.Interval) string {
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

func (j Job) clockNote() string {
	switch {
	case j.PerKey && j.Arrivals:
		return " Each key is timed by its own clock, as set by its quickest event."
	case j.PerKey:
		return " As there are no arrival times, each key's newest event time stands in for its clock."
	case j.Arrivals:
		return ""
	}
	return " As there are no arrival times, the newest event time stands in for the clock."
}

// Ahead counts the events that were far ahead of the stream, and has the line of the first.
type Ahead struct{ Events, Line int64 }

func (a Ahead) sentences(j Job) []string {
	if a.Events == 0 {
		return nil
	}
	cause := "a clock may be wrong"
	if j.PerKey {
		cause += ", or a key sent new events before its backlog"
	}
	return []string{fmt.Sprintf("%s far ahead of %s, %s line %d, so %s. Such an event counts in its own windows, and does not move the watermark.",
		plain.Count(a.Events, "event")+plain.Choose(a.Events, " was", " were"), j.stream(a.Events), plain.Choose(a.Events, "on", "the first on"), a.Line, cause)}
}
