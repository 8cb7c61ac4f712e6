package job

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// sighting says what integers there were. It is stored as the count that released checkpoints have in its place.
type sighting struct {
	some     int64 `tidemark:"1"`
	unsigned int64 `tidemark:"2"`
}

// sightings gives null for no integer, and otherwise whether one was too large to be signed.
func sightings(index int) function {
	stored := codec.For[sighting]()
	stored.Layout = column.Count[Cells]().Layout
	return inPlaceEntry("sighting", numeric[sighting]{
		addEach: func(at []sighting, slots []column.Slot, events []Cells, index int) {
			for i, slot := range slots {
				switch events[i][index].Kind {
				case cell.Uint:
					at[slot] = sighting{1, 1}
				case cell.Int:
					at[slot].some = 1
				}
			}
		},
		merge: func(into, from *sighting) { *into = sighting{into.some | from.some, into.unsigned | from.unsigned} },
		result: func(seen *sighting) Value {
			if seen.some == 0 {
				return Value{}
			}
			return intValue(seen.unsigned)
		},
		codec: stored,
	}).build(index)
}

// overBits applies fn to 64 bits of each integer. The result is unsigned if one of them must be.
func overBits(fn aggregate.Function[int64, int64]) entry {
	type bits struct {
		unsigned Value
		result   int64
	}
	return entry{reads: cell.Integer, build: func(index int) function {
		both := aggregate.All(
			aggregate.Into(sightings(index), func(b *bits, unsigned Value) { b.unsigned = unsigned }),
			aggregate.Into(over(index, cell.Cell.Int, fn), func(b *bits, result int64) { b.result = result }),
		)
		return aggregate.Map(both, func(b bits) Value {
			switch {
			case b.unsigned.IsNull():
				return Value{}
			case b.unsigned.Cell.Int() != 0:
				return cellValue(cell.OfUint(uint64(b.result)))
			}
			return intValue(b.result)
		})
	}}
}
