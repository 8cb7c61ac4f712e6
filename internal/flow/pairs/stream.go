package pairs

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// The sides, in the order in which events with equal times are joined. Right goes first, so that a
// left event finds the right events of its own time.
const (
	right = iota
	left
)

type event[T any] struct {
	t       eventtime.Time
	arrival uint64   // from 1
	next    position // of its key's next kept event
	id      keys.ID
	// saved says that the last base or delta has the event's current state.
	matched, saved bool
	value          T
}

// position is an index into stream.released. That queue is always short enough for the low 32 bits
// to identify an event.
type position uint32

// chain is a linked list of one key's kept events in one stream. It is empty if first == end.
type chain struct{ first, end position }

// stream has the events of one side, which are of type T. Those of the other are of type U.
type stream[T, U, R any] struct {
	side int
	// ahead is how long after an event its partners may lie. If it is negative, they all lie before
	// the event.
	ahead     time.Duration
	showsLone bool
	pair      func(*R, *T, *U)

	held held[T]
	// released is ordered by time. The events before the position waiting have been joined, and are
	// kept while they may still get partners. So they also expire in this order.
	released fifo.Queue[event[T]]
	waiting  int64
}

func (s *stream[T, U, R]) at(p position) *event[T] { return s.released.At(int64(p)) }

// next returns the time of the next event to be joined, or eventtime.MaxTime.
func (s *stream[T, U, R]) next() eventtime.Time {
	if s.waiting < s.released.Tail {
		return s.released.At(s.waiting).t
	}
	return s.held.next()
}

// atOnce is how many events are released together, so that the cache misses on their keys' state
// overlap.
const atOnce = 32

// take returns the next event to be joined, which must lie before the horizon.
func take[K comparable, T, U, R any](s *state[K], own *stream[T, U, R], other *stream[U, T, R]) *event[T] {
	if own.waiting == own.released.Tail {
		release(s, own, other)
	}
	return own.released.At(own.waiting)
}

func release[K comparable, T, U, R any](s *state[K], own *stream[T, U, R], other *stream[U, T, R]) {
	own.held.release(s.horizon, atOnce, &own.released)
	ids := warm(s, &own.released, own.waiting, own.released.Tail)
	if s.table.Warm(ids); s.AsOf {
		return
	}
	var partners, lasts [atOnce]int32
	for i, id := range ids {
		chains := &s.keys[id].chains
		partners[i], lasts[i] = int32(chains[other.side].first), int32(chains[own.side].end-1)
	}
	other.released.Warm(partners[:len(ids)])
	own.released.Warm(lasts[:len(ids)])
}

// warm prefetches the state of the keys of some events, and returns the keys' numbers.
func warm[K comparable, T any](s *state[K], q *fifo.Queue[event[T]], from, end int64) []keys.ID {
	ids := s.ids[:end-from]
	for i := range ids {
		ids[i] = q.At(from + int64(i)).id
	}
	simd.Prefetch(s.keys, ids)
	return ids
}

// keep appends the event that take returned to its key's chain.
func (s *stream[T, U, R]) keep(k *key, e *event[T]) {
	c, p := &k.chains[s.side], position(s.waiting)
	if c.first != c.end {
		s.at(c.end - 1).next = p
	} else {
		c.first = p
	}
	c.end, e.next = p+1, p+1
	s.waiting++
}

// discard drops the event that take returned, in a stream that keeps no events.
func (s *stream[T, U, R]) discard() {
	s.released.Drop()
	s.waiting++
}

// expiry returns the time after which an event gets no more partners.
func (s *stream[T, U, R]) expiry(t eventtime.Time) eventtime.Time { return later(t, max(s.ahead, 0)) }

func (s *stream[T, U, R]) nextExpiry() eventtime.Time {
	if s.released.Head == s.waiting {
		return eventtime.MaxTime
	}
	return s.expiry(s.released.At(s.released.Head).t)
}

// all returns the held and the released events.
func (s *stream[T, U, R]) all() []*event[T] { return appendQueued(s.held.all(nil), &s.released) }

func (s *stream[T, U, R]) renumber(n keys.Renumbering) {
	for _, e := range s.all() {
		e.id = n.New[e.id]
	}
}

func (s *stream[T, U, R]) shrink() {
	s.held.shrink()
	s.released.Shrink()
}
