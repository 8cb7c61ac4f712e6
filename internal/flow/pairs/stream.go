package pairs

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
)

// The sides, in the order in which their events of one instant are released. So a left event finds the right ones of its own time.
const (
	right = iota
	left
)

type event[T any] struct {
	t       eventtime.Time
	arrival uint64 // from 1
	next    int64  // the position of its key's next kept event
	id      keys.ID
	// saved says that the last base or delta has it as it is.
	matched, saved bool
	value          T
}

// chain is a key's kept events of one stream, by their positions. It is empty if end is not after first.
type chain struct{ first, end int64 }

// stream has the events of one side, which are of type T. Those of the other are of type U.
type stream[T, U, R any] struct {
	side int
	// An event's partners are at most this long after it. If that is negative, they all come before it.
	ahead     time.Duration
	showsLone bool
	pair      func(*R, *T, *U)

	// The held events wait in slots, which a queue puts in order.
	slots []event[T]
	free  []int32
	held  timers.Queue
	// kept has the released events that may still get a partner. They expire in the order in which they came here.
	kept fifo.Queue[event[T]]
}

// hold returns a new event, for the caller to set its value.
func (s *stream[T, U, R]) hold(id keys.ID, t eventtime.Time, arrival uint64) *event[T] {
	slot := int32(len(s.slots))
	if n := len(s.free); n > 0 {
		slot, s.free = s.free[n-1], s.free[:n-1]
	} else {
		s.slots = keys.Append(s.slots, event[T]{})
	}
	s.held.Push(t, slot)
	e := &s.slots[slot]
	e.t, e.arrival, e.id = t, arrival, id
	return e
}

// release removes the earliest held event.
func (s *stream[T, U, R]) release() (e event[T]) {
	slot := s.held.Pop().ID
	e, s.slots[slot] = s.slots[slot], e
	s.free = append(s.free, slot)
	return e
}

// keep appends a released event to its key's chain.
func (s *stream[T, U, R]) keep(k *key, e *event[T]) {
	c, position := &k.chains[s.side], s.kept.Tail
	if c.first < c.end {
		s.kept.At(c.end - 1).next = position
	} else {
		c.first = position
	}
	c.end, e.next = position+1, position+1
	s.kept.Push(*e)
}

// expiry returns the time after which an event gets no more partners.
func (s *stream[T, U, R]) expiry(t eventtime.Time) eventtime.Time { return later(t, max(s.ahead, 0)) }

func (s *stream[T, U, R]) nextExpiry() eventtime.Time {
	if s.kept.Len() == 0 {
		return eventtime.MaxTime
	}
	return s.expiry(s.kept.At(s.kept.Head).t)
}

// each yields the held and the kept events.
func (s *stream[T, U, R]) each(yield func(*event[T]) bool) {
	for i := range s.slots {
		if s.slots[i].arrival != 0 && !yield(&s.slots[i]) {
			return
		}
	}
	for p := s.kept.Head; p < s.kept.Tail; p++ {
		if !yield(s.kept.At(p)) {
			return
		}
	}
}

func (s *stream[T, U, R]) renumber(n keys.Renumbering) {
	for e := range s.each {
		e.id = n.New[e.id]
	}
}

// shrink gives back the slots of a peak.
func (s *stream[T, U, R]) shrink() {
	const spare = 1 << 14
	if len(s.slots) <= 8*s.held.Len()+spare {
		return
	}
	old := *s
	for s.slots, s.free, s.held = nil, nil, (timers.Queue{}); old.held.Len() > 0; {
		e := &old.slots[old.held.Pop().ID]
		*s.hold(e.id, e.t, e.arrival) = *e
	}
}
