package slicer

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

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

// handleDue calls handle for each key whose timer of a kind is at limit or
// earlier, and for those that handle sets so.
func (e *engine) handleDue(kind timerKind, limit eventtime.Time, handle func(*engine, timers.Timer)) {
	queue, a := &e.queues[kind], &e.agenda
	for queue.Due(limit) {
		popped, ids := a.popped[:0], e.warming.ids[:0]
		for len(popped) < len(a.popped) && queue.Due(limit) {
			popped = append(popped, queue.Pop())
		}
		current := popped[:0]
		for _, timer := range popped {
			if set := &e.keys[timer.ID].timers[kind]; *set == timer.At {
				*set = unset
				current, ids = append(current, timer), append(ids, timer.ID)
			}
		}
		for i, timer := range current {
			e.warm(ids, i)
			handle(e, timer)
		}
	}
}

func (e *engine) earliestTimer() eventtime.Time {
	fixed := min(e.queues[wakeTimer].Next(), e.closings.Next())
	return min(e.closesAt(fixed), e.queues[visitTimer].Next(), e.queues[expiryTimer].Next())
}
