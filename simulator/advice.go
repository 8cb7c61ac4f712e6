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

// hold returns the delay plus the lateness: how far an event may lag the newest timestamp and still
// be accepted by every window.
func (s Settings) hold() time.Duration { return lateness.Sum(s.Delay, s.Lateness) }

// Advice is the result of [Tune]. To follow it, copy its Watermark and Lateness into the job's
// configuration. Its String method explains it in words.
//
// The advice does not depend on where the window edges fall, because no kind of window misses an
// event that lags the newest timestamp by no more than the delay plus the lateness.
type Advice[K comparable] struct {
	// Settings holds the recommended Delay, at which the target share of the events is on time, and
	// the Lateness that keeps the rest. Both are rounded up to a duration that a person would type,
	// such as 6s or 40m.
	Settings
	// Watermark is the job's watermark configuration with the recommended delay. Tune may also have
	// set PerKey, SourceIdle, MaxAhead or MaxAheadOfClock. The delay is then enough only together
	// with those fields.
	Watermark watermark.Config
	// Safe is the alternative for a caller who can change only the delay and the lateness. It
	// allows for every event, so one slow clock can make it very long. If Tune had to change
	// nothing else, its settings equal Settings.
	Safe Safe

	// Target is the share of the events that Tune was asked to keep on time.
	Target float64
	// Events is the number of events that the advice covers. Late is how many of them arrive behind
	// the recommended watermark.
	Events, Late int64
	// SetAside is the number of events that the advice does not cover, because their clock or their
	// timestamp seems wrong. Lost is how many of them the recommended settings drop or reject.
	SetAside, Lost int64
	// Rejected is the number of events that the job rejects whatever its delay and lateness.
	Rejected int64
	// OutOfOrder is the number of events that were older than an event that arrived before them.
	// Disorder is the largest such lag. With a watermark for each key, an event is compared only
	// with those of its own key.
	OutOfOrder int64
	Disorder   time.Duration
	// FarAhead and FirstAheadLine are as in [Summary].
	FarAhead, FirstAheadLine int64 `json:",omitempty"`

	// Clocks lists the keys or sources whose clocks seem wrong, largest offset first.
	Clocks []Clock[K]
	// Outliers is set if a few events at least double the required delay plus lateness. Otherwise
	// it is nil.
	Outliers *Outliers[K]
	// Cost is what the recommended settings cost on this recording.
	Cost Cost
	// Trades lists the recommended delay and some shorter and longer ones, shortest first.
	Trades []Trade
	// Candidates lists the watermarks that Tune compared. The one marked Recommended is the advice.
	Candidates []Candidate
	Trust      Trust

	job      setting
	geometry play.Geometry
	warnings []Warning
	curve    []report.Loss
	// unwanted holds the events with wrong timestamps, which PortTo assumes to be filtered out.
	unwanted tape.Set
}

// Safe is a delay and a lateness with which the job's watermark, otherwise unchanged, drops no
// event of the recording.
type Safe struct {
	Settings
	// SourceIdle is the value from the Config. If that is zero and the recording has sources, it is
	// a timeout that suits them. The settings also work without it, but one silent source would
	// then hold back every result.
	SourceIdle time.Duration
	// Late is the number of events that arrive behind the watermark at this delay.
	Late int64
}

// Clock describes a key or a source whose clock seems wrong: the time from its events' timestamps
// to their arrival is much longer or much shorter than that of the others.
type Clock[K comparable] struct {
	// Source names the clock's owner if OfSource is true, and Key names it otherwise.
	Key      K
	Source   string
	OfSource bool
	// Offset is how far the clock is ahead of the others. It is negative if the clock is slow.
	Offset time.Duration
	Events int64
}

// Cost is what the advice costs, measured by running the recording through an operator.
type Cost struct {
	// Dropped, Wait and PeakSlices come from a run with the recommended delay and no lateness. They
	// are the number of dropped or partly dropped events, how long results waited, and the largest
	// number of slices in memory.
	Dropped    int64
	Wait       Waits
	PeakSlices int
	// Revisions and PeakSlicesWithLateness come from a run with the recommended lateness as well.
	// Revisions is the number of corrections and retractions.
	Revisions              int64
	PeakSlicesWithLateness int
}

// Trade is an alternative delay, with the lateness that keeps the same events as the advice. A
// shorter delay gives results sooner, and corrects more of them later.
type Trade struct {
	Settings
	// Late is the number of events that arrive behind the watermark at this delay. Without any
	// lateness, at most that many would be dropped.
	Late int64
	// Wait is as in [Candidate].
	Wait time.Duration
}

// Outliers are a few events that make the required delay plus lateness much longer than the rest of
// the recording does.
type Outliers[K comparable] struct {
	Events []Event[K]
	// Ahead is true if their timestamps are ahead of the stream, which makes other events late. It
	// is false if they are far behind the stream.
	Ahead bool
	// By is a MaxAhead that they all exceed if Ahead is true. Otherwise it is the smallest of their
	// lags behind the watermark.
	By time.Duration
	// Without is what Tune would recommend if the recording lacked these events.
	Without Settings
}
