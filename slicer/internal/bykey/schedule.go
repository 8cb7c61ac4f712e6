package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// A key has two timers. Setting one only ever moves it earlier; whoever handles
// it works out the next. A timer that comes too soon does no harm.

const (
	unset       = eventtime.MinTime
	nextAdvance = eventtime.MinTime + 1
)

// visitAt sets the watermark at which a session may be due, or state may expire.
// This timer lies in the key's shortcut, which a visit needs anyway.
func (l *Layout) visitAt(id keys.ID, w eventtime.Time) {
	if l.PerKey {
		l.DueAt(w)
		return
	}
	timer := &l.shortcuts[id].visitAt
	if w = max(w, nextAdvance); *timer != unset && *timer <= w {
		return
	}
	*timer = w
	if l.visits.Push(w, id); l.visits.Len() > 2*len(l.shortcuts)+64 {
		l.resetTimers()
	}
	l.DueAt(w)
}

// wakeAt sets the start of a slice whose fixed windows are not all armed.
func (l *Layout) wakeAt(id keys.ID, start eventtime.Time) {
	if l.wakes.Set(id, start) {
		l.DueAt(l.ClosesAt(start))
	}
}

// resetTimers rids the queue of the timers that were moved earlier since.
func (l *Layout) resetTimers() {
	l.visits.Reset()
	for id := range keys.ID(len(l.shortcuts)) {
		if at := l.shortcuts[id].visitAt; at != unset {
			l.visits.Push(at, id)
		}
	}
}

// fired unsets a key's timer, unless the one from the queue is an older setting.
func fired(popped timers.Timer, timer *eventtime.Time) bool {
	if *timer != popped.At {
		return false
	}
	*timer = unset
	return true
}
