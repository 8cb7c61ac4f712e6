package layout

import "github.com/tidemark/tidemark/eventtime"

// Stage says how far an advance has got. Snapshots store these values, so they must not change.
type Stage uint8

const (
	// Idle is between advances.
	Idle Stage = iota
	// Moved has set the new watermark, and has not listed any result yet.
	Moved
	// Closing emits what is due. Nothing has expired yet.
	Closing
	// Showing emits early results.
	Showing
)

// Progress is the state of an advance. An advance can pause between two windows with different ends.
type Progress struct {
	Stage Stage
	// Before holds the times from before this advance. Between advances it is stale, and snapshots omit it.
	Before struct{ Closed, Horizon, MergedTo eventtime.Time }
	// Swept is the window end up to which fixed windows, or early results, have been emitted.
	Swept   eventtime.Time
	Pausing bool
	Agenda  Agenda
	taken   Due
}

// Move begins an advance.
func (s *State) Move(w eventtime.Time) {
	s.Before.Closed, s.Before.Horizon = s.Closed(), s.Horizon()
	s.Stage, s.Swept, s.Watermark = Moved, s.Before.Closed, w
	if s.PerKey {
		s.NextDue = eventtime.MaxTime // each part visits the key in focus, and calls DueAt again
	}
}

// Settled returns the times up to which windows have been emitted, and have
// expired. They are Closed and Horizon, except in the middle of an advance.
func (s *State) Settled() (emitted, expired eventtime.Time) {
	if s.Stage == Moved || s.Stage == Closing {
		return s.Swept, s.Before.Horizon
	}
	return s.Closed(), s.Horizon()
}

// SurelyExpired returns a time up to which the windows of every key have expired. Decoders check against it.
func (s *State) SurelyExpired() eventtime.Time {
	if _, expired := s.Settled(); !s.PerKey {
		return expired
	}
	return eventtime.MinTime
}

// EndAdvance expires state and works out NextDue. Call it once all results are emitted.
func (s *State) EndAdvance(parts []Part) {
	s.Agenda.Clear()
	s.Stage, s.Before.MergedTo = Idle, s.MergedTo
	s.moveMergedTo()
	next := min(s.NextMerge(eventtime.MinTime), s.nextRelease())
	for _, part := range parts {
		next = min(next, part.Expire())
	}
	if s.PerKey {
		next = min(next, s.NextDue)
	}
	s.NextDue = next
}

// ReachEnd emits the listed results that go before the fixed windows with the given end. It returns true if the
// caller may emit those windows next, and false if the advance has to pause.
func (s *State) ReachEnd(end eventtime.Time) bool {
	stated := end
	if s.ClosedRight {
		stated = end.Add(-1)
	}
	if !s.EmitListedUpTo(stated-1) || s.Pausing {
		return false
	}
	s.Swept = end
	return true
}

// EmitListedUpTo emits the listed results that end at or before end. It returns false if it had to pause.
func (s *State) EmitListedUpTo(end eventtime.Time) bool {
	for w := s.Agenda.First(); w != nil && w.StatedEnd() <= end; w = s.Agenda.First() {
		if s.Pausing {
			return false
		}
		s.Whole.Emit(s.TakeFirst())
	}
	return true
}

// EmitListedBefore emits the listed results that go before limit. It returns the next listed result, or nil.
func (s *State) EmitListedBefore(limit *Due) *Due {
	w := s.Agenda.First()
	for ; w != nil && w.Compare(limit) <= 0; w = s.Agenda.First() {
		s.Whole.Emit(s.TakeFirst())
	}
	return w
}
