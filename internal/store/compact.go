package store

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/internal/base/column"
)

// Compaction gives unused memory back. Name every series and held slot of the
// index to it, then call Finish. Slices move; partials and cursors are dropped.
type Compaction struct {
	index  *Index
	blocks []block
}

type block struct {
	base *column.Slot
	size uint8
}

// Capacity returns the number of slots, and how many of them are in use.
func (a *arena) Capacity() (slots, used int) {
	used = int(a.top)
	for class, free := range a.free {
		used -= len(free) << class
	}
	return len(a.starts), used
}

// Compact starts a compaction.
func (x *Index) Compact() *Compaction { return &Compaction{index: x} }

// Compact starts a compaction.
func (st *Store) Compact() *Compaction {
	c := st.Index.Compact()
	c.KeepSlot(&st.scratch)
	st.parts = nil
	return c
}

// KeepSlot names a held slot, which Finish updates.
func (c *Compaction) KeepSlot(slot *column.Slot) { c.blocks = append(c.blocks, block{slot, 1}) }

// Keep names a series, which must stay at its address until Finish.
func (c *Compaction) Keep(s *Series) {
	if s.only.size > 0 {
		c.blocks = append(c.blocks, block{&s.only.base, s.only.size})
	}
	c.index.forgetAll(s)
	if !s.paged() {
		s.tree = nil
		return
	}
	for p := s.tree.head; p != nil; p = p.next {
		c.index.dropPartials(p)
		for n := &p.total; n != nil; n = n.parent {
			c.index.release(&n.slot, 1)
		}
		c.blocks = append(c.blocks, block{&p.base, p.size})
	}
	s.tree.recent, s.tree.shortcuts = nil, nil
}

// Finish moves the blocks together, and cuts off the rest.
func (c *Compaction) Finish() {
	x := c.index
	slices.SortFunc(c.blocks, func(a, b block) int { return cmp.Compare(*a.base, *b.base) })
	x.top = none + 1
	for _, b := range c.blocks {
		x.move(x.top, *b.base, column.Slot(b.size))
		*b.base = x.top
		x.top += column.Slot(b.size)
	}
	n := min(int(x.top), len(x.starts))
	x.starts = slices.Clone(x.starts[:n])
	x.payload.Truncate(n)
	clear(x.free[:])
	x.sparePages, x.spareForks = nil, nil
}
