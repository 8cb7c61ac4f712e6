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

// visitAt sets the watermark at which a session or an empty window
// may be due, or state may expire.
func (l *Layout) visitAt(id keys.ID, w eventtime.Time) {
	if l.schedule(&l.visits, &l.shortcuts[id].visitAt, id, w) {
		l.DueAt(w)
	}
}

// wakeAt sets the start of a slice whose fixed windows are not all armed.
func (l *Layout) wakeAt(id keys.ID, start eventtime.Time) {
	if l.schedule(&l.wakes, &l.key(id).wakeAt, id, start) {
		l.DueAt(l.ClosesAt(start))
	}
}

func (l *Layout) schedule(queue *timers.Queue, timer *eventtime.Time, id keys.ID, at eventtime.Time) (moved bool) {
	if at = max(at, nextAdvance); *timer != unset && *timer <= at {
		return false
	}
	*timer = at
	if queue.Push(at, id); queue.Len() > 2*len(l.shortcuts)+64 {
		l.resetTimers()
	}
	return true
}

// resetTimers rids the queues of the timers that were moved earlier since.
func (l *Layout) resetTimers() {
	l.visits.Reset()
	l.wakes.Reset()
	for id := range keys.ID(len(l.shortcuts)) {
		if at := l.shortcuts[id].visitAt; at != unset {
			l.visits.Push(at, id)
		}
		if len(l.Fixed) > 0 && l.isLive(id) && l.key(id).wakeAt != unset {
			l.wakes.Push(l.key(id).wakeAt, id)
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
