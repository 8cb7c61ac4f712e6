package simulator

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/drawing"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Summary is the result of a [Replay]. It compares the replay with the true results, which are
// those of the same job with no event dropped. Its String method explains it in words.
type Summary[K comparable, R any] struct {
	// Outcomes counts the events by what happened to them.
	slicer.Outcomes
	// LatenessNeeded is a lateness, in whole milliseconds, that would have kept every event. It is
	// 0 if none was dropped. Unless the job has session windows, it is the least such lateness.
	LatenessNeeded time.Duration
	// FarAhead counts the events whose timestamps were far ahead of the stream, as in slicer.Stats.
	// FirstAheadLine is the Line of the first of them.
	FarAhead, FirstAheadLine int64 `json:",omitempty"`

	// Windows is the number of true results, and Missing is how many of them the replay lacks at
	// its end. Extra counts the results that only the replay has. Those are sessions and count
	// windows whose bounds a dropped event would have moved, and keys that it would have pushed out
	// of a top N.
	Windows, Missing, Extra int64
	// First and Final compare the replay's first and last result for each window with the true one.
	First, Final Accuracy
	// Corrections and Retractions count the results of those kinds.
	Corrections, Retractions int64
	// Early counts the early results that Idle caused for quiet keys under PerKey. First and Final
	// ignore them.
	Early int64 `json:",omitempty"`
	// Returns counts the events that arrived after their key had been evicted by the clock. A
	// window with events from before and after an eviction is split, so its result is wrong.
	Returns int64 `json:",omitempty"`
	// Alerts lists the alerts that Config.AlertAfter caused, in order.
	Alerts []Alert[K] `json:",omitempty"`
	// PeakKeys and PeakSlices are the largest numbers of keys and slices that were in memory at
	// once.
	PeakKeys, PeakSlices int

	// Worst holds up to five wrong windows, largest error first.
	Worst []WrongWindow[K, R]
	// Latest holds up to five keys, ordered by their number of dropped events and then by their
	// largest lag. It omits keys whose events never lagged.
	Latest []LateKey[K]
	// Ranking is set only by [ReplayTop].
	Ranking *Ranking[K] `json:",omitempty"`

	job      setting
	keys     int
	sketch   *drawing.Sketch
	rejected rejection // the first rejected event
	culprit  *culprit[K]
}

type rejection struct {
	line  int64
	cause error
}

// Alert reports that a key fell silent. Its times are arrival times.
type Alert[K comparable] struct {
	Key K
	// Since is when the key's last event arrived, and At is when the alert was raised. Until is
	// when the key's next event arrived, or 0 if none did.
	Since, At, Until eventtime.Time
}

// Accuracy tells how correct and how prompt a replay's results were.
type Accuracy struct {
	// Wrong counts the true windows that are missing, or whose result has a relative error above
	// 1e-9. A window that received all its events counts as right, even if their order changed a
	// float or a sketch.
	Wrong int64
	// MedianError and MaxError are relative errors, over the results that are present but wrong. An
	// error that is not a ratio, as between two texts, counts as 1.
	MedianError, MaxError float64
	Wait                  Waits
}

// WrongWindow is a window whose final result in the replay differs from the true one.
type WrongWindow[K comparable, R any] struct {
	Key        K
	Window     windowtypes.Definition
	Start, End eventtime.Time
	// Missing is true if the replay has no such window. First and Final are then zero.
	Missing            bool
	First, Final, True R
	// Error is the relative error of Final, as in [Accuracy]. It is 1 if the window is missing.
	Error float64
}

// LateKey counts one key's late and dropped events. It ignores rejected events.
type LateKey[K comparable] struct {
	Key K
	// Dropped includes the partly dropped events.
	Events, Late, Dropped int64
	// Behind is the largest lag of one of these events behind the newest timestamp of any key. With
	// a watermark for each key, it is the lag behind the key's own newest timestamp.
	Behind time.Duration
}

// settings returns the replayed delay and lateness, and whether the watermark had a fixed delay.
func (s *Summary[K, R]) settings() (Settings, bool) {
	delay, ok := lateness.DelayOf(s.job.Watermark.Strategy)
	return Settings{delay, s.job.Operator.Lateness}, ok && delay != eventtime.Forever
}

// Waits describes how long results took: the time on the virtual clock from the end of a window to
// its result. It ignores results that were emitted only because the input ended.
//
// With a watermark for each key, each key is timed by its own clock. That clock is the arrival time
// minus the shortest transit time of the key's events so far. A device whose clock is a year off
// therefore does not show waits of a year.
type Waits struct {
	// Results is the number of results that were measured.
	Results int64
	// Median, P99 and Max are the 50th, 99th and 100th percentiles of the wait.
	Median, P99, Max time.Duration
}

func waitsOf(t *tally.Tally[time.Duration]) Waits {
	return Waits{Results: t.Total, Median: t.Median(), P99: t.ExceededBy(t.Total / 100), Max: t.Max()}
}

func accuracyOf(errors *tally.Tally[float64], waits *tally.Tally[time.Duration], missing int64) Accuracy {
	return Accuracy{Wrong: errors.Total + missing, MedianError: errors.Median(), MaxError: errors.Max(), Wait: waitsOf(waits)}
}
