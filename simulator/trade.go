package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/slicer"
)

// trades returns the settings for a range of delays: zero, the advised delay, the delay that needs
// no lateness, and some round ones between them.
func (tr *trial) trades(advised Settings) (trades []Trade) {
	delay, longest := advised.Delay, max(lateness.Round(tr.behind.Max), advised.Delay)
	delays := []time.Duration{0, delay / 4, delay / 2, delay, min(lateness.Sum(delay, delay), longest), max(longest/4, delay), longest}
	for i, d := range delays {
		delays[i] = lateness.Round(d)
	}
	slices.Sort(delays)
	for _, d := range slices.Compact(delays) {
		trade := Trade{Settings: settingsAt(d, tr.behind.Max), Late: tr.behind.Over(d)}
		if trade.Wait, _ = tr.waits(d); d == delay {
			trade.Settings = advised
		}
		trades = append(trades, trade)
	}
	return trades
}

// prove checks s by running a real operator, and lengthens the settings until they meet the target
// and drop nothing. They nearly always pass at once. The exception is a job that evicts keys by the
// clock: an event that the operator does not accept, such as a duplicate, changes when its key is
// evicted, and a trial cannot see that.
func (t *tuner[K, V]) prove(tr *trial, s Settings) (_ Settings, cost Cost, lost int64, err error) {
	for {
		var run proof
		alone := func() error { return t.costAlone(tr.plan, s.Delay, &cost) }
		whole := func() (err error) { run, err = t.costWithLateness(tr.plan, s); return err }
		if t.study.ReadsValues() { // the function's callbacks need not be safe for concurrent use
			err = cmp.Or(alone(), whole())
		} else {
			err = together(alone, whole)
		}
		switch {
		case err != nil:
			return s, cost, 0, err
		case run.late > lateness.Allowance(tr.behind.Total, t.target) && s.Delay != eventtime.Forever:
			s.Delay = lateness.Round(s.Delay + 1)
		case run.dropped > 0 && s.hold() != eventtime.Forever:
			s.Lateness = lateness.Round(max(run.furthest, s.Lateness+1))
		default:
			cost.Revisions, cost.PeakSlicesWithLateness = run.revisions, run.peakSlices
			return s, cost, run.lost + tr.refused, nil
		}
	}
}

// proof holds the figures of one run. late, dropped and furthest are for the events that the advice
// covers, and lost is for those that it sets aside.
type proof struct {
	late, dropped   int64
	furthest        time.Duration
	lost, revisions int64
	peakSlices      int
}

func (t *tuner[K, V]) counter(p plan, s Settings, final bool) (*play.Player[V, int64], error) {
	job := play.Unlimited(t.study.Operator)
	job.Lateness, job.Final = s.Lateness, final
	player, err := play.NewCounter(t.study, t.rec.tape, job, p.with(s.Delay), p.bySource)
	if final && p.marks.Idle == 0 {
		player.Polls = 1 // this run measures no waits, and one poll finds the same idle sources as many
	}
	return player, err
}

func (t *tuner[K, V]) costAlone(p plan, delay time.Duration, cost *Cost) error {
	player, err := t.counter(p, Settings{Delay: delay}, false)
	if err != nil {
		return err
	}
	var waits tally.Tally[time.Duration]
	player.Emit = func(r slicer.Result[uint32, int64]) { waits.Add(player.ClockOf(r.Key).Sub(r.End)) }
	err = player.Feed()
	stats := player.Flow.Stats()
	*cost = Cost{Dropped: stats.PartlyDropped + stats.Dropped, Wait: waitsOf(&waits), PeakSlices: player.PeakSlices}
	return err
}

func (t *tuner[K, V]) costWithLateness(p plan, s Settings) (run proof, err error) {
	// A late event may correct thousands of sliding windows. Computing their number is far cheaper
	// than emitting them, but does not work for sessions.
	counts := !t.study.Merges()
	player, err := t.counter(p, s, counts)
	if err != nil {
		return run, err
	}
	player.Emit = func(r slicer.Result[uint32, int64]) {
		if r.Kind == slicer.Correction || r.Kind == slicer.Retract {
			run.revisions++
		}
	}
	player.Decided = func(d *play.Decision) {
		if d.Outcome != slicer.Late && !d.Dropped() {
			return
		}
		if counts && d.Outcome == slicer.Late {
			run.revisions += t.study.Revised(d.Time, d.Watermark)
		}
		switch aside := t.isAside(p, d); {
		case aside && d.Dropped():
			run.lost++
		case d.Dropped():
			run.late, run.dropped, run.furthest = run.late+1, run.dropped+1, max(run.furthest, d.Watermark.Sub(d.Time))
		case !aside:
			run.late++
		}
	}
	err = player.Feed()
	run.peakSlices = player.PeakSlices
	return run, err
}
