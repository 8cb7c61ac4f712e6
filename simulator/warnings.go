package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/prose"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/simulator/internal/tape"
)

// Warning says why a recording may not show how its events arrived.
type Warning struct {
	// Kind is newest_first, unordered, sorted, swapped, clock or centuries.
	Kind string
	// Text says what was seen, and what to do.
	Text string
}

// Warnings looks, by rule of thumb, for signs that the recording is not one: that its
// order is not that of arrival, that its two times are swapped, or that a source's clock or some dates are off.
func (r *Recording[K, V]) Warnings() []Warning { return r.WarningsFor(Config{}) }

// WarningsFor is Warnings for a job. With a watermark for each key, only the order of each key's own events matters.
func (r *Recording[K, V]) WarningsFor(cfg Config) []Warning {
	const remedy = " Name the time of arrival with --arrival, or record the stream as it comes, as tidemark capture does."
	t, events := &r.under(cfg).tape, "events"
	if t.PerKey {
		events = "events of each key"
	}
	if t.Len == 0 {
		return nil
	}
	first, last := t.Extremes()
	ahead, behind, sorted := t.CompareTimes()
	switch share := t.BackwardShare(); {
	case last.Time.Sub(first.Time) > 100*365*lateness.Day && first.Time != eventtime.MinTime && last.Time != eventtime.MaxTime:
		return []Warning{{"centuries", fmt.Sprintf("Line %d is dated %v, and line %d %v. Over a century apart, some dates are probably wrong: leave them out with --where.",
			first.Line, first.Time, last.Line, last.Time)}}
	case t.Len < 3:
		return nil
	case t.Arrivals && ahead > 9*behind && 4*ahead >= t.Len:
		return []Warning{{"swapped", fmt.Sprintf("%s of %s arrived before they happened, so --time and --arrival seem swapped. If they are not, one of the clocks or zones is off.",
			plain.Number(int64(ahead)), plain.Count(int64(t.Len), "event"))}}
	case t.Arrivals && ahead+behind == 0:
		return []Warning{{"sorted", "Every event arrived at the instant that it happened, so --arrival has only sorted them by time, and they can show no disorder. Name the time at which they were received."}}
	case t.Arrivals:
	case share >= 0.8:
		return []Warning{{"newest_first", "The " + events + " are sorted newest first, so nearly all of them look late." + remedy}}
	case share >= 0.2 && t.Len >= 30:
		return []Warning{{"unordered", "The order of the " + events + " hardly follows their times, as if they were shuffled or sorted by another column." + remedy}}
	case sorted:
		return []Warning{{"sorted", "The " + events + " are sorted by time. If that was done after they came, as by a query, their disorder is hidden." + remedy}}
	}
	return r.wrongClocks(t.PerKey)
}

// wrongClocks names the origins whose transit differs from the usual one by far more than either varies.
func (r *Recording[K, V]) wrongClocks(perKey bool) (warnings []Warning) {
	transits := r.under(Config{}).tape.Transits() // a clock is wrong beside those of other keys
	if len(transits) < 2 {
		return nil
	}
	slices.SortStableFunc(transits, func(a, b tape.Transit) int { return cmp.Compare(a.Median, b.Median) })
	usual := transits[len(transits)/2]
	if other := transits[(len(transits)-1)/2]; other.Median.Abs() <= usual.Median.Abs() {
		usual = other
	}
	offset := func(t tape.Transit) time.Duration { return eventtime.Time(t.Median).Sub(eventtime.Time(usual.Median)) }
	off := tally.Podium[tape.Transit]{Size: 3}
	for _, t := range transits {
		if by := offset(t).Abs(); by > time.Second && by/5 > max(t.Spread, usual.Spread) {
			off.Offer(t, float64(by))
		}
	}
	for _, t := range off.Items {
		name, remedy := "source "+prose.KeyCell(prose.KeyText(t.Origin.Source)), "Mend it: no delay puts its events into the right windows."
		if !r.tape.Sourced {
			name, remedy = "key "+prose.KeyCell(prose.KeyText(r.keys[t.Origin.Key])), "Mend it, or see what a watermark for each device does, with --source."
		}
		if perKey {
			remedy = "That harms no other key, but its own windows are off by as much."
		}
		how := "slow, unless its events really take that much longer to arrive"
		if offset(t) < 0 {
			how = "fast"
		}
		warnings = append(warnings, Warning{"clock", fmt.Sprintf("The clock of %s seems to be %s %s. %s", name, plain.About(offset(t).Abs()), how, remedy)})
	}
	return warnings
}
