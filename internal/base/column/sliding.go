package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// sliding serves functions whose accumulator grows with the input but can give
// a value back, such as a median. Leaves keep values, and only views have an
// accumulator, which pays for each value once as it enters and once as it leaves.
type sliding[V, A, R any] struct {
	Slab[slidingSlot[V, A]]
	ops    Ops[V, A, R]
	values codec.Of[V]
}

type slidingSlot[V, A any] struct {
	lazy[A]
	values []V
	sorted int // how many values there were when they were last sorted
}

func (c *sliding[V, A, R]) Add(slot Slot, t eventtime.Time, v V) {
	if s := &c.At[slot]; s.made {
		s.acc = c.ops.Add(s.acc, t, v)
	} else {
		s.values = append(s.values, v)
	}
}

func (c *sliding[V, A, R]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	addEach(c, slots, times, values)
}

func (c *sliding[V, A, R]) AddAll(leaf Slot, _ []eventtime.Time, values []V) {
	c.At[leaf].values = append(c.At[leaf].values, values...)
}

func (c *sliding[V, A, R]) Absorb(dst, src Slot) {
	into, from := c.At[dst].values, c.At[src].values
	if len(into) < len(from) {
		into, from = from, into
	}
	into = append(into, from...)
	c.At[dst].values, c.At[src] = into, c.Empty
}

func (*sliding[V, A, R]) Fold(Slot, []Slot) {}

func (*sliding[V, A, R]) Merge(_, _, _ Slot, _ int) {}

// valuesOf sorts a leaf's values first, unless few have come since it last did.
func (c *sliding[V, A, R]) valuesOf(leaf Slot) []V {
	s := &c.At[leaf]
	if c.ops.Sort != nil && len(s.values) > s.sorted+s.sorted/4+16 {
		c.ops.Sort(s.values)
		s.sorted = len(s.values)
	}
	return s.values
}

func (c *sliding[V, A, R]) Enter(view, leaf Slot) int {
	acc := c.At[view].get(c.ops.New)
	for _, v := range c.valuesOf(leaf) {
		acc = c.ops.Add(acc, 0, v)
	}
	c.At[view].acc = acc
	return len(c.At[leaf].values)
}

func (c *sliding[V, A, R]) Leave(view, leaf Slot) int {
	acc := c.At[view].acc
	for _, v := range c.valuesOf(leaf) {
		acc = c.ops.Remove(acc, v)
	}
	c.At[view].acc = acc
	return len(c.At[leaf].values)
}

func (c *sliding[V, A, R]) Results(views []Slot, into []R) bool { return resultEach(c, views, into) }

func (c *sliding[V, A, R]) Result(view Slot) (R, error) {
	return c.ops.Result(c.At[view].get(c.ops.New))
}

func (c *sliding[V, A, R]) Encode(e *codec.Encoder, leaf Slot) {
	values := c.At[leaf].values
	e.Len(len(values))
	for i := range values {
		c.values.Encode(e, &values[i])
	}
}

func (c *sliding[V, A, R]) Decode(d *codec.Decoder, leaf Slot) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		var v V
		c.values.Decode(d, &v)
		c.Add(leaf, 0, v)
	}
}
