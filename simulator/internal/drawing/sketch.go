// Package drawing collects a bounded sample of a replay, and turns it into the charts of a report.
package drawing

import (
	"iter"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/judge"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/slicer"
)

const (
	outcomes = int(slicer.Duplicate) + 1
	day      = lateness.Day
)

// latenessBins holds the upper bound of each bin of the lag histogram.
var latenessBins = [...]time.Duration{
	0, time.Millisecond, 2 * time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 20 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 200 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 30 * day, 365 * day, eventtime.Forever,
}

// Sketch collects the part of a replay that a report draws. Its size is bounded.
type Sketch struct {
	keyText func(uint32) string
	// In behind, an event's height is its lag behind the newest timestamp. In transit, which needs
	// arrival times, it is how long the event took to arrive.
	behind, transit scatter
	arrivals        bool
	watermark       thinned
	lateness        [len(latenessBins)][outcomes]int64
	windows         windowSample
}

// Point is an event in a chart. Clock is the time at which it arrived.
type Point struct {
	Clock, Time eventtime.Time
	Line        int64
	Key         uint32
	outcome     slicer.Outcome
}

// NewSketch returns an empty Sketch. disorder has a score for each key, and the windows of the keys
// with the highest scores are drawn.
func NewSketch(disorder []float64, arrivals bool, keyText func(uint32) string) *Sketch {
	return &Sketch{keyText: keyText, windows: newWindowSample(disorder), arrivals: arrivals}
}

// Event adds an event with its outcome.
func (s *Sketch) Event(d *play.Decision) {
	p, bin := Point{Clock: d.Clock, Time: d.Time, Line: d.Line, Key: d.Key}, 0
	if s.arrivals {
		p.Clock = d.Arrival
	}
	for latenessBins[bin] < d.Behind {
		bin++
	}
	s.lateness[bin][d.Outcome]++
	// An out-of-range time cannot be placed on an axis.
	if p.outcome = d.Outcome; p.Time == eventtime.MinTime || p.Time == eventtime.MaxTime || p.Clock == eventtime.MinTime {
		return
	}
	if s.behind.offer(p, max(d.Behind, 0)); s.arrivals {
		s.transit.offer(p, p.Clock.Sub(p.Time))
	}
	if newest := p.Time.Add(d.Behind); d.Watermark != eventtime.MinTime {
		p.Time = d.Watermark
		s.watermark.offer(dot{Point: p, height: newest.Sub(d.Watermark)})
	}
}

// Window returns the struct to fill with a window's values, or nil if the window is not drawn.
// touched tells whether late events changed the window.
func (s *Sketch) Window(id judge.WindowID, touched bool) *report.Window {
	return s.windows.offer(id, touched)
}

// Numbers returns a result's named figures, in the order of the chart's columns.
func (s *Sketch) Numbers(figures iter.Seq2[string, float64]) []*float64 {
	return s.windows.numbers(figures)
}

// HasWatermark reports whether the watermark had moved before any event that is drawn.
func (s *Sketch) HasWatermark() bool { return len(s.watermark.points) > 0 }

// thinned keeps every stride-th point, and doubles the stride when it is full.
type thinned struct {
	points       []dot
	seen, halved int
}

func (t *thinned) stride() int { return 1 << t.halved }

func (t *thinned) offer(p dot) {
	const room = 3000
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
