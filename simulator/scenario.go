package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/simulator/internal/shrink"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// ErrNotDropped is returned by [Explanation.Scenario] if no window missed the event.
var ErrNotDropped = errors.New("the event was not dropped")

// Scenario returns a scenario file that reproduces the drop, for `tidemark simulate` or
// simtest.Scenarios. The file has the job's windows and lateness, and moves the watermark in
// explicit steps. The event has the same outcome there, dropped or partly dropped, and removing any
// one step changes that outcome.
func (e *Explanation[K]) Scenario() (string, error) {
	if e.Outcome != slicer.Dropped && e.Outcome != slicer.PartlyDropped {
		return "", fmt.Errorf("%w: line %d was %s", ErrNotDropped, e.Line, outcomeNames[e.Outcome])
	}
	job, rules := e.trail.job, e.geometry.Rules
	var windows []string
	for _, window := range job.Windows {
		if _, err := windowtypes.Parse(window.String()); err != nil {
			return "", fmt.Errorf("a scenario cannot name the window %s: %w", window, err)
		}
		windows = append(windows, strconv.Quote(window.String()))
	}
	moves, err := e.trail.fewestMoves(e.Outcome)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	line := func(wanted bool, format string, args ...any) {
		if wanted {
			fmt.Fprintf(&text, format+"\n", args...)
		}
	}
	line(true, "name: Line %d is %s", e.Line, outcomeNames[e.Outcome])
	line(true, "about: %q", "Where the watermark stood: "+e.standing()+" What would have kept the event: "+e.remedy())
	line(true, "windows: [%s]", strings.Join(windows, ", "))
	line(rules.Series, "aggregates: [increase]")
	line(job.Lateness > 0, "lateness: %s", exact(job.Lateness))
	line(job.EvictAfter > 0, "evict_after: %s", exact(job.EvictAfter))
	line(job.ClosedRight, "closed: right")
	line(rules.Closes, "until: closes == 1")
	line(rules.Gaps, "gap: gap")
	line(true, "steps:")
	for _, m := range moves {
		if m.advances {
			line(true, "  - watermark: %s", plain.Time(m.watermark, e.job.Zone))
			continue
		}
		event := "at: " + strconv.Quote(plain.Time(m.time, e.job.Zone))
		if key := keyText(e.Key); key != "" {
			event += ", key: " + strconv.Quote(key)
		}
		if m.closes {
			event += ", closes: 1"
		}
		if m.gap != 0 {
			event += ", gap: " + exact(m.gap)
		}
		if m.subject {
			event += ", outcome: " + e.Outcome.String()
		}
		line(true, "  - {%s}", event)
	}
	return text.String(), nil
}

// move is one step of a scenario: an event, or an advance to the watermark that the event met.
type move struct {
	step
	advances bool
}

// fewestMoves returns a list of moves that ends with the explained event and gives it the outcome.
// No single move can be removed without changing the outcome.
func (t *trail) fewestMoves(outcome slicer.Outcome) (_ []move, err error) {
	var before []move
	for _, s := range t.steps[:t.subject+1] {
		before = append(before, move{s, true}, move{s, false})
	}
	before, subject := before[:len(before)-1], before[len(before)-1]
	shows := func(moves []move) bool {
		op, failure := operatorFor(t, t.job.Windows, 0)
		if err = cmp.Or(err, failure); err != nil {
			return false
		}
		for _, m := range moves {
			if m.advances {
				op.Advance(m.watermark, func(slicer.Result[struct{}, int64]) {})
			} else {
				_, _ = op.Add(struct{}{}, m.time, m.step) // a trail holds no rejected events
			}
		}
		got, _ := op.Add(struct{}{}, subject.time, subject.step)
		return got == outcome
	}
	// Start with the most recent moves: the cause is usually among them, and a key may have
	// millions of events.
	recent := 1
	for recent < len(before) && !shows(before[len(before)-recent:]) {
		recent *= 2
	}
	fewest := shrink.While(before[max(len(before)-recent, 0):], shows)
	return slices.Concat(fewest, []move{subject}), err
}
