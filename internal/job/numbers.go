package job

import (
	"math"

	"github.com/tidemark/tidemark/internal/column"
	"github.com/tidemark/tidemark/internal/record"
)

// total adds a column's integers and its floats apart, so that the integers
// stay exact in any order, and a window without a float has an integer sum.
type total struct {
	ints     column.Int128
	floats   float64
	lost     float64 // by rounding floats; without it a column of prices ends in noise
	count    int64
	hasFloat bool
}

func ofTotal(name string, result func(*total) Value) entry {
	return inPlaceEntry(name, (*total).add, (*total).merge, func(t *total) Value {
		if t.count == 0 {
			return Value{}
		}
		return result(t)
	})
}

func (t *total) add(c record.Cell) {
	switch c.Kind {
	case record.Int:
		t.ints, t.count = t.ints.Plus(column.Widen(c.Int())), t.count+1
	case record.Float:
		t.addFloat(c.Float())
		t.count, t.hasFloat = t.count+1, true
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
	ints   span[int64]
	floats span[float64]
}

type span[T int64 | float64] struct {
	low, high T
	found     bool
}

func (s *span[T]) merge(from span[T]) {
	if !s.found {
		*s = from
	} else if from.found {
		s.low, s.high = min(s.low, from.low), max(s.high, from.high)
	}
}

func ofBounds(name string, result func(low, high record.Cell) Value) entry {
	return inPlaceEntry(name, (*bounds).add, (*bounds).merge, func(b *bounds) Value {
		if !b.ints.found && !b.floats.found {
			return Value{}
		}
		return result(b.best(b.ints.low, b.floats.low, lower), b.best(b.ints.high, b.floats.high, higher))
	})
}

func (b *bounds) add(c record.Cell) {
	switch c.Kind {
	case record.Int:
		b.ints.merge(span[int64]{c.Int(), c.Int(), true})
	case record.Float:
		b.floats.merge(span[float64]{c.Float(), c.Float(), true})
	}
}

func (b *bounds) merge(from *bounds) {
	b.ints.merge(from.ints)
	b.floats.merge(from.floats)
}

func (b *bounds) best(n int64, f float64, better func(a, b record.Cell) int) record.Cell {
	if !b.ints.found || b.floats.found && better(record.FloatCell(f), record.IntCell(n)) > 0 {
		return record.FloatCell(f)
	}
	return record.IntCell(n)
}

func distance(low, high record.Cell) Value {
	if low, high := canonical(low), canonical(high); low.Kind == record.Int && high.Kind == record.Int {
		return wideValue(column.Widen(high.Int()).Minus(column.Widen(low.Int())))
	}
	return floatValue(high.Float() - low.Float())
}
