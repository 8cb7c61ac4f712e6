package job

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

type moments = column.Moments[float64]

// ofSpread is a variance, of a sample if correction is 1, or its root.
func ofSpread(correction int64, root bool) entry {
	spread := wrap(column.Merging(column.Ops[cell.Cell, moments, Value]{
		Name: "spread", Properties: column.Properties{Associative: true, Commutative: true, SizePreserving: true},
		Add: func(m moments, _ eventtime.Time, c cell.Cell) moments {
			return m.Merge(column.MomentsOf(c.Float(), roundedOff(c)))
		},
		Merge: moments.Merge,
		Result: func(m moments) (Value, error) {
			if root {
				return floatValue(m.StdDev(correction)), nil
			}
			return floatValue(m.Variance(correction)), nil
		},
	}))
	return entryOf(cell.Number, func(c cell.Cell) cell.Cell { return c }, zeroBelow(correction+1, spread))
}

// roundedOff returns what an integer loses as a float.
func roundedOff(c cell.Cell) float64 {
	if c.Kind == cell.Float {
		return 0
	}
	const lowBits = 1<<32 - 1
	high := cell.OfInt(c.Int() &^ lowBits)
	if c.Kind == cell.Uint {
		high = cell.OfUint(c.Uint() &^ lowBits)
	}
	return high.Float() - c.Float() + float64(c.Int()&lowBits)
}
