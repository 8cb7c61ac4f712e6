package simulator

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// With a bounded strategy, the watermark at any delay is the watermark at zero delay minus that
// delay. So one pass at zero delay, with a histogram of the events' lags, gives the answer for
// every delay.

// plan is a watermark to try.
type plan struct {
	marks    watermark.Config
	bySource bool
	// setsClocksAside leaves the events of clocks that seem wrong out of the figures. They still
	// move the watermark, as they will in the real job.
	setsClocksAside bool
}

// trial holds the figures from following one plan over the recording.
type trial struct {
	plan
	// These are histograms of lags behind the watermark. behind is for the events that the plan
	// covers, quarters splits it by quarter of the recording, and aside is for the other events.
	behind, aside lateness.Spread
	quarters      [quarters]lateness.Spread
	furthest      tally.Podium[straggler]
	// disorder is a histogram of lags behind the newest earlier timestamp. lateDisorder is the same
	// for the late events only.
	disorder, lateDisorder lateness.Spread

	// lags counts the events that arrived once there was a watermark. totalLag and longestLag
	// measure how far the watermark trailed the clock at those arrivals.
	lags       int64
	totalLag   float64
	longestLag time.Duration
	span       time.Duration
	// lastSeen holds the position of each key's last event. It is nil unless the plan has PerKey.
	lastSeen []int32

	ahead, rejected, setAside tape.Set
	// refused counts the events that this plan rejects and the job's own watermark does not.
	refused int64
}

type straggler struct {
	position int
	behind   time.Duration
}

// try follows the plan's watermark along the recording.
func (t *tuner[K, V]) try(p plan) (*trial, error) {
	tr := &trial{plan: p, furthest: tally.Podium[straggler]{Size: mostOutliers + 1}, longestLag: -eventtime.Forever}
	ownClocks := p.marks.PerKey && !t.rec.tape.Arrivals
	starts, spans := []eventtime.Time{eventtime.MaxTime}, []time.Duration{0}
	if ownClocks {
		starts, spans = slices.Repeat(starts, t.rec.tape.Keys), make([]time.Duration, t.rec.tape.Keys)
	}
	if p.marks.PerKey {
		tr.lastSeen = make([]int32, t.rec.tape.Keys)
	}
	var err error
	tr.ahead, err = t.follow(p, func(d *play.Decision) {
		if d.Outcome == slicer.Rejected {
			tr.rejected.Add(d.Position)
			return
		}
		if t.isAside(p, d) {
			tr.aside.Add(d.Watermark.Sub(d.Time))
			tr.setAside.Add(d.Position)
			return
		}
		tr.count(d, t.quarterOf(d.Position))
		lane, now := uint32(0), d.Clock
		if ownClocks {
			lane = d.Key
		} else if t.rec.tape.Arrivals {
			now = d.Arrival
		}
		starts[lane] = min(starts[lane], now)
		spans[lane] = now.Sub(starts[lane])
	})
	for i := range tr.quarters {
		tr.behind = *tr.behind.With(&tr.quarters[i])
	}
	tr.span = slices.Max(spans)
	return tr, err
}

func (t *tuner[K, V]) follow(p plan, visit func(*play.Decision)) (ahead tape.Set, err error) {
	return play.Follow(t.study, t.rec.tape, p.marks, p.bySource, &t.unreadable, visit)
}

// isAside reports whether a plan leaves an event out of its figures.
func (t *tuner[K, V]) isAside(p plan, d *play.Decision) bool {
	return p.setsClocksAside && (t.wrongKeys.Has(int(d.Key)) || t.wrongSources.Has(int(d.Source))) || t.wrongDates.Has(d.Position)
}

func (tr *trial) count(d *play.Decision, quarter int) {
	behind := d.Watermark.Sub(d.Time)
	tr.quarters[quarter].Add(behind)
	if tr.disorder.Add(d.Behind); behind > 0 && tr.furthest.Admits(float64(behind)) {
		tr.furthest.Offer(straggler{d.Position, behind}, float64(behind))
	}
	if behind > 0 && tr.marks.Strategy != noDelay {
		tr.lateDisorder.Add(d.Behind)
	}
	if d.Watermark != eventtime.MinTime {
		lag := d.Clock.Sub(d.Watermark)
		tr.lags, tr.totalLag, tr.longestLag = tr.lags+1, tr.totalLag+float64(lag), max(tr.longestLag, lag)
	}
	if tr.lastSeen != nil {
		tr.lastSeen[d.Key] = int32(d.Position)
	}
}

var noDelay = watermark.Bounded(0)

func (tr *trial) settings(target float64) Settings { return settingsFor(&tr.behind, target) }

func settingsFor(behind *lateness.Spread, target float64) Settings {
	return settingsAt(behind.Covering(lateness.Allowance(behind.Total, target)), behind.Max)
}

// settingsAt pairs a delay with the lateness that covers the largest lag.
func settingsAt(delay, furthest time.Duration) Settings {
	if furthest == eventtime.Forever && delay != furthest {
		return Settings{delay, furthest}
	}
	return Settings{delay, lateness.Round(furthest - delay)}
}

// lost returns an upper bound on how many of the events that are set aside s loses.
func (tr *trial) lost(s Settings) int64 {
	return tr.refused + tr.aside.Over(lateness.RoundDown(s.hold()))
}

// waits returns the mean and the maximum of how far the watermark trails the clock at the given
// delay.
func (tr *trial) waits(delay time.Duration) (mean, longest time.Duration) {
	if tr.lags == 0 || delay == eventtime.Forever {
		return eventtime.Forever, eventtime.Forever
	}
	return durationOf(tr.totalLag/float64(tr.lags) + float64(delay)), durationOf(float64(tr.longestLag) + float64(delay))
}

// durationOf rounds nanoseconds to whole milliseconds, and saturates instead of overflowing.
func durationOf(nanoseconds float64) time.Duration {
	if nanoseconds >= float64(eventtime.Forever) {
		return eventtime.Forever
	}
	return time.Duration(max(nanoseconds, -float64(eventtime.Forever/2))).Round(time.Millisecond)
}
