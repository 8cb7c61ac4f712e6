package play

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Geometry computes how a job's windows treat an event, without running the job.
type Geometry struct {
	Shapes []*shape.Shape // with ClosedRight applied
	Rules  column.Rules
}

// InOrder reports whether s depends on the order of events, and so misses every event that arrives
// after its place in that order is settled.
func (g *Geometry) InOrder(s *shape.Shape) bool {
	return g.Rules.Series || s.InOrderUnder(g.Rules.HoldSessions())
}

// IsMerging reports whether s is a session window that accepts late events. Whether it accepts one
// depends on the key's other events.
func (g *Geometry) IsMerging(s *shape.Shape) bool { return s.Kind == shape.Session && !g.InOrder(s) }

// Merges reports whether any definition IsMerging.
func (g *Geometry) Merges() bool { return slices.ContainsFunc(g.Shapes, g.IsMerging) }

// Need returns the least lateness at which no window misses an event at t that arrives at watermark
// w. For merging sessions, it returns a lateness that is enough but may not be the least.
func (g *Geometry) Need(t, w eventtime.Time) (lateness time.Duration) {
	if t >= w {
		return 0
	}
	for _, s := range g.Shapes {
		if !s.Fixed() || g.Rules.Series {
			return w.Sub(t)
		}
		// An event between two sliding windows is in none, and cannot be missed.
		if first, ok := s.After(t); ok && first.Start <= t && first.End <= w {
			lateness = max(lateness, w.Sub(first.End-1))
		}
	}
	return lateness
}

// Revised returns the number of fixed windows that contain t and are complete at watermark w.
func (g *Geometry) Revised(t, w eventtime.Time) (n int64) {
	for _, s := range g.Shapes {
		if !s.Fixed() || g.Rules.Series {
			continue
		}
		first, ok := s.After(t)
		if !ok || first.Start > t || first.End > w {
			continue
		}
		if n++; s.Stepped() && s.Size > s.Slide {
			last, _ := s.Latest(t)
			n += int64((min(w, last.End) - first.End) / s.Slide)
		}
	}
	return n
}
