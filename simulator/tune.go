package simulator

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/slicer"
)

// Tune finds the delay at which a target share of a recording's events, such as
// 0.999, is missed by no window, and the lateness that then loses nothing: once
// for use, wherever the window edges fall, and once exactly for this recording. It
// takes the place of cfg's strategy and lateness, ignores its limits on keys
// and slices, and obeys the rest. With PerKey, disorder is measured within each key.
//
// It makes about 20 passes over the recording, which only count. With sessions
// it also searches, for which it holds 24 bytes an event.
func Tune[K comparable, V any](ctx context.Context, rec *Recording[K, V], cfg Config, target float64) (*Advice[K], error) {
	return TuneFunction(ctx, rec, aggregate.Count[V](), cfg, target)
}

// TuneFunction is [Tune] for a job whose function has a say in which events are taken:
// a series function, or one from slicer.Until, GapFrom or Dedupe. With the last it has to search.
func TuneFunction[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, target float64) (*Advice[K], error) {
	if !(target > 0 && target <= 1) {
		return nil, fmt.Errorf("%w: the target is %v, and must be above 0 and at most 1", slicer.ErrConfig, target)
	}
	s, cfg, err := studyOf(ctx, fn, cfg)
	if err != nil {
		return nil, err
	}
	rec = rec.under(cfg)
	all, err := newLosses(s, rec.tape)
	if err != nil {
		return nil, err
	}
	if all.events == 0 {
		return nil, ErrNoEvents
	}
	a := &Advice[K]{Target: target, Events: all.events, Rejected: all.rejectedCount, cfg: cfg, geometry: s.Geometry, arrivals: rec.tape.Arrivals}
	a.sourced, a.warnings = rec.tape.Sourced, rec.WarningsFor(cfg)
	if a.Candidates, err = all.candidates(target); err != nil {
		return nil, err
	}
	idling, err := all.withSourceIdle(a.Candidates[len(a.Candidates)-1].SourceIdle)
	if err != nil {
		return nil, err
	}
	if a.Safe, err = adviseSafely(rec, idling, target); err != nil {
		return nil, err
	}
	if a.Settings, err = all.advise(target); err != nil {
		return nil, err
	}
	if a.Dropped, err = all.at(a.Delay, math.MaxInt64); err != nil {
		return nil, err
	}
	if a.Adaptive, err = all.adaptiveTrade(target); err != nil {
		return nil, err
	}
	if a.Outliers, err = findOutliers(rec, all, (*losses[V]).advise, all.neediest, a.Settings, target); err != nil {
		return nil, err
	}
	if a.Trades, err = all.trades(a.delaysToTry(), a.hold()); err != nil {
		return nil, err
	}
	if a.Holdout, err = all.holdout(target); err != nil {
		return nil, err
	}
	if a.curve, err = all.curve(a.hold(), a.Trades); err != nil {
		return nil, err
	}
	for delay, over := range idling.behind.Tails() {
		a.safeCurve = append(a.safeCurve, report.Loss{Delay: report.Milliseconds(delay), Lost: over})
	}
	a.unwanted = maps.Clone(all.rejected)
	for _, position := range all.ahead {
		a.unwanted[position] = true
	}
	if a.FarAhead = int64(len(all.ahead)); a.FarAhead > 0 {
		a.FirstAheadLine = rec.tape.At(all.ahead[0]).Line
	}
	return a, nil
}

func (l *losses[V]) holdout(target float64) (*Holdout, error) {
	first, err := newLosses(l.study, l.tape.FirstHalf())
	if err != nil || first.events == 0 || first.events >= l.events {
		return nil, err
	}
	h := &Holdout{Events: l.events - first.events}
	if h.Settings, err = first.advise(target); err != nil {
		return nil, err
	}
	// No event changes the outcome of an earlier one, so the halves add up.
	inSecondHalf := func(hold time.Duration) (int64, error) {
		before, err := first.at(hold, math.MaxInt64)
		if err != nil {
			return 0, err
		}
		total, err := l.at(hold, math.MaxInt64)
		return total - before, err
	}
	if h.Dropped, err = inSecondHalf(h.Delay); err != nil {
		return nil, err
	}
	h.DroppedWithLateness, err = inSecondHalf(h.hold())
	return h, err
}

// curve returns the losses at delays that are evenly spread on a log scale.
func (l *losses[V]) curve(hold time.Duration, trades []Trade) ([]report.Loss, error) {
	points := 200
	if l.searches {
		points = 12 // as each takes a pass
	}
	delays := []time.Duration{max(hold-time.Millisecond, 0), max(hold+min(hold/2, math.MaxInt64-hold), time.Second)}
	span := 1000.0 // from the shortest delay to the longest
	for _, t := range trades {
		if delays = append(delays, t.Delay); t.Delay > 0 {
			span = max(span, 10*float64(hold)/float64(t.Delay))
		}
	}
	for i := 1; i <= points; i++ {
		delays = append(delays, lateness.CeilMillis(time.Duration(float64(hold)*math.Pow(span, -float64(i)/float64(points)))))
	}
	slices.Sort(delays)
	var curve []report.Loss
	for _, delay := range slices.Compact(delays) {
		dropped := int64(0)
		if delay < hold {
			var err error
			if dropped, err = l.at(delay, math.MaxInt64); err != nil {
				return nil, err
			}
		}
		curve = append(curve, report.Loss{Delay: report.Milliseconds(delay), Lost: dropped})
	}
	return curve, nil
}
