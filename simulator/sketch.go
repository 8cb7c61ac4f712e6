package simulator

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

const (
	outcomes = int(slicer.Duplicate) + 1
	day      = 24 * time.Hour
)

// latenessBins are the upper ends of the histogram's bins.
var latenessBins = [...]time.Duration{
	0, time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 30 * day, 365 * day, eventtime.Forever,
}

// sketch is as much of a replay as a report draws. Its size is bounded.
type sketch struct {
	keyText   func(uint32) string
	events    [outcomes]thinned
	watermark thinned
	// Thinning would lose the very events that a reader looks for.
	furthestBehind, furthestAhead podium[point]
	lateness                      [len(latenessBins)][outcomes]int64
	windows                       windowSample
}

type point struct {
	clock, time eventtime.Time
	line        int64
	key         uint32
	outcome     slicer.Outcome
}

func newSketch[V any](t *tape[V], keyText func(uint32) string) *sketch {
	return &sketch{
		keyText: keyText, windows: newWindowSample(t),
		furthestBehind: podium[point]{size: 20}, furthestAhead: podium[point]{size: 20},
	}
}

func (s *sketch) event(d decision, p point) {
	p.outcome = d.outcome
	bin := 0
	if d.behind > 0 {
		bin, _ = slices.BinarySearch(latenessBins[:], d.behind)
		s.furthestBehind.offer(p, float64(d.behind))
	} else {
		s.furthestAhead.offer(p, -float64(d.behind))
	}
	s.lateness[bin][d.outcome]++
	s.events[d.outcome].offer(p)
	if p.time = d.watermark; p.time != eventtime.MinTime {
		s.watermark.offer(p)
	}
}

// thinned keeps every stride-th point, and doubles the stride when it is full.
type thinned struct {
	points       []point
	seen, halved int
}

func (t *thinned) stride() int { return 1 << t.halved }

func (t *thinned) offer(p point) {
	const room = 6000
	if t.seen&(t.stride()-1) == 0 {
		t.points = append(t.points, p)
	}
	if t.seen++; len(t.points) > room {
		for i := 0; 2*i < len(t.points); i++ {
			t.points[i] = t.points[2*i]
		}
		t.points = t.points[:(len(t.points)+1)/2]
		t.halved++
	}
}
