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
	// huge sums the floats that could overflow, in units of hugeUnit.
	huge float64
}

const hugeFloat, hugeUnit = 0x1p960, 0x1p64

// totalCodec stores huge after a negative count, and only where there is one, so that released checkpoints fit.
func totalCodec() codec.Of[total] {
	usual := codec.For[total]()
	encode := func(e *codec.Encoder, t *total) {
		stored := *t
		if t.huge != 0 {
			stored.count = -t.count
		}
		if usual.Encode(e, &stored); t.huge != 0 {
			e.Float(t.huge)
		}
	}
	decode := func(d *codec.Decoder, t *total) {
		if usual.Decode(d, t); t.count < 0 {
			t.count, t.huge = -t.count, d.Float()
		}
	}
	return codec.Of[total]{Layout: usual.Layout, Encode: encode, Decode: decode}
}

func ofTotal(name string, result func(*total) Value) entry {
	return inPlaceEntry(name, numeric[total]{addEach: addToTotals, merge: (*total).merge, codec: totalCodec(), result: func(t *total) Value {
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
		if c.Kind == cell.Uint || math.Abs(f) >= hugeFloat {
			t.addLarge(*c)
			continue
		}
		t.addFloat(f)
		t.ints, t.count = t.ints.Plus(column.Widen(n)), t.count+int64(min(c.Kind, 1))
		isFloat := c.Kind == cell.Float
		t.hasFloat = t.hasFloat || isFloat
	}
}

func (t *total) addLarge(c cell.Cell) {
	if t.count++; c.Kind == cell.Uint {
		t.ints = t.ints.Plus(widen(c))
	} else {
		t.huge, t.hasFloat = t.huge+c.Float()/hugeUnit, true
	}
}

// widen returns the value of an Int or a Uint cell.
func widen(c cell.Cell) column.Int128 {
	if c.Kind == cell.Uint {
		return column.Widen(c.Uint())
	}
	return column.Widen(c.Int())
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
		t.lost, t.huge, t.hasFloat = t.lost+from.lost, t.huge+from.huge, true
	}
}

// ordinary returns the sum of all but the huge floats.
func (t *total) ordinary() float64 {
	all := *t
	if all.addFloat(t.ints.Float()); math.IsNaN(all.lost) { // as it is beside an infinity
		return all.floats
	}
	return all.floats + all.lost
}

func (t *total) over(divisor float64) Value {
	return floatValue(t.ordinary()/divisor + t.huge/divisor*hugeUnit)
}

func (t *total) mean() Value { return t.over(float64(t.count)) }

func (t *total) sum() Value {
	if t.hasFloat {
		return t.over(1)
	}
	return wideValue(t.ints)
}

// bounds keeps the extremes of the integers and of the floats apart, so that
// only a result pays for comparing the two kinds exactly.
type bounds struct {
	ints   span[int64]   `tidemark:"1"`
	floats span[float64] `tidemark:"2"`
	uints  span[uint64]
}

// boundsCodec stores uints behind a span that no released checkpoint has, and only where there are any.
func boundsCodec() codec.Of[bounds] {
	usual, uints, escape := codec.For[bounds](), codec.For[span[uint64]](), bounds{ints: span[int64]{low: 1}}
	encode := func(e *codec.Encoder, b *bounds) {
		if b.uints.found {
			usual.Encode(e, &escape)
			uints.Encode(e, &b.uints)
		}
		usual.Encode(e, b)
	}
	decode := func(d *codec.Decoder, b *bounds) {
		if usual.Decode(d, b); b.ints == escape.ints {
			uints.Decode(d, &b.uints)
			usual.Decode(d, b)
		}
	}
	return codec.Of[bounds]{Layout: usual.Layout, Encode: encode, Decode: decode}
}

type span[T int64 | uint64 | float64] struct {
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
		merge: (*bounds).merge, result: func(b *bounds) Value { return distance(b.ends()) }, codec: boundsCodec(),
	})
}

// ends returns the least and the greatest number, which are null if there is none.
func (b *bounds) ends() (low, high cell.Cell) {
	offer := func(found bool, least, greatest cell.Cell) {
		if found && (low.Kind == cell.Null || lower(least, low) > 0) {
			low = least
		}
		if found && (high.Kind == cell.Null || higher(greatest, high) > 0) {
			high = greatest
		}
	}
	offer(b.ints.found, cell.OfInt(b.ints.low), cell.OfInt(b.ints.high))
	offer(b.uints.found, cell.OfUint(b.uints.low), cell.OfUint(b.uints.high))
	offer(b.floats.found, cell.OfFloat(b.floats.low), cell.OfFloat(b.floats.high))
	return low, high
}

func (b *bounds) add(c cell.Cell) {
	switch c.Kind {
	case cell.Int:
		b.ints.merge(span[int64]{c.Int(), c.Int(), true})
	case cell.Uint:
		b.uints.merge(span[uint64]{c.Uint(), c.Uint(), true})
	case cell.Float:
		b.floats.merge(span[float64]{c.Float(), c.Float(), true})
	}
}

func (b *bounds) merge(from *bounds) {
	b.ints.merge(from.ints)
	b.floats.merge(from.floats)
	b.uints.merge(from.uints)
}

func distance(low, high cell.Cell) Value {
	if low.Kind == cell.Null {
		return Value{}
	}
	if low, high := canonical(low), canonical(high); low.Kind != cell.Float && high.Kind != cell.Float {
		return wideValue(widen(high).Minus(widen(low)))
	}
	return floatValue(high.Float() - low.Float())
}
