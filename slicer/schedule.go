package slicer

import "github.com/tidemark/tidemark/eventtime"

// A key has at most one timer of each kind. Setting one only ever moves it
// earlier; whoever handles it works out the next. A timer that comes too soon
// does no harm.
type timerKind int

const (
	// wakeTimer is at the start of a slice whose fixed windows are not all armed.
	wakeTimer timerKind = iota
	// visitTimer is at the watermark when a session, count, marker or empty window may be due.
	visitTimer
	// expiryTimer is at the watermark when state may expire.
	expiryTimer
	timerKinds
)

const (
	unset       = eventtime.MinTime
	nextAdvance = eventtime.MinTime + 1
)

var noTimers = [timerKinds]eventtime.Time{unset, unset, unset}

func (e *engine) schedule(kind timerKind, id keyID, at eventtime.Time) {
	timer, queue := &e.keys[id].timers[kind], &e.queues[kind]
	if at = max(at, nextAdvance); *timer != unset && *timer <= at {
		return
	}
	*timer = at
	queue.Push(at, id)
	if queue.Len() > 2*len(e.keys)+64 {
		e.purge(kind)
	}
	if kind == wakeTimer {
		at = e.closesAt(at)
	}
	e.nextDue = min(e.nextDue, at)
}

// purge rids a queue of the timers that were moved earlier since.
func (e *engine) purge(kind timerKind) {
	queue := &e.queues[kind]
	queue.Reset()
	for id := range e.keys {
		if at := e.keys[id].timers[kind]; at != unset {
			queue.Push(at, keyID(id))
		}
	}
}

// popTimer takes the earliest entry of a queue, and says whether it still counts.
func (e *engine) popTimer(kind timerKind) (keyID, eventtime.Time, bool) {
	at, id := e.queues[kind].Pop()
	timer := &e.keys[id].timers[kind]
	if *timer != at {
		return id, at, false
	}
	*timer = unset
	return id, at, true
}

// dueKeys appends the keys whose timers of a kind the watermark has reached.
func (e *engine) dueKeys(ids []keyID, kind timerKind) []keyID {
	for e.queues[kind].Due(e.watermark) {
		if id, _, ok := e.popTimer(kind); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

func (e *engine) earliestTimer() eventtime.Time {
	fixed := min(e.queues[wakeTimer].Next(), e.closings.Next())
	return min(e.closesAt(fixed), e.queues[visitTimer].Next(), e.queues[expiryTimer].Next())
}
