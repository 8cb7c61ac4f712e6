package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/grid"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Judge adds the verdict of the sessions, and reports whether the event repeats an id.
func (l *Layout) Judge(id keys.ID, j *layout.Judgement, eventID string) (repeats bool) {
	var k *key // nil unless the key is in this layout, and the event needs its state
	if l.Has(id) && (len(l.Fixed) > 0 && !l.Rules.Series || len(l.sessionDefs) > 0 || l.Rules.IDs) {
		k = l.open(id)
	}
	j.Sessions = l.judgeSessions(k, j.Time)
	return eventID != "" && k != nil && l.repeats(k, eventID)
}

func (l *Layout) needsSlice(j *layout.Judgement) bool {
	return l.hasFixed && l.Keeps(j) || l.hasOthers && j.Sessions.Taken
}

// Take appends the slots for an event that some window of the job takes. Call Judge first.
func (l *Layout) Take(id keys.ID, j *layout.Judgement, to *layout.Placement) {
	holds, remembers := l.hasOthers && j.Held.Taken, l.hasOthers && to.ID != ""
	if !l.needsSlice(j) && !holds && !remembers {
		return
	}
	if l.admit(id); l.needsSlice(j) {
		series, s := &l.key(id).slices, l.sliceFor(id, j.Time)
		series.Touch(s.Start)
		to.Slots = series.views.take(append(to.Slots, s.Partial), s.Start)
	}
	if holds {
		if l.ordered.Hold(id, j.Time, to); l.indexed {
			l.trimIndex(id, l.RecentFrom())
			to.Slots = l.index(to.Slots, id, j.Time)
		}
	}
	if remembers {
		l.see(id, to.ID, j.Time)
	}
	l.learn(id)
}

// LastSlots implements inorder.Fixed.
func (l *Layout) LastSlots(slots []column.Slot, ids []keys.ID) []column.Slot {
	for _, id := range ids {
		l.claim(id)
	}
	for _, id := range ids {
		if last := l.key(id).slices.Last(); last != nil {
			slots = append(slots, last.Partial)
		}
	}
	return slots
}

// Settle implements inorder.Fixed. It is called at the start of an advance, so none of the event's windows has
// been emitted.
func (l *Layout) Settle(id keys.ID, t eventtime.Time, leaf column.Slot) {
	if l.binAt(t).Covered() {
		s := l.sliceFor(id, t)
		l.key(id).slices.Touch(s.Start)
		l.Pool.Absorb(s.Partial, leaf)
	}
}

// Mark holds a marker that is ahead of the horizon.
func (l *Layout) Mark(id keys.ID, t eventtime.Time) {
	l.admit(id)
	l.ordered.Mark(id, t)
}

// NewSlices returns how many slices Take would add. Call Judge first.
func (l *Layout) NewSlices(id keys.ID, j *layout.Judgement) (n int) {
	if l.hasOthers && j.Held.Taken {
		n = l.ordered.SlotsHeld()
	}
	if l.needsSlice(j) && (!l.Has(id) || !l.hasSliceFor(l.key(id), j.Time)) {
		n++
	}
	return n
}

func (l *Layout) hasSliceFor(k *key, t eventtime.Time) bool {
	s := k.slices.Floor(t)
	return s != nil && s.Start >= l.fixedCut(t, l.binAt(t)) && !l.opensSession(k, t)
}

// sliceFor finds or creates the slice for an event that a window takes.
//
// Slices are cut where fixed windows need it and at the start of every live session, and nowhere else. An event
// that a session definition misses is older than all that definition's live sessions. So it lands before the first
// of their cuts, and cannot leak into a session.
func (l *Layout) sliceFor(id keys.ID, t eventtime.Time) *slice {
	k, bin := l.key(id), *l.binAt(t)
	cut := max(l.fixedCut(t, &bin), l.joinSessions(id, t))
	s := k.slices.Floor(t)
	if s == nil || s.Start < cut {
		s = l.openSlice(k, cut, &bin)
		l.opened(id, cut, &bin)
	}
	if len(l.staleCuts) > 0 {
		l.removeStaleCuts(k)
		s = k.slices.Floor(t)
	}
	return s
}

// fixedCut returns the earliest start that fixed windows allow for the slice of t, which lies in bin. Bins whose
// windows have all expired need no cuts between them.
func (l *Layout) fixedCut(t eventtime.Time, bin *grid.Bin) eventtime.Time {
	if _, expired := l.Settled(); bin.LastEnd <= expired {
		return eventtime.MinTime
	}
	return l.Bounds(t, bin).Start
}

// openSlice returns a slice that starts at cut. When a session grows backwards, it moves the start of the
// session's first slice, which is cheaper than merging that slice into a new one each time.
func (l *Layout) openSlice(k *key, cut eventtime.Time, bin *grid.Bin) *slice {
	if len(l.staleCuts) > 0 {
		if next := k.slices.Ceil(cut); next != nil && next.Start == l.staleCuts[0] && next.Start < min(bin.End, l.Bounds(cut, bin).End) && !k.startsSession(next.Start) {
			return l.lower(&k.slices, *next, cut)
		}
	}
	return l.insert(&k.slices, cut)
}

// opened sets the timers that a new slice needs.
func (l *Layout) opened(id keys.ID, start eventtime.Time, bin *grid.Bin) {
	if len(l.Fixed) == 0 {
		return // the timers of its session are enough
	}
	l.visitAt(id, min(l.ExpiresAt(max(bin.LastEnd, start)), l.NextMerge(start)))
	if l.Stage != layout.Idle {
		l.visitAt(id, nextAdvance) // means the current advance, which may have to merge the slice
	}
	if !bin.Covered() {
		return
	}
	if closed, _ := l.Settled(); l.PerKey {
		l.DueAt(l.ClosesAt(max(bin.FirstEnd, closed+1)))
	} else if start <= closed {
		l.arm(id, start, closed)
	} else if l.hasIdle(l.key(id)) {
		l.wakeAt(id, start)
	}
}
