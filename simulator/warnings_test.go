package simulator_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/simulator/generate"
)

func TestARecordingThatIsNotOneIsNoticed(t *testing.T) {
	type change func([]event)
	each := func(alter func(*event)) change {
		return func(events []event) {
			for i := range events {
				alter(&events[i])
			}
		}
	}
	skew := func(by time.Duration) change {
		return each(func(e *event) {
			if e.key == "device-3" {
				e.Time = e.Time.Add(by)
			}
		})
	}
	sortBy := func(compare func(a, b event) int) change {
		return func(events []event) { slices.SortStableFunc(events, compare) }
	}
	noArrivals, sources := each(func(e *event) { e.Arrival = 0 }), each(func(e *event) { e.Source, e.key = e.key, "" })
	byTime := sortBy(func(a, b event) int { return cmp.Compare(a.Time, b.Time) })
	for name, c := range map[string]struct {
		changes    []change
		kind, text string
	}{
		"as it came":               {},
		"as it came, no arrivals":  {changes: []change{noArrivals}},
		"backwards, with arrivals": {changes: []change{slices.Reverse[[]event]}},
		"one wild date":            {changes: []change{func(events []event) { events[99].Time = events[99].Time.Add(1000 * time.Hour) }}},
		"backwards":                {[]change{noArrivals, slices.Reverse[[]event]}, "newest_first", "newest first"},
		"by time":                  {[]change{noArrivals, byTime}, "sorted", "sorted by time"},
		"the same column twice":    {[]change{each(func(e *event) { e.Arrival = e.Time })}, "sorted", "sorted them by time"},
		"by key":                   {[]change{noArrivals, sortBy(func(a, b event) int { return cmp.Compare(a.key, b.key) })}, "unordered", "hardly follows"},
		"swapped":                  {[]change{each(func(e *event) { e.Time, e.Arrival = e.Arrival, e.Time })}, "swapped", "seem swapped"},
		"a slow key":               {[]change{skew(-2 * time.Minute)}, "clock", "key device-3 seems to be 2m slow"},
		"a fast source":            {[]change{skew(time.Hour), sources}, "clock", "source device-3 seems to be 1h fast"},
		"a slow one, no arrivals":  {[]change{skew(-2 * time.Minute), noArrivals}, "clock", "key device-3 seems to be 2m slow"},
		"a zone off, no arrivals":  {[]change{skew(-time.Hour), sources, noArrivals}, "clock", "source device-3 seems to be 1h slow"},
	} {
		for _, size := range []int{5000, 120_000} {
			events := generated(t, generate.Config{Events: size, Rate: 20, Start: 1e18, Delays: generate.LogNormal(300*ms, 1)})
			for _, change := range c.changes {
				change(events)
			}
			warnings := record(t, events).Warnings()
			if c.kind == "" {
				assert.Empty(t, warnings, name)
			} else if assert.Len(t, warnings, 1, name) {
				assert.Equal(t, c.kind, warnings[0].Kind, name)
				assert.Contains(t, warnings[0].Text, c.text, name)
			}
		}
	}
}

func TestWarningsFollowTheFlagsAndTheirCost(t *testing.T) {
	advice := tune(t, []event{at(3, 0), at(2, 0), at(1, 0)}, windows(t, "1s"), 1)
	require.Regexp(t, `^--delay .*\n\nWith these flags.*\n.*\n\nWarning: The events are sorted newest first`, advice.String())
}
