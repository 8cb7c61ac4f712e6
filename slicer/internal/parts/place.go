package parts

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Slots has an event's slot in each layout that takes events. With only one, the two are the same.
type Slots [2]column.Slot

// Both reports whether the two layouts take events.
func (s *Set) Both() bool { return s.timeTakes != nil && s.keyTakes != nil }

// Warm says that events of some keys are about to come. The layout by time overlaps its waits unaided.
func (s *Set) Warm(ids []keys.ID, times []eventtime.Time) {
	if s.keyTakes != nil {
		s.keyTakes.Warm(ids)
		s.keyTakes.WarmSlow(ids, times)
	}
	if s.empty != nil {
		s.empty.Warm(ids)
	}
}

// Locate is Place for the usual event, which is on time, is not far ahead, and needs nothing but its slots.
// It may decline any event, and then nothing has changed. The key's number may be keys.None.
func (s *Set) Locate(id keys.ID, t eventtime.Time) (first, second column.Slot, ok bool) {
	if s.keyTakes == nil {
		if first, ok = s.timeTakes.Locate(id, t); ok && s.empty == nil {
			s.Newest = max(s.Newest, t)
			return first, first, true
		}
		second = first
	} else if second, ok = s.keyTakes.Locate(id, t); ok && s.timeTakes != nil {
		first, ok = s.timeTakes.Locate(id, t) // last, since it may claim a slot
	} else {
		first = second
	}
	if ok {
		s.Reached(id, t)
	}
	return first, second, ok
}

// LocateEach is Locate for events that are all on time. It says how many leading
// ones it took, and stops after one that makes something due. The second slots count only if Both.
func (s *Set) LocateEach(ids []keys.ID, times []eventtime.Time, first, second []column.Slot) (n int) {
	if s.keyTakes == nil && s.empty == nil {
		n = s.timeTakes.LocateEach(ids, times, first)
		s.Newest = simd.Latest(s.Newest, times[:n])
		return n
	}
	for due, ok := s.NextDue, false; n < len(times) && s.NextDue == due; n++ {
		if first[n], second[n], ok = s.Locate(ids[n], times[n]); !ok {
			break
		}
	}
	return n
}

// Reach returns a span round t, in which Locate would give the same slots to a key's events that are on time.
// The span may be empty, and holds while nothing but Locate is called.
func (s *Set) Reach(id keys.ID, t eventtime.Time) (slots Slots, span eventtime.Interval) {
	if s.empty != nil {
		return slots, span
	}
	if s.timeTakes != nil {
		if slots[0], span = s.timeTakes.Reach(id, t); s.keyTakes == nil {
			return Slots{slots[0], slots[0]}, span
		}
	}
	slot, own := s.keyTakes.Reach(id, t)
	if s.timeTakes == nil {
		return Slots{slot, slot}, own
	}
	return Slots{slots[0], slot}, eventtime.Interval{Start: max(span.Start, own.Start), End: min(span.End, own.End)}
}

// Reached stands for the Locate of such events, given the latest.
func (s *Set) Reached(id keys.ID, t eventtime.Time) {
	if s.Newest = max(s.Newest, t); s.keyTakes != nil {
		s.keyTakes.Reached(id, t)
	}
	if s.empty != nil {
		s.empty.NoteOnTime(id, t)
	}
}

// Place does all for an event but add its value. After an error nothing has changed.
// The key's number may be keys.None, or that of a forgotten key.
func (s *Set) Place(id keys.ID, t eventtime.Time, to *layout.Placement) error {
	var j layout.Judgement
	if err := s.Judge(t, &j); err != nil {
		return err
	}
	repeats := s.keyTakes != nil && s.keyTakes.Judge(id, &j, to.ID)
	if j.Taken() && !repeats {
		if err := s.CheckLimits(id, s.newSlices(id, &j)); err != nil {
			return err
		}
		id = s.admit(id)
		s.take(id, &j, to)
	}
	if to.Ahead {
		s.Ahead = max(s.Ahead, t)
	} else {
		s.Newest = max(s.Newest, t)
	}
	if to.Key, to.Outcome = id, layout.Duplicate; !repeats {
		to.Outcome = s.Conclude(id, &j)
	}
	return nil
}

func (s *Set) admit(id keys.ID) keys.ID {
	if s.Keys.IsLive(id) {
		return id
	}
	return s.Keys.Admit()
}

func (s *Set) newSlices(id keys.ID, j *layout.Judgement) (n int) {
	const mostForAnEvent = 3
	if s.Slices+mostForAnEvent <= s.MaxSlices { // so they need no counting
		return 0
	}
	if s.keyTakes != nil {
		n = s.keyTakes.NewSlices(id, j)
	}
	if s.timeTakes != nil && s.timeTakes.Keeps(j) && !s.timeTakes.HasSlot(id, j) {
		n++
	}
	return n
}

func (s *Set) take(id keys.ID, j *layout.Judgement, to *layout.Placement) {
	if s.timeTakes != nil && s.timeTakes.Keeps(j) {
		s.timeTakes.Take(id, j, to)
	}
	if s.keyTakes != nil {
		s.keyTakes.Take(id, j, to)
	}
	if s.empty != nil {
		s.empty.Note(id, j.Time, s.Horizon(), to.Ahead)
	}
}

// Mark holds a marker. It returns the key's number, which is new if the marker made it live.
func (s *Set) Mark(id keys.ID, t eventtime.Time) (keys.ID, layout.Outcome, error) {
	err := s.CheckTime(t)
	switch {
	case err != nil:
	case s.Marker == nil:
		err = fmt.Errorf("%w: there is no marker window", fault.ErrConfig)
	case t <= s.Horizon():
		return id, layout.Dropped, nil
	default:
		err = s.CheckLimits(id, 1)
	}
	if err != nil {
		return id, layout.Rejected, err
	}
	id = s.admit(id)
	if s.keyTakes.Mark(id, t); t < s.Watermark {
		return id, layout.Late, nil
	}
	return id, layout.OnTime, nil
}

// Believe says that the stream has come to t, so that the events up to there are no longer far ahead.
func (s *Set) Believe(t eventtime.Time) {
	if s.Newest = max(s.Newest, min(t, s.Valid.End-1)); s.empty != nil {
		s.empty.Believe(t)
	}
}
