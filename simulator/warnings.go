package simulator

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
)

// Warning gives a reason to doubt that a recording shows how its events really arrived.
type Warning struct {
	// Kind is "newest_first", "unordered", "sorted", "swapped", "clock" or "centuries".
	Kind string
	// Text describes what was found, and what to do about it.
	Text string
}

// Warnings checks a recording for common mistakes: events that are not in order of arrival,
// timestamps and arrival times that are swapped, and wrong clocks or dates. The checks are
// heuristics.
func (r *Recording[K, V]) Warnings() []Warning { return r.WarningsFor(Config{}) }

// WarningsFor is [Recording.Warnings] for a particular job. If the job has a watermark for each
// key, it checks only the order of events within each key.
func (r *Recording[K, V]) WarningsFor(cfg Config) []Warning {
	const remedy = " Name the time of arrival with --arrival, or record the stream as it comes, as tidemark capture does."
	t, s := r.tape, r.survey()
	order, events := s.Shared, "events"
	if cfg.Watermark.PerKey {
		order, events = s.PerKey, "events of each key"
	}
	if t.Len == 0 {
		return nil
	}
	first, last, ahead, behind := s.Oldest, s.Newest, s.Early, s.Tardy
	switch share := order.Backward; {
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
	case order.Sorted:
		return []Warning{{"sorted", "The " + events + " are sorted by time. If that was done after they came, as by a query, their disorder is hidden." + remedy}}
	}
	var warnings []Warning
	for _, c := range r.clocks()[:min(len(s.Clocks), 3)] {
		remedy := "Mend it, or give each key a watermark of its own with --per-key."
		if cfg.Watermark.PerKey {
			remedy = "That harms no other key, but its own windows are off by as much."
		} else if c.OfSource {
			remedy = "Mend it: no delay puts its events into the right windows."
		}
		warnings = append(warnings, Warning{"clock", c.sentence() + " " + remedy})
	}
	return warnings
}

// clocks returns the clocks that seem wrong, with the names of their keys or sources.
func (r *Recording[K, V]) clocks() (clocks []Clock[K]) {
	for _, found := range r.survey().Clocks {
		c := Clock[K]{OfSource: found.OfSource, Offset: durationOf(float64(found.Offset)), Events: found.Events}
		if c.OfSource {
			c.Source = r.tape.Sources[found.Number]
		} else {
			c.Key = r.keys[found.Number]
		}
		clocks = append(clocks, c)
	}
	return clocks
}
