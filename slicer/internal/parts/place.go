package parts

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Slots has an event's slot in each layout that takes events. With only one, the two are the same.
type Slots [2]column.Slot

// Layouts returns how many layouts take events. It is 0 if all windows are zoned.
func (s *Set) Layouts() (n int) {
	if s.hasFixedApart() {
		n++
	}
	if s.keyTakes != nil {
		n++
	}
	return n
}

// Warm prefetches the state that a batch of events will need. The layout by time needs no help: its loop already
// overlaps cache misses.
func (s *Set) Warm(ids []keys.ID, times []eventtime.Time) {
	if s.PerKey {
		s.warmOwn(ids, times)
	} else if s.keyTakes != nil {
		s.keyTakes.Warm(ids)
		s.keyTakes.WarmSlow(ids, times)
	}
	if s.empty != nil {
		s.empty.Warm(ids)
	}
}

// isWary reports whether some of a key's windows may be hidden, although those of other keys are not.
func (s *Set) isWary(id keys.ID) bool { return len(s.unseen) > 0 && s.unseen[id] != nil }

// Locate is the fast path of Place, for an event that is on time, is not far ahead, and needs nothing but its
// slots. It may decline any event, and then nothing has changed. id may be keys.None.
func (s *Set) Locate(id keys.ID, t eventtime.Time) (first, second column.Slot, ok bool) {
	if s.isWary(id) {
		return 0, 0, false
	}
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

// LocateZoned is zoned.Windows.LocateEach. In a job with zoned windows, call it first, and give LocateEach only as
// many events as it returns.
func (s *Set) LocateZoned(ids []keys.ID, times []eventtime.Time, zones []*time.Location, slots [][keys.MostAtOnce]column.Slot, from int) int {
	n := s.zoned.LocateEach(ids, times, zones, slots, from)
	for i := 0; i < n && len(s.unseen) > 0; i++ {
		if s.isWary(ids[i]) {
			return i
		}
	}
	return n
}

// LocateEach is Locate for a batch of events that are all on time. It returns how many leading events it took, and
// stops after one that makes something due. second is meaningful only if there are two Layouts.
func (s *Set) LocateEach(ids []keys.ID, times []eventtime.Time, first, second []column.Slot) (n int) {
	n = s.locateEach(ids, times, first, second)
	for i := 0; i < n && s.watch != nil; i++ {
		s.watch.Hear(ids[i], true)
	}
	return n
}

func (s *Set) locateEach(ids []keys.ID, times []eventtime.Time, first, second []column.Slot) (n int) {
	if s.PerKey {
		return s.locateOwn(ids, times, first, second)
	}
	if s.keyTakes == nil && (s.timeTakes == nil || s.empty == nil && len(s.unseen) == 0) {
		if n = len(times); s.timeTakes != nil {
			n = s.timeTakes.LocateEach(ids, times, first)
		}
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

// Reach returns a span around t in which Locate would give the same slots to every on-time event of a key. The
// span may be empty. It is valid until a method other than Locate is called.
func (s *Set) Reach(id keys.ID, t eventtime.Time) (slots Slots, span eventtime.Interval) {
	if s.empty != nil || s.isWary(id) {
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

// Reached reports events that were added to the slots from Reach without a call of Locate. t is the newest of
// them.
func (s *Set) Reached(id keys.ID, t eventtime.Time) {
	s.Newest = max(s.Newest, t)
	s.reached(id, t)
}

func (s *Set) reached(id keys.ID, t eventtime.Time) {
	if s.keyTakes != nil {
		s.keyTakes.Reached(id, t)
	}
	if s.empty != nil {
		s.empty.NoteOnTime(id, t)
	}
}

// Place is the slow path, which handles any event. It does everything except add the value. After an error nothing
// has changed. id may be keys.None, or the ID of a forgotten key.
func (s *Set) Place(id keys.ID, t eventtime.Time, to *layout.Placement) error {
	var j layout.Judgement
	horizon, repeats, err := s.judge(id, t, to, &j)
	if err != nil {
		return err
	}
	taken := j.Taken() && !repeats
	if taken {
		if err := s.CheckLimits(id, s.newSlices(id, &j)); err != nil {
			return err
		}
		id = s.admit(id)
		s.take(id, &j, horizon, to)
	}
	if to.Ahead {
		s.Ahead = max(s.Ahead, t)
	} else {
		s.Newest = max(s.Newest, t)
	}
	if to.Outcome = layout.Duplicate; !repeats {
		to.Outcome = s.conclude(id, &j)
	}
	// Even an event that is in no window keeps its key from eviction, and is remembered if it is far ahead.
	to.Key = s.hear(id, taken || to.Outcome <= layout.Late)
	if to.Ahead && !s.PerKey && t >= horizon && s.CheckLimits(to.Key, 0) == nil {
		to.Key = s.admit(to.Key)
		s.noteAhead(to.Key, eventtime.Interval{Start: t, End: t + 1}, s.Watermark)
		s.VisitAt(&s.reviews, to.Key, s.ExpiresAt(t+1))
	}
	return nil
}

// judge fills in j. It returns the horizon that it applied, which is the key's own if that is later, and whether
// the event is a duplicate.
func (s *Set) judge(id keys.ID, t eventtime.Time, to *layout.Placement, j *layout.Judgement) (horizon eventtime.Time, repeats bool, err error) {
	merged, least := eventtime.MinTime, s.LeastHorizon
	if s.isWary(id) {
		merged, horizon = s.ownPast(id)
		s.LeastHorizon = max(least, horizon)
	}
	if err = s.Judge(t, j); err == nil && len(s.Zoned) > 0 {
		err = s.zoned.Judge(to.Zone, j)
	}
	repeats = err == nil && s.keyTakes != nil && s.keyTakes.Judge(id, j, to.ID)
	if t < merged && j.Fixed.Taken { // the key's slices are merged there, so the value could not be combined in time order
		j.Fixed = layout.Verdict{Missed: true}
	}
	horizon, s.LeastHorizon = s.Horizon(), least
	return horizon, repeats, err
}

func (s *Set) conclude(id keys.ID, j *layout.Judgement) layout.Outcome {
	outcome := s.Conclude(id, j)
	if !s.mayHide(id, j.Time) {
		return outcome
	}
	switch v := s.judgeHidden(id, j); {
	case !v.Missed:
		return outcome
	case v.Taken:
		return layout.PartlyDropped
	}
	return layout.Dropped
}

// hear ends a key's silence. A key whose events are all dropped is not silent either, so it is made live if the
// limit allows.
func (s *Set) hear(id keys.ID, taken bool) keys.ID {
	if s.watch != nil && s.CheckLimits(id, 0) == nil {
		id = s.admit(id)
		s.watch.Hear(id, taken)
	}
	return id
}

func (s *Set) admit(id keys.ID) keys.ID {
	if s.Keys.IsLive(id) {
		return id
	}
	return s.Keys.Admit()
}

func (s *Set) newSlices(id keys.ID, j *layout.Judgement) (n int) {
	const mostInLayouts = 4
	if s.Slices+mostInLayouts+len(s.Zoned) <= s.MaxSlices { // far from the limit, so there is no need to count
		return 0
	}
	if s.keyTakes != nil {
		n = s.keyTakes.NewSlices(id, j)
	}
	if s.timeTakes != nil && s.Keeps(j) && !s.timeTakes.HasSlot(id, j) {
		n++
	}
	if s.ownTakes != nil {
		n += s.ownTakes.NewSlices(id, j)
	}
	if len(s.Zoned) > 0 {
		n += s.zoned.NewSlices(id)
	}
	return n
}

func (s *Set) take(id keys.ID, j *layout.Judgement, horizon eventtime.Time, to *layout.Placement) {
	if s.timeTakes != nil && s.Keeps(j) {
		s.timeTakes.Take(id, j, to)
	}
	if s.ownTakes != nil {
		s.ownTakes.Take(id, j, to)
	}
	if s.keyTakes != nil {
		s.keyTakes.Take(id, j, to)
	}
	if len(s.Zoned) > 0 {
		s.zoned.Take(id, to)
	}
	if s.empty != nil {
		s.empty.Note(id, j.Time, horizon, to.Ahead)
	}
}

// Mark buffers a marker. It returns the key's ID, which is new if the marker made the key live.
func (s *Set) Mark(id keys.ID, t eventtime.Time) (keys.ID, layout.Outcome, error) {
	_, expired := s.ownPast(id)
	err := s.CheckTime(t)
	switch {
	case err != nil:
	case s.Marker == nil:
		err = fmt.Errorf("%w: there is no marker window, so a marker has nothing to end; add a marker definition to the job", fault.ErrConfig)
	case t <= max(s.Horizon(), expired):
		return s.hear(id, false), layout.Dropped, nil
	default:
		err = s.CheckLimits(id, 1)
	}
	if err != nil {
		return id, layout.Rejected, err
	}
	id = s.hear(s.admit(id), true)
	if s.keyTakes.Mark(id, t); t < s.Watermark {
		return id, layout.Late, nil
	}
	return id, layout.OnTime, nil
}

// Believe says that the stream is confirmed to have reached t, so events up to t no longer count as far ahead.
func (s *Set) Believe(t eventtime.Time) {
	if s.Newest = max(s.Newest, min(t, s.Valid.End-1)); s.empty != nil {
		s.empty.Believe(t)
	}
}
