package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// shortcut is all that a key's usual event, and its usual timer, need: one cache line.
// Whatever else works on the key calls open first.
type shortcut struct {
	// An event in within that is on time lies in the last session of every
	// definition, and none of those has been shown. It only raises newest, and the
	// sessions' ends catch up when the key is opened.
	within eventtime.Interval
	newest eventtime.Time
	// slot is that of the last slice, which takes the events in last.
	last    eventtime.Interval
	visitAt eventtime.Time
	slot    column.Slot
	// alone: the key has nothing but those sessions, so nothing is due before they end.
	alone bool
	_     [8]byte
}

func noShortcut(visitAt eventtime.Time) shortcut {
	return shortcut{newest: eventtime.MinTime, visitAt: visitAt}
}

// open returns a key's state, up to date, and ends its shortcut.
func (l *Layout) open(id keys.ID) *key {
	k, c := &l.keys[id], &l.shortcuts[id]
	for i := 0; i < len(k.sessions) && c.newest != eventtime.MinTime; i++ {
		last := &k.sessions[i].live.Last().Partial
		last.end = max(last.end, c.newest+l.sessionDefs[i].Shape.Size)
	}
	*c = noShortcut(c.visitAt)
	return k
}

// learn gives an opened key a shortcut, if it can have one.
func (l *Layout) learn(id keys.ID) {
	k, within, alone := &l.keys[id], l.Valid, len(l.Fixed) == 0
	last := k.slices.Last()
	if last == nil || l.Needs.Views || l.Ranks() {
		return
	}
	for i := range k.sessions {
		list := &k.sessions[i]
		s := list.live.Last()
		if s == nil || s.Partial.shown {
			return
		}
		within = eventtime.Interval{Start: max(within.Start, s.Start), End: min(within.End, s.Partial.end)}
		alone = alone && list.live.Len() == 1 && len(list.revised) == 0
	}
	c := &l.shortcuts[id]
	c.within, c.slot, c.alone = within, last.Partial, alone && k.firstSessionStart() == k.slices.First().Start
	if bounds, ok := l.unsharedBounds(k, last); ok {
		c.last = bounds
	}
}

// unsharedBounds returns the times that a slice takes with nothing else to be done, if no other follows.
func (l *Layout) unsharedBounds(k *key, s *slice) (eventtime.Interval, bool) {
	bounds := eventtime.Interval{Start: s.Start, End: l.Valid.End}
	if len(l.Fixed) > 0 {
		bin := l.Grid.At(s.Start)
		if bounds.End = min(bounds.End, l.Bounds(s.Start, bin).End); !bin.Covered() && len(k.sessions) == 0 {
			return bounds, false
		}
	}
	return bounds, !k.slices.Shares(s.Start)
}

// Locate implements layout.Layout.
func (l *Layout) Locate(id keys.ID, t eventtime.Time) (slot column.Slot, ok bool) {
	if uint(id) >= uint(len(l.shortcuts)) || t < l.Watermark {
		return 0, false
	}
	c := &l.shortcuts[id]
	if !c.within.Contains(t) {
		return 0, false
	}
	if slot = c.slot; !c.last.Contains(t) {
		k := &l.keys[id]
		earlier := k.slices.Floor(t)
		if earlier == nil {
			return 0, false
		}
		if bounds, ok := l.unsharedBounds(k, earlier); !ok || t >= bounds.End {
			return 0, false
		}
		slot = earlier.Partial
	}
	l.stretch(c, t)
	return slot, true
}

func (l *Layout) stretch(c *shortcut, t eventtime.Time) {
	c.newest, c.within.End, l.Newest = max(c.newest, t), max(c.within.End, t+l.shortestGap), max(l.Newest, t)
}

// LocateEach implements layout.Layout.
func (l *Layout) LocateEach(ids []keys.ID, times []eventtime.Time, slots []column.Slot) int {
	for i, t := range times {
		var ok bool
		if slots[i], ok = l.Locate(ids[i], t); !ok {
			return i
		}
	}
	return len(times)
}

// LocateAll implements layout.Layout.
func (l *Layout) LocateAll(id keys.ID, times []eventtime.Time) (slot column.Slot, n int) {
	if uint(id) >= uint(len(l.shortcuts)) {
		return 0, 0
	}
	c := &l.shortcuts[id]
	n, newest := simd.Within(times, max(c.within.Start, c.last.Start, l.Watermark), min(c.within.End, c.last.End))
	if n > 0 {
		l.stretch(c, newest)
	}
	return c.slot, n
}
