package simulator

import (
	"math"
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

func (l *losses[V]) trades(delays []time.Duration, hold time.Duration) (trades []Trade, err error) {
	trades = make([]Trade, len(delays))
	for i := 0; i < len(delays) && err == nil; i++ {
		trades[i], err = l.trade(settingsFor(delays[i], hold))
	}
	return trades, err
}

func (l *losses[V]) trade(s Settings) (t Trade, err error) {
	t = Trade{Strategy: watermark.Bounded(s.Delay), Delay: s.Delay, Lateness: s.Lateness}
	if _, err = l.tryWithoutLateness(&t); err == nil {
		err = l.tryWithLateness(&t)
	}
	return t, err
}

// delaysToTry returns no delay, the advice, the delay that drops nothing, and
// round ones that are not too near those.
func (a *Advice[K]) delaysToTry() []time.Duration {
	delay, hold := a.Delay, a.hold()
	var between []time.Duration
	switch {
	case a.Outliers != nil && a.Outliers.Without.Delay < delay/2:
		between = []time.Duration{a.Outliers.Without.Delay, a.Outliers.Without.hold()}
	case delay == 0:
		between = []time.Duration{lateness.Roundish(hold / 10), lateness.Roundish(hold / 4), lateness.Roundish(hold / 2)}
	default:
		between = []time.Duration{lateness.Roundish(delay / 4), lateness.Roundish(delay / 2), lateness.Roundish(Settings{delay, min(delay, a.Lateness/2)}.hold())}
		if hold/8 > delay {
			between = append(between, lateness.Roundish(time.Duration(math.Sqrt(2*float64(delay)*float64(hold)))))
		}
	}
	delays := []time.Duration{0, delay, hold}
	for _, d := range between {
		if d < hold-hold/10 && (d-delay).Abs() > delay/10 {
			delays = append(delays, d)
		}
	}
	slices.Sort(delays)
	return slices.Compact(delays)
}

func (l *losses[V]) adaptiveTrade(target float64) (t Trade, err error) {
	t.Strategy = watermark.Adaptive(target, 0, eventtime.Forever)
	if t.Lateness, err = l.tryWithoutLateness(&t); err != nil {
		return t, err
	}
	err = l.tryWithLateness(&t)
	return t, err
}

// tryWithoutLateness returns a lateness that would have dropped nothing.
func (l *losses[V]) tryWithoutLateness(t *Trade) (time.Duration, error) {
	p, err := l.player(t.Strategy, 0, false)
	if err != nil {
		return 0, err
	}
	var waits tally.Tally[time.Duration]
	p.Emit = func(r slicer.Result[uint32, int64]) {
		if !p.Ended {
			waits.Add(p.ClockOf(r.Key).Sub(r.End))
		}
	}
	err = p.Play()
	stats := p.Flow.Stats()
	t.Dropped, t.Wait, t.PeakSlices = stats.PartlyDropped+stats.Dropped, waitsOf(&waits), p.PeakSlices
	return lateness.CeilMillis(stats.LatenessNeeded), err
}

func (l *losses[V]) tryWithLateness(t *Trade) error {
	if t.Lateness == 0 {
		t.PeakSlicesWithLateness = t.PeakSlices
		return nil
	}
	// A late event may correct thousands of sliding windows. Counting those is
	// far cheaper than emitting them, but sessions cannot be counted.
	p, err := l.player(t.Strategy, t.Lateness, !l.study.Merges())
	if err != nil {
		return err
	}
	if l.study.Merges() {
		p.Emit = func(r slicer.Result[uint32, int64]) {
			if r.Kind == slicer.Correction || r.Kind == slicer.Retract {
				t.Revisions++
			}
		}
	} else {
		p.Decided = func(d play.Decision, e *tape.Entry[V]) {
			if d.Outcome == slicer.Late {
				t.Revisions += l.study.Revised(e.Time, d.Watermark)
			}
		}
	}
	err = p.Play()
	t.PeakSlicesWithLateness = p.PeakSlices
	return err
}
