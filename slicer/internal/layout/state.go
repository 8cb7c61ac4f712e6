package layout

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
)

// Settings are as in slicer.Config.
type Settings struct {
	Lateness, EvictAfter, Silent    time.Duration
	Final, MergeSlices, ClosedRight bool
	// PerKey gives each key its own watermark.
	PerKey bool
	// AnswersOnly leaves out the results of trailing windows.
	AnswersOnly        bool
	EmptyWindows       int
	MaxKeys, MaxSlices int
}

// Function is the part of the aggregate function that needs no type.
type Function struct {
	Accs  column.Accumulators
	Needs column.Needs
	Rules column.Rules
	Bulky bool
}

// State is what all parts of an operator share.
//
// With PerKey, the times in it are those of one key, the Focus, and an advance visits only that key. The parts
// then need no timers, because what they pass to DueAt is stored with the key. While no key has the focus, the
// times are lower bounds for all keys.
type State struct {
	Focus     keys.ID
	Watermark eventtime.Time
	NextDue   eventtime.Time // no advance to an earlier watermark has anything to do
	// Newest is the greatest timestamp of the events that were neither rejected nor far ahead of the stream. Ahead
	// is the greatest of those that were far ahead. Newest catches up when a jump is confirmed.
	Newest, Ahead eventtime.Time
	// Slices counts the live accumulators of all keys, and the held events.
	Slices int

	Settings
	Definitions
	Merging
	Misses
	Owed
	Gathering
	Progress
	// LeastHorizon is a floor for the horizon. It keeps expired windows expired when an adopting job has more
	// lateness.
	LeastHorizon eventtime.Time

	EmptyGapsCut int64
	Arrivals     uint64 // numbers the held events

	Keys *keys.Roster
	Function
	// Frame tells Links, the functions that look beyond one window, which window is being read.
	Frame *column.Frame
	Links column.Links
	Pool  *column.Pool
	// Scratch is a slot in which to compute a result that is read at once.
	Scratch column.Slot
	Whole   Whole
}

// NewState returns the state of an operator that has no definitions yet.
func NewState(settings Settings, roster *keys.Roster, fn Function) State {
	pool, links, frame := column.NewPool(fn.Accs), fn.Accs.Links(), &column.Frame{Lasts: cmp.Or(settings.EvictAfter, eventtime.Forever)}
	links.Watch(frame)
	settings.Final = settings.Final || fn.Rules.Final()
	return State{
		Focus: keys.None, LeastHorizon: eventtime.MinTime,
		Watermark: eventtime.MinTime, NextDue: eventtime.MinTime, Newest: eventtime.MinTime, Ahead: eventtime.MinTime, Merging: Merging{MergedTo: eventtime.MinTime},
		Gathering: Gathering{parked: map[keys.ID]Queue{}},
		Settings:  settings, Keys: roster, Function: fn, Frame: frame, Links: links, Pool: pool, Scratch: pool.Alloc(0),
	}
}

// NoSlot marks a variable that has no slot. It is the number of Scratch, so no accumulator can have it.
const NoSlot column.Slot = 0

// Occupy returns *slot, after allocating an empty accumulator for it if it is NoSlot.
func (s *State) Occupy(slot *column.Slot) column.Slot {
	if *slot == NoSlot {
		*slot = s.Pool.Alloc(0)
	}
	return *slot
}

// Vacate frees *slot, unless it is NoSlot, and sets it to NoSlot.
func (s *State) Vacate(slot *column.Slot) {
	if *slot != NoSlot {
		s.Pool.Release(*slot)
		*slot = NoSlot
	}
}

// Furthest returns the greatest time of any event that was not rejected.
func (s *State) Furthest() eventtime.Time { return max(s.Newest, s.Ahead) }

// Holds reports whether the job buffers events until their order is settled.
func (s *State) Holds() bool { return len(s.InOrder) > 0 || s.Rules.Series }

// DueAt makes sure that an advance to w or beyond looks for work.
func (s *State) DueAt(w eventtime.Time) { s.NextDue = min(s.NextDue, w) }

// VisitAt makes an advance to w or beyond visit a key. The part receives such keys from [State.Visits].
func (s *State) VisitAt(alarms *timers.Alarms, id keys.ID, w eventtime.Time) {
	if s.PerKey || alarms.Set(id, w) {
		s.DueAt(w)
	}
}

// Visits calls visit for the keys of a part that are due in the present advance.
func (s *State) Visits(alarms *timers.Alarms, has func(keys.ID) bool, visit func(keys.ID)) {
	if has(s.Focus) {
		visit(s.Focus)
	}
	for timer, ok := alarms.Ring(s.Watermark); ok; timer, ok = alarms.Ring(s.Watermark) {
		visit(timer.ID)
	}
}

// Concerned yields the keys to which the state's times apply: the Focus with PerKey, and otherwise all keys.
func (s *State) Concerned(yield func(keys.ID) bool) {
	if !s.PerKey {
		s.Keys.Each(yield)
	} else if s.Focus != keys.None {
		yield(s.Focus)
	}
}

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
