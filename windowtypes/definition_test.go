package windowtypes_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/windowtypes"
)

func TestWindowsStartAtTheOffsetPlusEverySlide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, lo, hi int) time.Duration {
			return time.Duration(rapid.IntRange(lo, hi).Draw(t, name))
		}
		size, slide, offset, at := draw("size", 1, 20), draw("slide", 1, 20), draw("offset", -50, 50), eventtime.Time(draw("at", -50, 50))
		var want []eventtime.Interval
		for start := offset - 200*slide; start < 100; start += slide {
			if w := (eventtime.Interval{Start: eventtime.Time(start), End: eventtime.Time(start + size)}); w.Contains(at) {
				want = append(want, w)
			}
		}
		d := windowtypes.Sliding(size, slide).Offset(draw("replaced", -5, 5)).Offset(offset)
		assert.Equal(t, want, slices.Collect(d.Containing(at)))
		assert.Equal(t, windowtypes.Sliding(size, slide).Offset(offset).String(), d.String())
	})
}

func TestCumulativeWindowsGrowFromEachStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, lo, hi int) eventtime.Time {
			return eventtime.Time(rapid.IntRange(lo, hi).Draw(t, name))
		}
		step, steps, offset, at := draw("step", 1, 6), draw("steps", 1, 6), draw("offset", -50, 50), draw("at", -50, 50)
		var want []eventtime.Interval
		for start := offset - 200*step*steps; start < 100; start += step * steps {
			for n := range steps {
				if w := (eventtime.Interval{Start: start, End: start + (n+1)*step}); w.Contains(at) {
					want = append(want, w)
				}
			}
		}
		d := windowtypes.Cumulative(time.Duration(step*steps), time.Duration(step)).Offset(time.Duration(offset))
		assert.Equal(t, want, slices.Collect(d.Containing(at)))
	})
}

func TestTheLongestWindowsFitFrom1800To2200(t *testing.T) {
	const longest = 60 * 8766 * time.Hour
	for _, at := range []eventtime.Time{utc(1800, 1, 1), utc(2201, 1, 1) - 1} {
		d := windowtypes.Sliding(longest, longest/2).Offset(time.Duration(at))
		assert.Len(t, slices.Collect(d.Containing(at)), 2)
		assert.Len(t, slices.Collect(d.Containing(at-1)), 2)
	}
}

func TestWindowsThatDependOnEventsContainNoTime(t *testing.T) {
	for _, d := range []windowtypes.Definition{windowtypes.Session(5), windowtypes.Count(2, 1), windowtypes.Marker(), {}} {
		assert.Empty(t, slices.Collect(d.Containing(0)), d.String())
	}
}

func utc(year int, month time.Month, day int) eventtime.Time {
	return eventtime.FromTime(time.Date(year, month, day, 0, 0, 0, 0, time.UTC))
}
