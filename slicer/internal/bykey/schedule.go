package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
)

// A key has two timers: see visitAt and wakeAt. Setting a timer can only move it earlier, and the code that
// handles it sets the next. So a timer that fires too soon does no harm.

const (
	unset       = eventtime.MinTime
	nextAdvance = eventtime.MinTime + 1
)

// visitAt makes an advance to w or beyond visit a key, because a session may be due or state may expire. The timer
// is stored in the key's shortcut, which a visit reads anyway.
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

// wakeAt makes the sweep wake a key when it reaches start, the start of a slice for which some definition is not
// armed.
func (l *Layout) wakeAt(id keys.ID, start eventtime.Time) {
	if l.wakes.Set(id, start) {
		l.DueAt(l.ClosesAt(start))
	}
}

// resetTimers rebuilds the queue, without the outdated entries of timers that were moved earlier.
func (l *Layout) resetTimers() {
	l.visits.Reset()
	for id := range keys.ID(len(l.shortcuts)) {
		if at := l.shortcuts[id].visitAt; at != unset {
			l.visits.Push(at, id)
		}
	}
}

// fired reports whether popped is the current setting of timer, and if so unsets it.
func fired(popped timers.Timer, timer *eventtime.Time) bool {
	if *timer != popped.At {
		return false
	}
	*timer = unset
	return true
}
