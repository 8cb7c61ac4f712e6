package bykey

import (
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/grid"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Place implements layout.Layout.
func (l *Layout) Place(id keys.ID, t eventtime.Time, to *layout.Placement) error {
	var j layout.Judgement
	if err := l.Judge(t, &j); err != nil {
		return err
	}
	live := l.Keys.IsLive(id)
	var k *key // nil unless it is live, and the event has to do with it
	if live && (len(l.Fixed) > 0 && !l.Rules.Series || len(l.sessionDefs) > 0 || l.Rules.IDs) {
		k = l.open(id)
	}
	if to.ID != "" && live && l.repeats(k, to.ID) {
		to.Key, to.Outcome, l.Newest = id, layout.Duplicate, max(l.Newest, t)
		return nil
	}
	if j.Sessions = l.judgeSessions(k, t); j.Taken() {
		if err := l.checkLimits(id, k, &j); err != nil {
			return err
		}
		if !live {
			id = l.admit()
		}
		l.take(id, &j, to)
	}
	to.Key, to.Outcome = id, l.Conclude(id, &j)
	return nil
}

func (l *Layout) take(id keys.ID, j *layout.Judgement, to *layout.Placement) {
	if j.Fixed.Taken || j.Sessions.Taken {
		series, s := &l.key(id).slices, l.sliceFor(id, j)
		series.Touch(s.Start)
		to.Slots = series.views.take(append(to.Slots, s.Partial), s.Start)
	}
	if j.Held.Taken {
		l.ordered.Hold(id, j.Time, to)
	}
	if l.EmptyWindows > 0 {
		l.noteTaken(id, j.Time)
	}
	if to.ID != "" {
		l.see(id, to.ID, j.Time)
	}
	l.learn(id)
}

// LastSlots implements inorder.Fixed.
func (l *Layout) LastSlots(slots []column.Slot, ids []keys.ID) []column.Slot {
	for _, id := range ids {
		simd.Claim(unsafe.Slice(l.key(id), 1))
	}
	for _, id := range ids {
		if last := l.key(id).slices.Last(); last != nil {
			slots = append(slots, last.Partial)
		}
	}
	return slots
}

// Settle implements inorder.Fixed. It comes at the start of an advance, so none of the event's windows has closed.
func (l *Layout) Settle(id keys.ID, t eventtime.Time, leaf column.Slot) {
	if j := (layout.Judgement{Time: t, Bin: *l.Grid.At(t)}); j.Bin.Covered() {
		s := l.sliceFor(id, &j)
		l.key(id).slices.Touch(s.Start)
		l.Pool.Absorb(s.Partial, leaf)
	}
}

// Mark holds a marker, at a valid time of a job with a marker window. It returns
// the key's number, which is new if the marker made it live.
func (l *Layout) Mark(id keys.ID, t eventtime.Time) (keys.ID, layout.Outcome, error) {
	if t <= l.Horizon() {
		return id, layout.Dropped, nil
	}
	if err := l.CheckLimits(id, 1); err != nil {
		return id, layout.Rejected, err
	}
	if !l.isLive(id) {
		id = l.admit()
	}
	if l.ordered.Mark(id, t); t < l.Watermark {
		return id, layout.Late, nil
	}
	return id, layout.OnTime, nil
}

func (l *Layout) checkLimits(id keys.ID, k *key, j *layout.Judgement) error {
	newSlices := 0
	if l.Slices+2 > l.MaxSlices { // or they need no counting
		if j.Held.Taken {
			newSlices += l.ordered.SlotsHeld()
		}
		if (j.Fixed.Taken || j.Sessions.Taken) && (k == nil || !l.hasSliceFor(k, j)) {
			newSlices++
		}
	}
	return l.CheckLimits(id, newSlices)
}

func (l *Layout) hasSliceFor(k *key, j *layout.Judgement) bool {
	s := k.slices.Floor(j.Time)
	return s != nil && s.Start >= l.fixedCut(j.Time, &j.Bin) && !l.opensSession(k, j.Time)
}

// sliceFor finds or makes the slice of an event that a window takes.
//
// A slice is cut where fixed windows need it and at the start of every live
// session, and nowhere else. Whatever a session misses is older than all its
// definition's live sessions, so with these cuts it cannot leak into one.
func (l *Layout) sliceFor(id keys.ID, j *layout.Judgement) *slice {
	k, cut := l.key(id), max(l.fixedCut(j.Time, &j.Bin), l.joinSessions(id, j.Time))
	s := k.slices.Floor(j.Time)
	if s == nil || s.Start < cut {
		s = l.openSlice(k, cut, &j.Bin)
		l.opened(id, cut, &j.Bin)
	}
	if len(l.staleCuts) > 0 {
		l.removeStaleCuts(k)
		s = k.slices.Floor(j.Time)
	}
	return s
}

// fixedCut returns where the slice of t, which lies in bin, must start at the
// earliest. Bins that all fixed windows are done with need no cuts between them.
func (l *Layout) fixedCut(t eventtime.Time, bin *grid.Bin) eventtime.Time {
	if _, expired := l.Settled(); bin.LastEnd <= expired {
		return eventtime.MinTime
	}
	return l.Bounds(t, bin).Start
}

// openSlice returns a slice that starts at cut. A session that grows backwards
// takes its first slice along, rather than merge it into a new one each time.
func (l *Layout) openSlice(k *key, cut eventtime.Time, bin *grid.Bin) *slice {
	if len(l.staleCuts) > 0 {
		if next := k.slices.Ceil(cut); next != nil && next.Start == l.staleCuts[0] && next.Start < bin.End && !k.startsSession(next.Start) {
			return l.lower(&k.slices, *next, cut)
		}
	}
	return l.insert(&k.slices, cut)
}

// opened sets the timers that a new slice needs.
func (l *Layout) opened(id keys.ID, start eventtime.Time, bin *grid.Bin) {
	if len(l.Fixed) == 0 {
		return // its session's timers serve
	}
	l.visitAt(id, min(l.ExpiresAt(max(bin.LastEnd, start)), l.NextMerge(start)))
	if l.Stage != layout.Idle {
		l.visitAt(id, nextAdvance) // this one, which may have to merge the slice
	}
	if !bin.Covered() {
		return
	}
	if closed, _ := l.Settled(); start <= closed {
		l.arm(id, start, closed)
	} else if l.hasIdle(l.key(id)) {
		l.wakeAt(id, start)
	}
}
