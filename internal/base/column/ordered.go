package column

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// ordered serves functions that must see values in event-time order. A leaf
// keeps its events, and sorts them when it is next read.
type ordered[V, A, R any] struct {
	Slab[orderedSlot[V, A]]
	viewless
	ops    Ops[V, A, R]
	values codec.Of[V]
	replay bool // Fold adds the events one by one instead of merging
}

type orderedSlot[V, A any] struct {
	lazy[A]
	events   []event[V]
	added    int // how many of the events are in the accumulator
	unsorted bool
}

type event[V any] struct {
	t eventtime.Time
	v V
}

func (c *ordered[V, A, R]) Add(slot Slot, t eventtime.Time, v V) {
	s := &c.At[slot]
	if n := len(s.events); n > 0 && t < s.events[n-1].t {
		s.unsorted = true
	}
	s.events = append(s.events, event[V]{t, v})
}

func (c *ordered[V, A, R]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	addEach(c, slots, times, values)
}

func (c *ordered[V, A, R]) AddAll(slot Slot, times []eventtime.Time, values []V) {
	addAll(c, slot, times, values)
}

func (c *ordered[V, A, R]) Absorb(dst, src Slot) {
	if len(c.At[dst].events) == 0 {
		c.At[dst] = c.At[src]
	} else {
		for _, e := range c.At[src].events {
			c.Add(dst, e.t, e.v)
		}
	}
	c.At[src] = c.Empty
}

func (c *ordered[V, A, R]) addTo(acc *lazy[A], events []event[V]) {
	for _, e := range events {
		acc.acc = c.ops.Add(acc.get(c.ops.New), e.t, e.v)
	}
}

// settled returns a slot with its events in order and, unless they are replayed, in its accumulator.
func (c *ordered[V, A, R]) settled(slot Slot) *orderedSlot[V, A] {
	s := &c.At[slot]
	if s.unsorted {
		slices.SortStableFunc(s.events, func(a, b event[V]) int { return cmp.Compare(a.t, b.t) })
		*s = orderedSlot[V, A]{events: s.events}
	}
	if !c.replay {
		c.addTo(&s.lazy, s.events[s.added:])
		s.added = len(s.events)
	}
	return s
}

func (c *ordered[V, A, R]) merge(dst, src Slot) {
	if into, from := &c.At[dst], c.settled(src); c.replay {
		c.addTo(&into.lazy, from.events)
	} else if from.made {
		into.acc = c.ops.Merge(into.get(c.ops.New), from.acc)
	}
}

func (c *ordered[V, A, R]) Fold(dst Slot, srcs []Slot) {
	c.At[dst] = c.Empty
	for _, src := range srcs {
		c.merge(dst, src)
	}
}

func (c *ordered[V, A, R]) Merge(dst, a, b Slot, n int) {
	for i := range Slot(n) {
		if dst != a {
			c.merge(dst+i, a+i)
		}
		c.merge(dst+i, b+i)
	}
}

func (c *ordered[V, A, R]) Results(views []Slot, into []R) bool { return resultEach(c, views, into) }

func (c *ordered[V, A, R]) Result(view Slot) (R, error) {
	return c.ops.Result(c.settled(view).get(c.ops.New))
}

func (c *ordered[V, A, R]) Encode(e *codec.Encoder, leaf Slot) {
	events := c.At[leaf].events
	e.Len(len(events))
	for i := range events {
		e.Time(events[i].t)
		c.values.Encode(e, &events[i].v)
	}
}

func (c *ordered[V, A, R]) Decode(d *codec.Decoder, leaf Slot) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		e := event[V]{t: d.Time()}
		c.values.Decode(d, &e.v)
		c.Add(leaf, e.t, e.v)
	}
}
