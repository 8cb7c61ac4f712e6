package layout

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/grid"
)

// Verdict says, for one kind of window, whether any takes an event and whether any misses it.
type Verdict struct{ Taken, Missed bool }

// Record adds what one window says.
func (v *Verdict) Record(taken bool) { v.Taken, v.Missed = v.Taken || taken, v.Missed || !taken }

// Judgement collects the verdicts of all kinds of window on one event.
type Judgement struct {
	Time                         eventtime.Time
	Bin                          grid.Bin
	Fixed, Sessions, Held, Zoned Verdict
	// ZonedEnd is the earliest end of its zoned windows.
	ZonedEnd eventtime.Time
}

// Taken reports whether any window takes the event.
func (j *Judgement) Taken() bool {
	return j.Fixed.Taken || j.Sessions.Taken || j.Held.Taken || j.Zoned.Taken
}

// Keeps reports whether an event goes into a slice of the fixed windows. That includes an event that only a
// session takes, if it lies between two unexpired fixed windows, because a query of that time reads these slices.
func (s *State) Keeps(j *Judgement) bool {
	return j.Fixed.Taken || j.Sessions.Taken && j.Bin.LastEnd > s.Horizon()
}

// CheckTime rejects a time whose windows might not fit.
func (s *State) CheckTime(t eventtime.Time) error {
	if !s.Valid.Contains(t) {
		return fmt.Errorf("%w: %v is not in %v", fault.ErrTimeRange, t, s.Valid)
	}
	return nil
}

// Judge fills in the verdicts of the fixed windows, and of the windows that depend on order.
func (s *State) Judge(t eventtime.Time, j *Judgement) error {
	if err := s.CheckTime(t); err != nil {
		return err
	}
	if j.Time = t; s.Holds() {
		j.Held.Record(t >= s.Horizon())
	}
	if j.Bin = *s.Grid.At(t); j.Bin.Covered() && !s.Rules.Series {
		horizon := s.Horizon()
		j.Fixed = Verdict{j.Bin.LastEnd > horizon, j.Bin.FirstEnd <= horizon}
	}
	if s.hasCustom && j.Bin.End == j.Bin.Start+1 {
		return s.checkEdges(t)
	}
	return nil
}

// checkEdges returns an error if a custom definition's Around returns a window that does not contain t. The grid
// turns such an answer into a bin of one nanosecond, which is how Judge notices it.
func (s *State) checkEdges(t eventtime.Time) error {
	for _, d := range s.Fixed {
		if d.Shape.Kind != shape.Tiled {
			continue
		}
		if w := d.Shape.Around(t); !w.Contains(t) {
			return fmt.Errorf("%w: window %s: Around(%v) returned %v, which does not contain that time", fault.ErrConfig, d.Window, t, w)
		}
	}
	return nil
}

// CheckLimits returns an error if making a key live, and adding newSlices slices, would exceed a limit.
func (s *State) CheckLimits(id keys.ID, newSlices int) error {
	if s.Keys.Live() >= s.MaxKeys && !s.Keys.IsLive(id) {
		return fault.TooMany("key", s.MaxKeys)
	}
	if newSlices > 0 && s.Slices+newSlices > s.MaxSlices {
		return fault.TooMany("slice", s.MaxSlices)
	}
	return nil
}

// Misses works out slicer.Stats.LatenessNeeded.
type Misses struct {
	needed time.Duration // by all windows except the sessions that accept late events
	// More lateness changes the sessions themselves, so the exact figure for them is unknown. But no session ends
	// before one of its events, so the furthest that any event was behind the watermark is enough.
	latest    time.Duration
	bySession bool
}

// LatenessNeeded returns a lateness with which no window would have missed an event.
func (m *Misses) LatenessNeeded() time.Duration {
	if m.bySession {
		return max(m.needed, m.latest)
	}
	return m.needed
}

// Conclude returns the outcome of an event that is not rejected, and notes the
// corrections that it makes due.
func (s *State) Conclude(id keys.ID, j *Judgement) Outcome {
	missed := j.Fixed.Missed || j.Sessions.Missed || j.Held.Missed || j.Zoned.Missed
	if j.Time >= s.Watermark && !missed {
		return OnTime
	}
	if closed := s.Closed(); j.Fixed.Taken && closed >= j.Bin.FirstEnd && closed > s.Horizon() {
		s.Touched.Add(id, max(j.Bin.Start, s.Valid.Start))
		s.DueAt(eventtime.MinTime)
	}
	if s.Watermark != eventtime.MaxTime { // after the flush, no lateness helps
		s.noteMisses(j)
	}
	switch {
	case !missed:
		return Late
	case j.Taken():
		return PartlyDropped
	}
	return Dropped
}

func (s *State) noteMisses(j *Judgement) {
	behind := s.Watermark.Sub(j.Time)
	s.latest, s.bySession = max(s.latest, behind), s.bySession || j.Sessions.Missed
	if j.Fixed.Missed {
		s.needed = max(s.needed, s.Watermark.Sub(j.Bin.FirstEnd-1))
	}
	if j.Zoned.Missed {
		s.needed = max(s.needed, s.Watermark.Sub(j.ZonedEnd-1))
	}
	if j.Held.Missed {
		s.needed = max(s.needed, behind)
	}
}
