package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// merging keeps one accumulator in each slot, and no events.
type merging[V, A, R any] struct {
	Slab[lazy[A]]
	viewless
	ops Ops[V, A, R]
	// copyable: assigning an accumulator shares no memory, and spares a merge.
	copyable bool
}

func (c *merging[V, A, R]) Add(slot Slot, t eventtime.Time, v V) {
	s := &c.At[slot]
	s.acc = c.ops.Add(s.get(c.ops.New), t, v)
}

func (c *merging[V, A, R]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	c.Warm(slots)
	addEach(c, slots, times, values)
}

func (c *merging[V, A, R]) AddAll(slot Slot, times []eventtime.Time, values []V) {
	addAll(c, slot, times, values)
}

func (c *merging[V, A, R]) Remove(slot Slot, v V) { c.At[slot].acc = c.ops.Remove(c.At[slot].acc, v) }

func (c *merging[V, A, R]) merge(dst, src Slot) {
	switch into, from := &c.At[dst], &c.At[src]; {
	case !from.made:
	case !into.made && c.copyable:
		*into = *from
	default:
		into.acc = c.ops.Merge(into.get(c.ops.New), from.acc)
	}
}

func (c *merging[V, A, R]) Absorb(dst, src Slot) {
	if c.At[dst].made {
		c.merge(dst, src)
	} else {
		c.At[dst] = c.At[src]
	}
	c.At[src] = c.Empty
}

func (c *merging[V, A, R]) Fold(dst Slot, srcs []Slot) {
	c.At[dst] = c.Empty
	for _, src := range srcs {
		c.merge(dst, src)
	}
}

func (c *merging[V, A, R]) Merge(dst, a, b Slot, n int) {
	for i := range Slot(n) {
		if dst != a {
			c.merge(dst+i, a+i)
		}
		c.merge(dst+i, b+i)
	}
}

func (c *merging[V, A, R]) Tidy(partial Slot) {
	if s := &c.At[partial]; s.made && c.ops.Tidy != nil {
		c.ops.Tidy(s.acc)
	}
}

func (c *merging[V, A, R]) Results(views []Slot, into []R) bool { return resultEach(c, views, into) }

func (c *merging[V, A, R]) Result(view Slot) (R, error) {
	return c.ops.Result(c.At[view].get(c.ops.New))
}

func (c *merging[V, A, R]) Encode(e *codec.Encoder, leaf Slot) {
	s := &c.At[leaf]
	if e.Bool(s.made); s.made {
		c.ops.Codec.Encode(e, &s.acc)
	}
}

func (c *merging[V, A, R]) Decode(d *codec.Decoder, leaf Slot) {
	s := &c.At[leaf]
	if s.made = d.Bool(); s.made {
		c.ops.Codec.Decode(d, &s.acc)
	}
}
