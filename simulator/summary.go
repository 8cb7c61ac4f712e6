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

// Summary is what a [Replay] found. Its String method says it in words.
type Summary[K comparable, R any] struct {
	// Outcomes counts the events.
	slicer.Outcomes
	// LatenessNeeded, in whole milliseconds, would have kept every event. It is
	// 0 if none was dropped. Without sessions it is the least that would.
	LatenessNeeded time.Duration
	// FarAhead counts the events that were far ahead of the stream, as in slicer.Stats. FirstAheadLine is the Line of the first.
	FarAhead, FirstAheadLine int64 `json:",omitempty"`

	// Windows is the number of windows in the truth, and Missing how many of
	// them the replay lacks at its end. Extra counts those that only the replay
	// has: sessions and count windows whose bounds a dropped event would have moved, and keys that it would have pushed out of a top.
	Windows, Missing, Extra int64
	// First and Final judge each true window's first and last result.
	First, Final Accuracy
	// Corrections and Retractions count the results of those kinds.
	Corrections, Retractions int64
	// Early counts the results that Idle brought for quiet keys with their own watermarks. First and Final leave them out.
	Early int64 `json:",omitempty"`
	// Returns counts the events that came after the clock had evicted their key. A window that spans such a silence is split, and so wrong.
	Returns int64 `json:",omitempty"`
	// Alerts has all those of Config.AlertAfter, in order.
	Alerts []Alert[K] `json:",omitempty"`
	// PeakKeys and PeakSlices are the most that were live at once.
	PeakKeys, PeakSlices int

	// Worst holds up to five wrong windows, by greatest error.
	Worst []WrongWindow[K, R]
	// Latest holds up to five keys: those with the most dropped events, and then
	// those furthest behind. A key that was never behind is left out.
	Latest []LateKey[K]
	// Ranking is nil, unless this comes from [ReplayTop].
	Ranking *Ranking[K] `json:",omitempty"`

	job      setting
	keys     int
	sketch   *drawing.Sketch
	rejected rejection // the first
	culprit  *culprit[K]
}

type rejection struct {
	line  int64
	cause error
}

// Alert says that a key fell silent. Its times are those of arrival.
type Alert[K comparable] struct {
	Key K
	// Since is when the key was last heard, and At when the alert came. Until is when its next event came, or 0 if none did.
	Since, At, Until eventtime.Time
}

// Accuracy says how right and how prompt results were.
type Accuracy struct {
	// Wrong counts the true windows that are missing, or whose result is off by
	// more than 1e-9 of the true value. One that holds all its events is right,
	// whatever their order did to a float or a sketch.
	Wrong int64
	// MedianError and MaxError are of the results that are off, as shares of the
	// true value. Where there is no such ratio, as for text, the error is 1.
	MedianError, MaxError float64
	Wait                  Waits
}

// WrongWindow is a true window that the replay got wrong.
type WrongWindow[K comparable, R any] struct {
	Key        K
	Window     windowtypes.Definition
	Start, End eventtime.Time
	// Missing says that the replay has no such window, so First and Final are zero.
	Missing            bool
	First, Final, True R
	// Error is as in [Accuracy], and 1 if the window is missing.
	Error float64
}

// LateKey says how a key's events fared. Rejected ones are left out.
type LateKey[K comparable] struct {
	Key K
	// Dropped includes the partly dropped events.
	Events, Late, Dropped int64
	// Behind is the furthest that one of them lay behind the newest event of any key,
	// or of its own key if each has a watermark.
	Behind time.Duration
}

// settings returns those that were replayed, if the strategy was a bounded one.
func (s *Summary[K, R]) settings() (Settings, bool) {
	delay, ok := lateness.DelayOf(s.job.Watermark.Strategy)
	return Settings{delay, s.job.Operator.Lateness}, ok && delay != eventtime.Forever
}

// Waits describes the time on the virtual clock from a window's end to a
// result. Results that only the end of the input brought out are left out.
//
// A key with its own watermark also has its own clock: the time of arrival, less the time that its
// quickest event so far took to arrive. So a clock that is a year off makes no wait a year long.
type Waits struct {
	// Results is how many were measured.
	Results int64
	// Half of them, 99% and all waited at most this long.
	Median, P99, Max time.Duration
}

func waitsOf(t *tally.Tally[time.Duration]) Waits {
	return Waits{Results: t.Total, Median: t.Median(), P99: t.ExceededBy(t.Total / 100), Max: t.Max()}
}

func accuracyOf(errors *tally.Tally[float64], waits *tally.Tally[time.Duration], missing int64) Accuracy {
	return Accuracy{Wrong: errors.Total + missing, MedianError: errors.Median(), MaxError: errors.Max(), Wait: waitsOf(waits)}
}
