package layout

import "github.com/tidemark/tidemark/eventtime"

// Stage says how far an advance has come. Snapshots store these values.
type Stage uint8

const (
	// Idle is between advances.
	Idle Stage = iota
	// Moved has the new watermark, and has listed nothing.
	Moved
	// Closing emits what is due. Nothing has expired yet.
	Closing
	// Showing emits early results.
	Showing
)

// Progress is the state of an advance, which can pause between any two ends of windows.
type Progress struct {
	Stage Stage
	// Before is where time stood before the advance. Between advances it is stale, and no snapshot holds it.
	Before struct{ Closed, Horizon, MergedTo eventtime.Time }
	// Swept is the end up to which the fixed windows are out, or the early results.
	Swept   eventtime.Time
	Pausing bool
	Agenda  Agenda
	taken   Due
}

// Move begins an advance.
func (s *State) Move(w eventtime.Time) {
	s.Before.Closed, s.Before.Horizon = s.Closed(), s.Horizon()
	s.Stage, s.Swept, s.Watermark = Moved, s.Before.Closed, w
}

// Settled returns the times up to which windows have been emitted, and have
// expired. They are Closed and Horizon, except in the middle of an advance.
func (s *State) Settled() (emitted, expired eventtime.Time) {
	if s.Stage == Moved || s.Stage == Closing {
		return s.Swept, s.Before.Horizon
	}
	return s.Closed(), s.Horizon()
}

// Proceed goes on with an advance, until it ends or pauses.
func (s *State) Proceed(l Layout) {
	if s.Stage == Moved {
		l.List()
		s.Agenda.Listed.Sort()
		s.Stage = Closing
	}
	switch {
	case s.Stage == Closing && l.Close():
		s.Agenda.Clear()
		s.Stage, s.Before.MergedTo = Idle, s.MergedTo
		s.moveMergedTo()
		s.NextDue = min(l.Expire(), s.NextMerge(eventtime.MinTime), s.nextRelease())
	case s.Stage == Showing && l.Early():
		s.Stage = Idle
	}
	s.Pausing = false
}
