package pairs

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
)

// held sorts one stream's events by time. Most arrive in order, and only pass through a ring. The
// stragglers wait in slots, with their times in a radix heap.
//
// The operator's inorder.heldQueue has the same ring, but copies its small records through a binary
// heap. An event here holds the user's whole struct, so it stays in its slot.
type held[T any] struct {
	ring       fifo.Queue[event[T]]
	slots      []event[T]
	free       []int32
	stragglers timers.Queue
}

// add returns a new event, for the caller to set its value.
func (h *held[T]) add(id keys.ID, t eventtime.Time, arrival uint64) (e *event[T]) {
	switch r := &h.ring; {
	case r.Len() == 0 || t >= r.At(r.Tail-1).t:
		e = r.Grow()
	case r.Len() == 1 || t >= r.At(r.Tail-2).t: // demote the last one, or one far-ahead time would make stragglers of all later events
		e = r.At(r.Tail - 1)
		*h.newStraggler(e.t) = *e
	default:
		e = h.newStraggler(t)
	}
	e.t, e.arrival, e.id, e.saved = t, arrival, id, false
	return e
}

func (h *held[T]) newStraggler(t eventtime.Time) *event[T] {
	slot := int32(len(h.slots))
	if n := len(h.free); n > 0 {
		slot, h.free = h.free[n-1], h.free[:n-1]
	} else {
		h.slots = keys.Append(h.slots, event[T]{})
	}
	h.stragglers.Push(t, slot)
	return &h.slots[slot]
}

// next returns the earliest time, or eventtime.MaxTime.
func (h *held[T]) next() eventtime.Time {
	if h.ring.Len() == 0 {
		return h.stragglers.Next()
	}
	return min(h.ring.At(h.ring.Head).t, h.stragglers.Next())
}

// release moves up to most events from before the horizon to a queue, in order of time and then of
// arrival.
func (h *held[T]) release(horizon eventtime.Time, most int, to *fifo.Queue[event[T]]) {
	r, straggles := &h.ring, h.stragglers.Next()
	for ; most > 0; most-- {
		t := eventtime.MaxTime
		if r.Len() > 0 {
			t = r.At(r.Head).t
		}
		switch {
		case min(t, straggles) >= horizon:
			return
		case t < straggles || t == straggles && r.At(r.Head).arrival < h.slots[h.stragglers.First().ID].arrival:
			*to.Grow() = *r.At(r.Head)
			r.Drop()
		default:
			slot := h.stragglers.Pop().ID
			*to.Grow(), h.slots[slot] = h.slots[slot], event[T]{}
			h.free, straggles = append(h.free, slot), h.stragglers.Next()
		}
	}
}

// shrink frees the slots that were needed only during a peak.
func (h *held[T]) shrink() {
	const spare = 1 << 14
	if h.ring.Shrink(); len(h.slots) <= 8*h.stragglers.Len()+spare {
		return
	}
	slots, stragglers := h.slots, h.stragglers
	for h.slots, h.free, h.stragglers = nil, nil, (timers.Queue{}); stragglers.Len() > 0; {
		timer := stragglers.Pop()
		*h.newStraggler(timer.At) = slots[timer.ID]
	}
}

// all returns each event, in no order.
func (h *held[T]) all(into []*event[T]) []*event[T] {
	for i := range h.slots {
		if h.slots[i].arrival != 0 {
			into = append(into, &h.slots[i])
		}
	}
	return appendQueued(into, &h.ring)
}

func appendQueued[T any](into []*event[T], q *fifo.Queue[event[T]]) []*event[T] {
	for p := q.Head; p < q.Tail; p++ {
		into = append(into, q.At(p))
	}
	return into
}
