package simulator

import (
	"time"

	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/watermark"
)

// Settings are a delay for watermark.Bounded and an allowed lateness.
type Settings struct {
	Delay, Lateness time.Duration
}

// hold is how far behind the newest time an event may be, and still be taken by every window.
func (s Settings) hold() time.Duration { return lateness.Sum(s.Delay, s.Lateness) }

// Advice is what [Tune] found. Its String method says it in words. To follow it, give
// the job its Watermark and its Lateness. It holds wherever the window edges fall, since
// no window of any kind misses an event that is within the delay and the lateness of the watermark.
type Advice[K comparable] struct {
	// Settings has a Delay at which the target share of the events is on time, and a
	// Lateness that covers the rest. Both are rounded up to what a person would type.
	Settings
	// Watermark is the job's, with that delay. Tune may also have set its PerKey,
	// SourceIdle, MaxAhead or MaxAheadOfClock, and then the delay is enough only with those.
	Watermark watermark.Config
	// Safe is for a caller who can change only the delay and the lateness. It sets no event aside,
	// so one slow clock can make it very long. Where nothing else was needed, it equals Settings.
	Safe Safe

	Target float64
	// Events counts those that the advice is for, and Late those of them that are behind the watermark.
	Events, Late int64
	// SetAside counts the events with a wrong clock or date, which the advice does not allow for. Of those, it loses Lost.
	SetAside, Lost int64
	// Rejected counts those that no setting would keep.
	Rejected int64
	// OutOfOrder counts the events behind the newest before them, and Disorder is how far the furthest was.
	// With a watermark for each key, only the same key's events count as before.
	OutOfOrder int64
	Disorder   time.Duration
	// FarAhead and FirstAheadLine are as in [Summary].
	FarAhead, FirstAheadLine int64 `json:",omitempty"`

	// Clocks are those that seem wrong, the furthest off first.
	Clocks []Clock[K]
	// Outliers is nil unless a few events at least double the delay plus the lateness that are needed.
	Outliers *Outliers[K]
	// Cost is what the advice costs on this recording.
	Cost Cost
	// Trades are for the advised delay and some round it, shortest first.
	Trades []Trade
	// Candidates are the watermarks that were compared. One is Recommended, and is the advice.
	Candidates []Candidate
	Trust      Trust

	job      setting
	geometry play.Geometry
	warnings []Warning
	curve    []report.Loss
	// unwanted has the events whose times another system must not be given.
	unwanted tape.Set
}

// Safe is a delay and a lateness for the job's own watermark. Under it so many events are Late, and none is dropped.
type Safe struct {
	Settings
	// SourceIdle is the Config's, or else one that suits the recording's sources, if it has any.
	// The settings hold without it too, but one silent source would then hold back every result.
	SourceIdle time.Duration
	Late       int64
}

// Clock is that of a key or a source whose events seem to take much more or much less time to arrive than the others'.
type Clock[K comparable] struct {
	// Source names it if OfSource, and Key otherwise.
	Key      K
	Source   string
	OfSource bool
	// Offset is positive if the clock is fast.
	Offset time.Duration
	Events int64
}

// Cost is what a real operator makes of the advice.
type Cost struct {
	// With the delay alone, so many events are dropped or partly dropped, results wait so long,
	// and so many slices are live at the peak.
	Dropped    int64
	Wait       Waits
	PeakSlices int
	// With the lateness too there are so many Revisions, which are corrections and retractions, and so many live slices at the peak.
	Revisions              int64
	PeakSlicesWithLateness int
}

// Trade is another way to divide the time that the advice allows between delay and lateness.
type Trade struct {
	Settings
	// Late events are behind the watermark. They are the most that the delay alone drops.
	Late int64
	// Wait is as in [Candidate].
	Wait time.Duration
}

// Outliers are the few events that drive the advice, or would.
type Outliers[K comparable] struct {
	Events []Event[K]
	// Ahead says that they are dated ahead of the stream, and so make others
	// late. Otherwise they are far behind it.
	Ahead bool
	// By is a MaxAhead that they all exceed, or the least by which one is behind.
	By time.Duration
	// Without is the advice for the recording without them.
	Without Settings
}
