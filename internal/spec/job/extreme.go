package job

import (
	"math"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// extreme is the least or the greatest of some numbers. Nearly every value wins
// or loses by one comparison of ranks, and only the rest need an exact one.
type extreme struct {
	// rank is that of the best, and has its kind in the lowest bits. It is 0 if there is none.
	rank uint64
	bits uint64
}

const kindBits = 7

func (e *extreme) cell() cell.Cell { return cell.OfBits(cell.Kind(e.rank&kindBits), e.bits) }

// direction is 1 for a maximum, and -1 for a minimum.
type direction float64

// rank returns an integer that is never less for a better number. Equal numbers, and some that are close, differ only in kindBits.
func (d direction) rank(c cell.Cell) uint64 {
	bits := math.Float64bits(float64(d)*c.Float() + 0) // the addition turns -0 into 0
	return (bits^(uint64(int64(bits)>>63)|1<<63))&^kindBits | uint64(c.Kind)
}

func (d direction) better(a, b cell.Cell) int {
	if d > 0 {
		return higher(a, b)
	}
	return lower(a, b)
}

// offer prefers an integer to an equal float, and tells 0 from -0 as min and max do.
func (d direction) offer(e *extreme, c cell.Cell) {
	if c.Kind == cell.Null {
		return
	}
	if best := e.cell(); best.Kind != cell.Null {
		wins := d.better(c, best)
		if wins < 0 || wins == 0 && (best.Kind != cell.Float || c.Kind == cell.Float && math.Signbit(c.Float()) == (d > 0)) {
			return
		}
	}
	if *e = (extreme{d.rank(c), c.Uint()}); isNaN(c) { // which beats all
		e.rank |= math.MaxUint64 &^ kindBits
	}
}

func (d direction) addEach(at []extreme, slots []column.Slot, events []Cells, index int) {
	for i := 0; i < len(slots); i++ {
		if i += d.addClear(at, slots[i:], events[i:], index); i < len(slots) {
			d.offer(&at[slots[i]], events[i][index])
		}
	}
}

// addClear adds the leading values whose ranks decide, and returns their number. It has no
// branch on whether one wins, since with few events for each key that cannot be predicted.
func (d direction) addClear(at []extreme, slots []column.Slot, events []Cells, index int) int {
	events = events[:len(slots)]
	for i, slot := range slots {
		e, c := &at[slot], events[i][index]
		if c.Kind == cell.Null {
			continue
		}
		best, rank, bits := *e, d.rank(c), c.Uint()
		if rank^best.rank <= kindBits && (rank != best.rank || bits != best.bits) || math.IsNaN(c.Float()) {
			return i
		}
		if rank < best.rank {
			bits = best.bits
		}
		e.rank, e.bits = max(rank, best.rank), bits
	}
	return len(slots)
}

// ofExtreme stores its accumulator as bounds, of which it needs one.
func ofExtreme(name string, d direction) entry {
	stored := boundsCodec()
	return inPlaceEntry(name, numeric[extreme]{
		addEach: d.addEach,
		merge:   func(into, from *extreme) { d.offer(into, from.cell()) },
		result:  func(e *extreme) Value { return cellValue(e.cell()) },
		codec: codec.Of[extreme]{
			Layout: stored.Layout,
			Encode: func(enc *codec.Encoder, e *extreme) {
				var b bounds
				b.add(e.cell())
				stored.Encode(enc, &b)
			},
			Decode: func(dec *codec.Decoder, e *extreme) {
				var b bounds
				stored.Decode(dec, &b)
				low, high := b.ends()
				if d.offer(e, low); d > 0 {
					d.offer(e, high)
				}
			},
		},
	})
}
