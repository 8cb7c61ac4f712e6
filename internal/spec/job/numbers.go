package job

import (
	"math"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// total adds a column's integers and its floats apart, so that the integers
// stay exact in any order, and a window without a float has an integer sum.
type total struct {
	ints     column.Int128 `tidemark:"1"`
	floats   float64       `tidemark:"2"`
	lost     float64       `tidemark:"3"` // by rounding floats; without it a column of prices ends in noise
	count    int64         `tidemark:"4"`
	hasFloat bool          `tidemark:"5"`
}

func ofTotal(name string, result func(*total) Value) entry {
	return inPlaceEntry(name, numeric[total]{addEach: addToTotals, merge: (*total).merge, codec: codec.For[total](), result: func(t *total) Value {
		if t.count == 0 {
			return Value{}
		}
		return result(t)
	}})
}

// addToTotals adds a zero to the other kind, since a column of prices mixes the two beyond prediction.
func addToTotals(at []total, slots []column.Slot, events []Cells, index int) {
	for i, slot := range slots {
		t, c := &at[slot], &events[i][index]
		n, f := c.Split()
		t.addFloat(f)
		t.ints, t.count = t.ints.Plus(column.Widen(n)), t.count+int64(min(c.Kind, 1))
		isFloat := c.Kind == cell.Float
		t.hasFloat = t.hasFloat || isFloat
	}
}

// addFloat finds the rounding error of the addition by Knuth's two-sum.
func (t *total) addFloat(f float64) {
	sum := t.floats + f
	taken := sum - t.floats
	t.floats, t.lost = sum, t.lost+((t.floats-(sum-taken))+(f-taken))
}

func (t *total) merge(from *total) {
	t.ints, t.count = t.ints.Plus(from.ints), t.count+from.count
	if from.hasFloat {
		t.addFloat(from.floats)
		t.lost, t.hasFloat = t.lost+from.lost, true
	}
}

func (t *total) float() float64 {
	all := *t
	if all.addFloat(t.ints.Float()); math.IsNaN(all.lost) { // as it is beside an infinity
		return all.floats
	}
	return all.floats + all.lost
}

func (t *total) mean() Value { return floatValue(t.float() / float64(t.count)) }

func (t *total) sum() Value {
	if t.hasFloat {
		return floatValue(t.float())
	}
	return wideValue(t.ints)
}

// bounds keeps the extremes of the integers and of the floats apart, so that
// only a result pays for comparing the two kinds exactly.
type bounds struct {
	ints   span[int64]   `tidemark:"1"`
	floats span[float64] `tidemark:"2"`
}

type span[T int64 | float64] struct {
	low   T    `tidemark:"1"`
	high  T    `tidemark:"2"`
	found bool `tidemark:"3"`
}

func (s *span[T]) merge(from span[T]) {
	if !s.found {
		*s = from
	} else if from.found {
		s.low, s.high = min(s.low, from.low), max(s.high, from.high)
	}
}

func ofRange() entry {
	return inPlaceEntry("range", numeric[bounds]{
		addEach: func(at []bounds, slots []column.Slot, events []Cells, index int) {
			for i, slot := range slots {
				at[slot].add(events[i][index])
			}
		},
		merge: (*bounds).merge, result: func(b *bounds) Value { return distance(b.ends()) }, codec: codec.For[bounds](),
	})
}

// ends returns the least and the greatest number, which are null if there is none.
func (b *bounds) ends() (low, high cell.Cell) {
	if !b.ints.found && !b.floats.found {
		return low, high
	}
	return b.best(b.ints.low, b.floats.low, lower), b.best(b.ints.high, b.floats.high, higher)
}

func (b *bounds) add(c cell.Cell) {
	switch c.Kind {
	case cell.Int:
		b.ints.merge(span[int64]{c.Int(), c.Int(), true})
	case cell.Float:
		b.floats.merge(span[float64]{c.Float(), c.Float(), true})
	}
}

func (b *bounds) merge(from *bounds) {
	b.ints.merge(from.ints)
	b.floats.merge(from.floats)
}

func (b *bounds) best(n int64, f float64, better func(a, b cell.Cell) int) cell.Cell {
	if !b.ints.found || b.floats.found && better(cell.OfFloat(f), cell.OfInt(n)) > 0 {
		return cell.OfFloat(f)
	}
	return cell.OfInt(n)
}

func distance(low, high cell.Cell) Value {
	if low.Kind == cell.Null {
		return Value{}
	}
	if low, high := canonical(low), canonical(high); low.Kind == cell.Int && high.Kind == cell.Int {
		return wideValue(column.Widen(high.Int()).Minus(column.Widen(low.Int())))
	}
	return floatValue(high.Float() - low.Float())
}
