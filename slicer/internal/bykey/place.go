package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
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
	var k *key // nil unless it is live
	if l.isLive(id) {
		k = l.open(id)
	}
	j.Sessions = l.judgeSessions(k, t)
	if l.Ranks() {
		j.Ranked.Record(t >= l.Horizon())
	}
	if j.Taken() {
		if err := l.checkLimits(id, k, &j); err != nil {
			return err
		}
		if k == nil {
			id = l.admit()
		}
		if j.Fixed.Taken || j.Sessions.Taken {
			series, s := &l.key(id).slices, l.sliceFor(id, &j)
			series.Touch(s.Start)
			to.Slots = series.views.take(append(to.Slots, s.Partial), s.Start)
		}
		if j.Ranked.Taken {
			to.Slots = append(to.Slots, l.hold(id, t))
		}
		l.learn(id)
	}
	to.Key, to.Outcome = id, l.Conclude(id, &j)
	return nil
}

func (l *Layout) checkLimits(id keys.ID, k *key, j *layout.Judgement) error {
	newSlices := 0
	if l.Slices+2 > l.MaxSlices { // or they need no counting
		if j.Ranked.Taken {
			newSlices++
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
	if bin.LastEnd <= l.Horizon() {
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
	if !bin.Covered() {
		return
	}
	if closed := l.Closed(); start <= closed {
		l.arm(id, start, closed)
	} else if l.hasIdle(l.key(id)) {
		l.wakeAt(id, start)
	}
	if l.EmptyWindows > 0 {
		l.noteTaken(id, start, l.Horizon())
	}
}
