package job

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

func ofCounter(name string, result func(column.Rise) Value) entry {
	amountOf := func(c cell.Cell) (a column.Amount) {
		if c.Kind == cell.Uint {
			return column.AmountOf(c.Uint())
		}
		a.Whole, a.Rest = c.Split()
		return a
	}
	return entryOf(cell.Number, amountOf, wrap(column.Counter(name, func(a column.Amount) column.Amount { return a }, result)))
}

func increase(rise column.Rise) Value {
	if rise.Rest == 0 {
		return intValue(rise.Whole)
	}
	return floatValue(rise.Float())
}

func rate(rise column.Rise) Value {
	if rise.Seconds == 0 {
		return Value{}
	}
	return floatValue(rise.Float() / rise.Seconds)
}

// ofLevel is null for a window in which no value held for any time.
func ofLevel(name string, result func(column.Area) float64) entry {
	return entryOf(cell.Number, cell.Cell.Float, wrap(column.Level(name, func(f float64) float64 { return f }, func(a column.Area) Value {
		if a.Seconds == 0 {
			return Value{}
		}
		return floatValue(result(a))
	})))
}
