package job

import (
	"math"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// extreme is the least or the greatest of some numbers. Nearly every value wins
// or loses by one comparison of floats, and only the rest need an exact one.
type extreme struct {
	near  float64 // the best, as a float
	whole int64   // the best, if it is an integer
	kind  cell.Kind
}

func (e *extreme) cell() cell.Cell {
	switch e.kind {
	case cell.Int:
		return cell.OfInt(e.whole)
	case cell.Uint:
		return cell.OfUint(uint64(e.whole))
	case cell.Float:
		return cell.OfFloat(e.near)
	}
	return cell.Cell{}
}

// direction is 1 for a maximum, and -1 for a minimum.
type direction float64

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
	if e.kind != cell.Null {
		wins := d.better(c, e.cell())
		if wins < 0 || wins == 0 && (e.kind != cell.Float || c.Kind == cell.Float && math.Signbit(c.Float()) == (d > 0)) {
			return
		}
	}
	*e = extreme{near: c.Float(), whole: c.Int(), kind: c.Kind}
}

func (d direction) addEach(at []extreme, slots []column.Slot, events []Cells, index int) {
	for i, slot := range slots {
		e, c := &at[slot], &events[i][index]
		f := c.Float()
		switch lead := float64(d) * (f - e.near); {
		case lead < 0 && e.kind != cell.Null:
		case lead > 0 && c.Kind != cell.Null:
			*e = extreme{near: f, whole: c.Int(), kind: c.Kind}
		default:
			d.offer(e, *c)
		}
	}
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
