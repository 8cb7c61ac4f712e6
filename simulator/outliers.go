package simulator

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
)

const mostOutliers = 10

// few is how many events may be called outliers.
func (tr *trial) few() int { return int(min(max(tr.behind.Total/500, 1), mostOutliers)) }

// guard looks for times that are ahead by too little for the job's rule to doubt them, or by so many
// events in a row that it believes them. They push the watermark on, and so make all the others look late.
func (t *tuner[K, V]) guard(f *field[K]) error {
	// Below these figures, a stream's own steps would be taken for wrong clocks.
	const shortestLimit, fewestEvents = time.Second, 30
	guarded, limit := f.own, longestPatience
	// An event five minutes ahead hides one that is only a minute ahead, so look again.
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
	if t.cfg.Watermark.MaxAhead == 0 { // or the limit is the user's choice, and the advice only points this out
		f.replace(f.own, guarded)
	}
	return t.guardByClock(f)
}

// runaways returns the events that a stricter limit finds far ahead, but for those of the clocks that seem wrong.
// It is not plausible that their dates are wrong if they are many, or if one had happened when it arrived.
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

// guardByClock rejects the events that are dated long after their arrival, if the stream has followed them and nothing else helps.
func (t *tuner[K, V]) guardByClock(f *field[K]) error {
	hold, p := f.own.settings(t.target).hold(), f.own.plan
	if p.marks.PerKey { // a key's clock may then be far ahead and harm nobody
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

// stragglers returns the few events that are furthest behind the winner's watermark, up to the steepest fall in that distance, if
// the advice would halve without them. It sets them aside if their dates must be wrong and the target allows for losing them.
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
