package simulator

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tally"
)

const mostOutliers = 10

// few is how many events may be called outliers.
func (l *losses[V]) few() int { return int(min(max(l.events/500, 1), mostOutliers)) }

// adviser is one of the two ways to get settings from losses.
type adviser[V any] func(l *losses[V], target float64) (Settings, error)

// findOutliers picks suspects by rule of thumb, and then tunes without them to see whether
// they really drive the given settings. neediest are the events that ask most of advise.
func findOutliers[K comparable, V any](
	rec *Recording[K, V], l *losses[V], advise adviser[V], neediest tally.Podium[int], given Settings, target float64,
) (found *Outliers[K], err error) {
	hold := given.hold()
	// confirm reports whether the hold halves without the suspects.
	confirm := func(suspects []int, by time.Duration, ahead bool) bool {
		if hold == 0 || len(suspects) == 0 || found != nil && len(suspects) <= len(found.Events) {
			return false
		}
		var rest *losses[V]
		var without Settings
		if rest, err = newLosses(l.study, l.tape.Without(suspects)); err == nil {
			without, err = advise(rest, target)
		}
		if err != nil || without.hold() > hold/2 {
			return false
		}
		found, hold = &Outliers[K]{Ahead: ahead, By: by, Without: without}, without.hold()
		for _, position := range slices.Sorted(slices.Values(suspects)) {
			found.Events = append(found.Events, rec.event(position))
		}
		return true
	}
	// An event a year ahead hides one that is only a day ahead, so look again.
	for again := hold > 0; again; {
		suspects, by := l.runaways(hold / 2)
		again = confirm(suspects, by, true)
	}
	if found == nil && err == nil {
		suspects, by := l.stragglers(neediest)
		confirm(suspects, by, false)
	}
	return found, err
}

// stragglers returns the few neediest events, up to the steepest fall in need
// that halves it, and the least need among them.
func (l *losses[V]) stragglers(neediest tally.Podium[int]) (positions []int, by time.Duration) {
	needs := append(slices.Clone(neediest.Scores), 0)
	steepest := 0.0
	for n := 1; n <= l.few() && n < len(needs); n++ {
		if fall := needs[n-1] / needs[n]; needs[n] <= needs[0]/2 && fall > steepest {
			steepest, positions = fall, neediest.Items[:n]
			by = durationOf(needs[n-1])
		}
	}
	return positions, by
}

// runaways returns the few events that lie over limit ahead both of those
// before them and of most that follow, and the least lead among them. One that had happened when it arrived is none.
func (l *losses[V]) runaways(limit time.Duration) (positions []int, by time.Duration) {
	lanes, timeAfter, by := l.tape.ForLanes(eventtime.MinTime), l.tape.TimesAfter(), eventtime.Forever
	for i, e := range l.tape.Timed {
		t, newest := e.Time, lanes[l.tape.Lane(e)]
		if t <= newest || l.rejected[i] {
			continue
		}
		if t.Sub(newest) > limit && (!l.tape.Arrivals || t > e.Arrival) {
			if lead := t.Sub(max(newest, timeAfter(i))); lead > limit {
				if positions, by = append(positions, i), min(by, lead); len(positions) > l.few() {
					return nil, 0
				}
				continue
			}
		}
		lanes[l.tape.Lane(e)] = t
	}
	return positions, by
}

// durationOf returns the whole milliseconds that a score stands for.
func durationOf(score float64) time.Duration {
	if score >= float64(eventtime.Forever) {
		return eventtime.Forever
	}
	return time.Duration(max(score, -float64(eventtime.Forever/2))).Round(time.Millisecond)
}
