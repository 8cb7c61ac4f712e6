package column

import "github.com/tidemark/tidemark/eventtime"

// Combiner is a bare column of an associative function, with the steps of the
// rolling algorithms as single calls. It uses slot [Scratch] itself.
type Combiner[V, R any] interface {
	Column[V, R]
	// Set makes slot the accumulator of v alone.
	Set(slot Slot, v V)
	// Push is Set, and also adds v to total.
	Push(slot, total Slot, v V)
	// Combine sets dst, which may be a but not b, to the merge of a and then b.
	Combine(dst, a, b Slot)
	// Suffixes sets each slot in [lo, hi) to the merge of the slots from it up to hi, and then rest.
	Suffixes(lo, hi, rest Slot)
	// ResultOf returns the result of the merge of a and then b.
	ResultOf(a, b Slot) (R, error)
}

// Scratch is the slot that a Combiner works in.
const Scratch Slot = 0

// Combining returns c as a Combiner.
func Combining[V, R any](c Column[V, R]) Combiner[V, R] {
	if native, ok := c.(Combiner[V, R]); ok {
		return native
	}
	return &folding[V, R]{Column: c}
}

// Untimed is the time given to values whose order is that of the calls.
const Untimed eventtime.Time = 0

// folding makes a Combiner of any column.
type folding[V, R any] struct {
	Column[V, R]
	pair [2]Slot // here rather than on the stack, from where it would escape
}

func (c *folding[V, R]) Set(slot Slot, v V) {
	c.Clear(slot, slot+1)
	c.Add(slot, Untimed, v)
}

func (c *folding[V, R]) Push(slot, total Slot, v V) {
	c.Set(slot, v)
	c.Add(total, Untimed, v)
}

func (c *folding[V, R]) foldPair(dst, a, b Slot) {
	c.pair = [2]Slot{a, b}
	c.Fold(dst, c.pair[:])
}

func (c *folding[V, R]) Combine(dst, a, b Slot) {
	if dst != a {
		c.foldPair(dst, a, b)
		return
	}
	c.foldPair(Scratch, a, b)
	c.Move(dst, Scratch, 1)
}

func (c *folding[V, R]) Suffixes(lo, hi, rest Slot) { suffixes(c, lo, hi, rest) }

func suffixes(c interface{ Combine(dst, a, b Slot) }, lo, hi, rest Slot) {
	for slot := hi - 1; slot >= lo; slot, rest = slot-1, slot {
		c.Combine(slot, slot, rest)
	}
}

func (c *folding[V, R]) ResultOf(a, b Slot) (R, error) {
	c.foldPair(Scratch, a, b)
	return c.Result(Scratch)
}
