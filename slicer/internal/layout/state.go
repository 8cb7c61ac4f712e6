package layout

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Settings are as in slicer.Config.
type Settings struct {
	Lateness, EvictAfter time.Duration
	Final, MergeSlices   bool
	EmptyWindows         int
	MaxKeys, MaxSlices   int
}

// State is the part of an operator that is the same in either layout.
type State struct {
	Watermark eventtime.Time
	NextDue   eventtime.Time // no advance to an earlier watermark has anything to do
	Newest    eventtime.Time // of the events that were not rejected
	// Slices counts the live accumulators of all keys, and the held events.
	Slices int

	Settings
	Definitions
	Merging
	Misses
	Owed
	Gathering
	Progress
	// LeastHorizon keeps expired what was, when the job had less lateness.
	LeastHorizon eventtime.Time

	EmptyGapsCut int64
	Arrivals     uint64 // numbers the held events

	Keys  *keys.Roster
	Accs  column.Accumulators
	Needs column.Needs
	Pool  *column.Pool
	// Scratch is the view of a result that needs no other.
	Scratch column.Slot
	Host    Host
}

// NewState returns the state of an operator that has no definitions yet.
func NewState(settings Settings, roster *keys.Roster, accs column.Accumulators, needs column.Needs, host Host) State {
	pool := column.NewPool(accs)
	return State{
		LeastHorizon: eventtime.MinTime,
		Watermark:    eventtime.MinTime, NextDue: eventtime.MinTime, Newest: eventtime.MinTime, Merging: Merging{MergedTo: eventtime.MinTime},
		Settings: settings, Keys: roster, Accs: accs, Needs: needs, Pool: pool, Scratch: pool.Alloc(0), Host: host,
	}
}

// DueAt makes sure that an advance to a watermark, or beyond, looks for work.
func (s *State) DueAt(w eventtime.Time) { s.NextDue = min(s.NextDue, w) }

// Horizon is the time up to which windows have expired.
func (s *State) Horizon() eventtime.Time {
	if s.Lateness == eventtime.Forever && s.Watermark != eventtime.MaxTime {
		return s.LeastHorizon
	}
	return max(s.Watermark.Add(-s.Lateness), s.LeastHorizon)
}

// Closed is the time up to which windows are due to be emitted.
func (s *State) Closed() eventtime.Time {
	if s.Final {
		return s.Horizon()
	}
	return s.Watermark
}

// ExpiresAt returns the watermark at which the horizon reaches t.
func (s *State) ExpiresAt(t eventtime.Time) eventtime.Time { return Later(t, s.Lateness) }

// ClosesAt returns the watermark at which a window that ends at t is due.
func (s *State) ClosesAt(t eventtime.Time) eventtime.Time {
	if s.Final {
		return s.ExpiresAt(t)
	}
	return t
}

// Later returns t+d, where d may be eventtime.Forever.
func Later(t eventtime.Time, d time.Duration) eventtime.Time {
	if d == eventtime.Forever {
		return eventtime.MaxTime
	}
	return t.Add(d)
}
