// Package store keeps slices in time order, and aggregates ranges of them.
//
// A slice is a slot: its start in one array, its accumulator in a column. A
// series of up to 32 slices is one run of neighbouring slots, with no pointer
// and no allocation. A longer one is a B-tree of such runs, called pages.
package store

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
)

const (
	pageBits = 5
	pageSize = 1 << pageBits
	// slotsPerLine is how many starts fill a cache line.
	slotsPerLine = 8

	// none is no slot. The arena never hands it out, so zero values hold none.
	none column.Slot = 0
)

// arena hands out blocks of 1, 2, 4 and up to pageSize slots, and reuses them.
type arena struct {
	payload column.Array
	starts  []eventtime.Time
	top     column.Slot
	free    [pageBits + 1][]column.Slot
	moves   uint64
}

func (a *arena) alloc(size uint8) column.Slot {
	free := &a.free[bits.TrailingZeros8(size)]
	if n := len(*free); n > 0 {
		base := (*free)[n-1]
		*free = (*free)[:n-1]
		return base
	}
	// A block touches as few cache lines as it can. What that skips serves smaller ones.
	base := max(a.top, none+1)
	for base&column.Slot(min(size, slotsPerLine)-1) != 0 {
		skipped := base & -base
		a.recycle(base, uint8(skipped))
		base += skipped
	}
	a.top = base + column.Slot(size)
	if int(a.top) > len(a.starts) {
		grown := make([]eventtime.Time, int(a.top)+len(a.starts)/2+pageSize)
		copy(grown, a.starts)
		a.starts = grown
		a.payload.Grow(len(grown))
	}
	return base
}

// recycle takes back a block whose slots are empty.
func (a *arena) recycle(base column.Slot, size uint8) {
	free := &a.free[bits.TrailingZeros8(size)]
	*free = append(*free, base)
}

// release empties and takes back the block at *base, if there is one.
func (a *arena) release(base *column.Slot, size uint8) {
	if *base != none {
		a.payload.Clear(*base, *base+column.Slot(size))
		a.recycle(*base, size)
		*base = none
	}
}

// ensure returns the block at *base, which it allocates if there is none.
func (a *arena) ensure(base *column.Slot, size uint8) column.Slot {
	if *base == none {
		*base = a.alloc(size)
	}
	return *base
}

func (a *arena) move(dst, src, n column.Slot) {
	if n > 0 {
		copy(a.starts[dst:dst+n], a.starts[src:src+n])
		a.payload.Move(dst, src, n)
		a.moves++
	}
}

// Moves changes whenever a slice changes its slot, or goes away other than
// from the front of its series. Until then, slots can be remembered.
func (a *arena) Moves() uint64 { return a.moves }

// Warm starts to bring slices into the processor's cache.
func (a *arena) Warm(slots []column.Slot) {
	simd.Prefetch(a.starts, slots)
	a.payload.Warm(slots)
}
