package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// With PerKey, each window of each key is opened and closed by an event of that key, so keys cannot share that
// work. This file has the fast paths for it. They require that this layout is the job's only part.

// Open returns the slot for an on-time event, in a job that has only fixed windows and merges no slices. bin has
// the bounds of the event's slice, which Open creates if necessary.
func (l *Layout) Open(id keys.ID, t eventtime.Time, bin eventtime.Interval) column.Slot {
	if l.reach(id); !l.Has(id) {
		c := &l.shortcuts[id]
		c.within, c.last, c.slot, c.folded = l.Usual, bin, l.Pool.Alloc(0), true
		l.Slices++
		return c.slot
	}
	k := l.key(id)
	s := k.slices.Floor(t)
	if s == nil || s.Start < bin.Start {
		s = l.insert(&k.slices, bin.Start)
	}
	slot := s.Partial
	k.slices.Touch(s.Start)
	l.learn(id)
	return slot
}

// QuietUntil returns a watermark before which a key has nothing due, as far as its shortcut shows.
func (l *Layout) QuietUntil(id keys.ID) eventtime.Time {
	if c := &l.shortcuts[id]; c.alone {
		return l.ClosesAt(c.within.End)
	}
	return eventtime.MinTime
}

// CloseWhole does the advance of the key in focus, which must owe no corrections. It handles a job with one
// definition whose windows do not overlap. Each window is then one whole slice, and needs no agenda and no merge.
// CloseWhole returns false if it meets anything else, or has to pause, and the usual advance must then do the rest.
func (l *Layout) CloseWhole() (done bool) {
	d := l.Fixed[0]
	if len(l.Fixed) > 1 || d.Slides() || d.Shape.Kind != shape.Regular && d.Shape.Kind != shape.Tiled {
		return false
	}
	id, closed, horizon := l.Focus, l.Closed(), l.Horizon()
	if !l.Has(id) {
		return true
	}
	l.Keys.Change(id)
	if c := &l.shortcuts[id]; c.folded && c.last.End <= horizon && !l.Pausing && l.Grid.At(c.last.Start).Interval == c.last {
		l.closeSlice(d, c.last, c.slot) // as below, but without unfolding the key
		l.Pool.Release(c.slot)
		*c, l.Slices = noShortcut(nil, unset), l.Slices-1
		return true
	}
	k := l.key(id)
	for s := k.slices.First(); s != nil; {
		bin := l.Grid.At(s.Start)
		if !bin.Covered() || l.Pausing {
			return false
		}
		w := bin.Interval
		if w.End > closed {
			l.DueAt(l.ClosesAt(w.End))
			break
		}
		if k.slices.Floor(w.End-1) != s { // a definition that is now removed has cut the window
			return false
		}
		if l.closeSlice(d, w, s.Partial); w.End <= horizon {
			l.drop(&k.slices, *s)
			s = k.slices.First()
		} else {
			l.DueAt(l.ExpiresAt(w.End))
			emitted := min(l.Before.Closed, k.slices.Last().Start) // the windows before this time need no visit
			s = k.slices.Ceil(max(w.End, l.Grid.At(emitted).Start))
		}
	}
	switch k.slices.Len() {
	case 0:
		l.forget(id)
	case 1:
		l.learn(id) // which folds the key
	}
	return true
}

// closeSlice emits the window w of the key in focus from a slot, unless an earlier advance has emitted it.
func (l *Layout) closeSlice(d *layout.Definition, w eventtime.Interval, slot column.Slot) {
	if due := &l.round.swept; w.End > l.Before.Closed {
		due.Interval, due.Index, l.Before.Closed, l.Swept = w, d.Index, w.End, w.End
		l.round.visited, l.parts = append(l.round.visited[:0], l.Focus), append(l.parts[:0], slot)
		l.Whole.Deliver(due, l.round.visited, l.parts)
	}
}
