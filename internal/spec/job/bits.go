package job

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// signedness says what integers there were. Low is 0 for none, and High is 0 unless one was too
// large to be signed. Released checkpoints have a count in its place.
var signedness = aggregate.Define(aggregate.Spec[cell.Cell, column.Int128, column.Int128]{
	Name: "signedness", Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
	Add: func(seen column.Int128, c cell.Cell) column.Int128 {
		if seen.Low = 1; c.Kind == cell.Uint {
			seen.High = 1
		}
		return seen
	},
	Merge: func(a, b column.Int128) column.Int128 {
		return column.Int128{Low: a.Low | b.Low, High: a.High | b.High}
	},
	Result: func(seen column.Int128) column.Int128 { return seen },
})

// overBits applies fn to 64 bits of each integer. The result is unsigned if one of them must be.
func overBits(fn aggregate.Function[int64, int64]) entry {
	type bits struct {
		seen   column.Int128
		result int64
	}
	both := aggregate.All(
		aggregate.Into(signedness, func(b *bits, seen column.Int128) { b.seen = seen }),
		aggregate.Into(aggregate.Over(cell.Cell.Int, fn), func(b *bits, result int64) { b.result = result }),
	)
	return entryOf(cell.Integer, func(c cell.Cell) cell.Cell { return c }, aggregate.Map(both, func(b bits) Value {
		switch {
		case b.seen.Low == 0:
			return Value{}
		case b.seen.High != 0:
			return cellValue(cell.OfUint(uint64(b.result)))
		}
		return intValue(b.result)
	}))
}
