package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
)

const mostOutliers = 10

// few returns the largest number of events that can count as outliers.
func (tr *trial) few() int { return int(min(max(tr.behind.Total/500, 1), mostOutliers)) }

// guard looks for future timestamps that get past the job's MaxAhead, either because they are not
// far enough ahead or because enough arrive in a row to be believed. They push the watermark
// forward, which makes all other events look late.
func (t *tuner[K, V]) guard(f *field[K]) error {
	// With a shorter limit or fewer events, the stream's normal steps would look like wrong clocks.
	const shortestLimit, fewestEvents = time.Second, 30
	guarded, limit := f.own, longestPatience
	// Repeat with ever shorter limits: an event five minutes ahead hides one that is a minute
	// ahead.
	for f.own.behind.Total >= fewestEvents {
		hold, p := guarded.settings(t.target).hold(), guarded.plan
		limit = lateness.RoundDown(min(hold, limit) / 2)
		if p.marks.MaxAhead = limit; limit < shortestLimit || limit >= cmp.Or(guarded.marks.MaxAhead, eventtime.Forever) {
			break
		}
		tried, err := t.try(p)
		if err != nil {
			return err
		}
		if tried.settings(t.target).hold() > hold/2 {
			break
		}
		events, plausible := t.runaways(tried, f.own)
		if !plausible {
			break
		}
		if guarded = tried; len(events) > 0 {
			f.runaways = &Outliers[K]{Events: events, Ahead: true, By: limit, Without: tried.settings(t.target)}
		}
	}
	if t.cfg.Watermark.MaxAhead == 0 { // a limit that the user chose stays, and the advice only reports the outliers
		f.replace(f.own, guarded)
	}
	return t.guardByClock(f)
}

// runaways returns the events that are far ahead under the strict limit but not under the lax one,
// except those from clocks already known to be wrong. plausible reports whether their timestamps
// are likely to be wrong. It is false if there are none or many, or if one is not ahead of its own
// arrival.
func (t *tuner[K, V]) runaways(strict, lax *trial) (events []Event[K], plausible bool) {
	for position := range strict.ahead.All {
		e := t.rec.tape.At(position)
		if lax.ahead.Has(position) || t.wrongKeys.Has(int(e.Key)) || t.wrongSources.Has(int(e.Source)) {
			continue
		}
		if len(events) == lax.few() || t.rec.tape.Arrivals && e.Time <= e.Arrival {
			return nil, false
		}
		events = append(events, t.rec.event(position))
	}
	return events, strict.ahead.Len > lax.ahead.Len
}

// guardByClock tries MaxAheadOfClock, which rejects events whose timestamps are long after their
// arrival. It is the last resort, for when the watermark has followed such events despite MaxAhead.
func (t *tuner[K, V]) guardByClock(f *field[K]) error {
	hold, p := f.own.settings(t.target).hold(), f.own.plan
	if p.marks.PerKey { // a fast clock then harms no other key
		return nil
	}
	if hold <= longestPatience || !t.rec.tape.Arrivals || t.rec.survey().Early == 0 || p.marks.MaxAheadOfClock > 0 || t.cfg.Watermark.MaxAhead > 0 {
		return nil
	}
	p.marks.MaxAheadOfClock = longestPatience / 2
	tried, err := t.try(p)
	if tried.refused = int64(tried.rejected.Len - f.own.rejected.Len); tried.refused < tried.behind.Total && tried.settings(t.target).hold() <= hold/2 {
		f.replace(f.own, tried)
	}
	return err
}

// stragglers returns the few events that lag the winner's watermark most, if the advice would halve
// without them. The group ends at the steepest drop in lag. If their timestamps must be wrong, and
// the target allows losing them, it also leaves them out of the winner's figures.
func (t *tuner[K, V]) stragglers(f *field[K]) (*Outliers[K], error) {
	tr := f.winner
	behind := make([]time.Duration, len(tr.furthest.Items)+1)
	for i, s := range tr.furthest.Items {
		behind[i] = s.behind
	}
	n, steepest := 0, 0.0
	for i := 1; i <= tr.few() && i < len(behind); i++ {
		if fall := float64(behind[i-1]) / float64(behind[i]); behind[i] <= behind[0]/2 && fall > steepest {
			n, steepest = i, fall
		}
	}
	if n == 0 {
		return nil, nil
	}
	found := &Outliers[K]{By: lateness.CeilMillis(behind[n-1]), Without: settingsFor(tr.behind.Without(behind[:n], behind[n]), t.target)}
	if found.Without.hold() > tr.settings(t.target).hold()/2 {
		return nil, nil
	}
	misdated := found.By > lateness.Day && found.By/margin > tr.span && int64(n) <= lateness.Allowance(tr.behind.Total, t.target)
	for _, s := range slices.SortedFunc(slices.Values(tr.furthest.Items[:n]), func(a, b straggler) int { return a.position - b.position }) {
		if found.Events = append(found.Events, t.rec.event(s.position)); misdated {
			t.wrongDates.Add(s.position)
		}
	}
	if !misdated {
		return found, nil
	}
	rest, err := t.try(tr.plan)
	rest.refused, rest.lags, rest.totalLag, rest.longestLag = tr.refused, tr.lags, tr.totalLag, tr.longestLag
	f.replace(tr, rest)
	return found, err
}
