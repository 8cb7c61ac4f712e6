package simulator

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/watermark"
)

// Settings are a delay for watermark.Bounded and an allowed lateness.
type Settings struct {
	Delay, Lateness time.Duration
}

func settingsFor(delay, hold time.Duration) Settings {
	if hold == eventtime.Forever && delay != hold {
		return Settings{delay, hold}
	}
	return Settings{delay, max(hold-delay, 0)}
}

func (s Settings) hold() time.Duration { return lateness.Sum(s.Delay, s.Lateness) }

// Advice is what [Tune] found. Its String method says it in words. Here an
// event counts as dropped if any of its windows misses it.
type Advice[K comparable] struct {
	// Settings has the smallest Delay that, with no lateness, keeps the target
	// share of the events, and the smallest Lateness that then drops none. Both
	// are whole milliseconds. With sessions a longer delay can keep fewer events,
	// so Delay is one that reaches the target where 1 ms less does not.
	//
	// They fit the few window edges that the recording happens to cross. For other data, use Safe.
	Settings
	Target float64
	// Events leaves out the Rejected ones, which no setting would keep. Dropped
	// is how many of them Delay drops with no lateness.
	Events, Dropped, Rejected int64
	// FarAhead and FirstAheadLine are as in [Summary].
	FarAhead, FirstAheadLine int64 `json:",omitempty"`

	// Trades are for delays round the advice, shortest first.
	Trades []Trade
	// Adaptive is for the adaptive strategy that aims at the target.
	Adaptive Trade
	// Outliers is nil unless a few events at least double Delay plus Lateness.
	Outliers *Outliers[K]
	// Holdout is nil if a half of the recording has no events.
	Holdout *Holdout

	// Safe is the advice to follow.
	Safe Safe[K]
	// Candidates are a fixed delay, an adaptive one, and one for each source if
	// the recording has sources, each with safe settings. One is Recommended.
	Candidates []Candidate

	cfg      Config
	geometry play.Geometry
	// unwanted has the positions of the events that are rejected or far ahead, which another system must not be given.
	unwanted map[int]bool
	warnings []Warning

	arrivals, sourced bool
	curve, safeCurve  []report.Loss
}

// Trade is what one watermark strategy costs and gives.
type Trade struct {
	Strategy watermark.Strategy
	// Delay is that of a bounded strategy.
	Delay time.Duration

	// With no lateness, so many events are dropped, results wait so long, and so
	// many slices are live at the peak.
	Dropped    int64
	Wait       Waits
	PeakSlices int

	// Lateness drops nothing. With it there are so many Revisions, which are
	// corrections and retractions, and so many live slices at the peak.
	Lateness               time.Duration
	Revisions              int64
	PeakSlicesWithLateness int
}

// Outliers are the few events that drive the advice.
type Outliers[K comparable] struct {
	Events []Event[K]
	// Ahead says that they are dated ahead of the stream, and so make others
	// late. Otherwise they are far behind it.
	Ahead bool
	// By is the least by which one is ahead, or the least delay that one needs.
	By time.Duration
	// Without is the advice for the recording without them.
	Without Settings
}

// Holdout says how advice from the first half of a recording fares on the second.
type Holdout struct {
	// Settings is that advice.
	Settings
	// Of the second half's Events, its Delay alone drops so many, and with its
	// Lateness so many.
	Events, Dropped, DroppedWithLateness int64
}
