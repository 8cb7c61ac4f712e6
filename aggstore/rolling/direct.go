package rolling

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// direct is a fast path for an int64 minimum or maximum, which accesses the column's memory
// directly. Such a merge is one instruction, so the call to the column and Go's wrapper around a
// generic method would be half the total cost. The windows in this file handle the common case, and
// leave the rest to the window that they embed.
type direct struct {
	column   column.Column[int64, int64]
	slots    *column.Slab[int64]
	greatest bool
}

// reach points d at c, and reports whether c is such a column.
func (d *direct) reach(c column.Array) bool {
	d.column, _ = c.(column.Column[int64, int64])
	d.slots, d.greatest = column.Extreme[int64](c)
	return d.slots != nil
}

func (d *direct) pick(a, b int64) int64 {
	if d.greatest {
		return max(a, b)
	}
	return min(a, b)
}

func (d *direct) push(w *stacks[int64, int64], v int64) {
	at := d.slots.At
	at[w.slot(w.tail)], at[back] = v, d.pick(at[back], v)
	w.tail++
}

func (d *direct) result(w *stacks[int64, int64]) int64 {
	at := d.slots.At
	return d.pick(at[w.first(w.head, w.split)], at[back])
}

type directStacks struct {
	twoStacks[int64, int64]
	direct
}

func (w *directStacks) Insert(t eventtime.Time, v int64) error {
	if w.tail-w.head >= w.room {
		return w.twoStacks.Insert(t, v)
	}
	w.push(&w.stacks, v)
	return nil
}

func (w *directStacks) Evict() bool {
	if w.tail-w.head <= w.low || w.head == w.split {
		return w.twoStacks.Evict()
	}
	w.head++
	return true
}

func (w *directStacks) Query() (int64, error) { return w.result(&w.stacks), nil }

type directDABA struct {
	daba[int64, int64]
	direct
}

func (w *directDABA) Insert(t eventtime.Time, v int64) error {
	if w.tail-w.head >= w.room || w.done == w.split {
		return w.daba.Insert(t, v)
	}
	w.push(&w.stacks, v)
	if !w.shift() {
		w.flipOne()
	}
	return nil
}

func (w *directDABA) Evict() bool {
	if w.tail-w.head <= w.low || w.done == w.split {
		return w.daba.Evict()
	}
	if w.head++; !w.shift() {
		w.flipOne()
	}
	return true
}

func (w *directDABA) flipOne() {
	at := w.slots.At
	front, rear := &at[w.slot(w.left)], &at[w.slot(w.done-1)]
	*front, *rear = w.pick(*front, at[carry]), w.pick(*rear, at[w.slot(w.done)])
	w.left, w.done = w.left+1, w.done-1
}

func (w *directDABA) Query() (int64, error) { return w.result(&w.stacks), nil }
