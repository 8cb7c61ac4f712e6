package timers

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Alarms is one timer for each key. Setting a timer can only move it earlier, and the code that handles it sets
// the next. So a timer that rings too soon does no harm.
//
// The zero value has no timer set.
type Alarms struct {
	queue Queue
	at    []uint64 // by key: the ordinal of its time, or 0
}

// Set makes a key's alarm ring by a time, and reports whether that is earlier than it was.
func (a *Alarms) Set(id keys.ID, at eventtime.Time) (moved bool) {
	at, a.at = max(at, eventtime.MinTime+1), keys.Reach(a.at, id)
	if a.at[id] != 0 && a.at[id] <= ordinal(at) {
		return false
	}
	a.at[id] = ordinal(at)
	if a.queue.Push(at, id); a.queue.Len() > 2*len(a.at)+64 {
		a.requeue()
	}
	return true
}

// requeue rebuilds the queue, without the entries of timers that were moved or cancelled.
func (a *Alarms) requeue() {
	a.queue.Reset()
	for id, at := range a.at {
		if at != 0 {
			a.queue.Push(eventtime.Time(at^1<<63), keys.ID(id))
		}
	}
}

// Cancel unsets a key's alarm.
func (a *Alarms) Cancel(id keys.ID) {
	if int(id) < len(a.at) {
		a.at[id] = 0
	}
}

// Next returns a time before which no alarm rings.
func (a *Alarms) Next() eventtime.Time { return a.queue.Next() }

// Ring unsets and returns the earliest alarm, unless that is after limit.
func (a *Alarms) Ring(limit eventtime.Time) (Timer, bool) {
	for a.queue.Due(limit) {
		if timer := a.queue.Pop(); a.at[timer.ID] == ordinal(timer.At) {
			a.at[timer.ID] = 0
			return timer, true
		}
	}
	return Timer{}, false
}

// Renumber applies new key IDs.
func (a *Alarms) Renumber(n keys.Renumbering) {
	a.at = keys.Reorder(a.at, n)
	a.requeue()
}
