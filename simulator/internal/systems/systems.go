// Package systems describes other stream processors: the code that sets up a watermark and a window
// in each, and how their rules differ from tidemark's.
package systems

import (
	"fmt"
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
)

// Progress says what a system's watermark follows.
type Progress uint8

const (
	// SlowestPartition is the minimum of the partitions' newest timestamps, ignoring idle
	// partitions.
	SlowestPartition Progress = iota
	// OwnPartition is the newest timestamp that the aggregate has received from the event's own
	// partition.
	OwnPartition
	// Newest is the newest timestamp of any partition.
	Newest
	// Clock is the time of arrival, which the watermark may reach and never passes.
	Clock
)

// Settings are in whole milliseconds. SourceIdle is 0 for none.
type Settings struct{ Delay, Lateness, SourceIdle time.Duration }

// System is one stream processor.
type System struct {
	// Flag is its name on a command line.
	Flag, Name string
	Follows    Progress
	Sessions   lateness.SessionRule
	// Words names the settings in the system's own terms.
	Words func(Settings) string
	// Watermark returns the code that gives the events their timestamps, and the watermark if the
	// system has one.
	Watermark func(Settings) string
	// Timestamps says what that code expects of an event.
	Timestamps string
	// window returns code for a regular or a session shape, or "".
	window func(*shape.Shape, Settings) string
	// Notes lists how the system differs from tidemark. The last note says how that was verified.
	Notes []string
}

// All are the known systems.
var All = []System{flink, kafkaStreams, spark, beam}

// Window returns the code for a definition, or "" if the system has no such window.
func (s *System) Window(w *shape.Shape, settings Settings) string {
	const milli = eventtime.Time(time.Millisecond)
	if w.Kind != shape.Regular && w.Kind != shape.Session || w.Size%milli+w.Slide%milli+w.Offset%milli != 0 || w.Right {
		return ""
	}
	return s.window(w, settings)
}

var units = [...]time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second, time.Millisecond}

// split returns d as a count of the largest of the units that divides it.
func split[D ~int64](d D) (count int64, unit int) {
	if d == 0 {
		return 0, 3
	}
	for unit < len(units)-1 && time.Duration(d)%units[unit] != 0 {
		unit++
	}
	return int64(time.Duration(d) / units[unit]), unit
}

func call(factory string, count int64) string {
	if count > math.MaxInt32 {
		return fmt.Sprintf("Duration.%s(%dL)", factory, count)
	}
	return fmt.Sprintf("Duration.%s(%d)", factory, count)
}

// java returns an expression of java.time.Duration.
func java[D ~int64](d D) string {
	count, unit := split(d)
	return call([...]string{"ofDays", "ofHours", "ofMinutes", "ofSeconds", "ofMillis"}[unit], count)
}

// joda returns an expression of org.joda.time.Duration.
func joda[D ~int64](d D) string {
	count, unit := split(d)
	return call([...]string{"standardDays", "standardHours", "standardMinutes", "standardSeconds", "millis"}[unit], count)
}

// interval returns a string literal for Spark.
func interval[D ~int64](d D) string {
	count, unit := split(d)
	name := [...]string{"day", "hour", "minute", "second", "millisecond"}[unit]
	if count != 1 {
		name += "s"
	}
	return fmt.Sprintf(`"%d %s"`, count, name)
}

// bothWords names a delay, and an allowed lateness if there is one.
func bothWords(delayName string) func(Settings) string {
	return func(s Settings) string {
		words := delayName + " of " + eventtime.FormatDuration(s.Delay)
		if s.Lateness > 0 {
			words += " and an allowed lateness of " + eventtime.FormatDuration(s.Lateness)
		}
		return words
	}
}

// sumWords names the one setting that stands for both.
func sumWords(name string) func(Settings) string {
	return func(s Settings) string { return name + " of " + eventtime.FormatDuration(s.sum()) }
}

func (s Settings) sum() time.Duration { return s.Delay + s.Lateness }
