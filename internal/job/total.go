package job

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/column"
	"github.com/tidemark/tidemark/internal/record"
)

// total adds a column's integers and its floats apart, so that the integers
// stay exact in any order, and a window without a float has an integer sum.
type total struct {
	ints     column.Int128
	floats   float64
	count    int64
	hasFloat bool
}

// totalOf reads its cell itself: sums are common enough to save the call that [over] costs.
func totalOf(name string, index int, result func(total) Value) function {
	return aggregate.Define(aggregate.Spec[Cells, total, Value]{
		Name:       name,
		Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
		Add: func(t total, cells Cells) total {
			switch c := &cells[index]; c.Kind {
			case record.Int:
				t.ints, t.count = t.ints.Plus(column.Widen(c.Int())), t.count+1
			case record.Float:
				t.floats, t.count, t.hasFloat = t.floats+c.Float(), t.count+1, true
			}
			return t
		},
		Merge: func(a, b total) total {
			return total{a.ints.Plus(b.ints), a.floats + b.floats, a.count + b.count, a.hasFloat || b.hasFloat}
		},
		Result: func(t total) Value {
			if t.count == 0 {
				return Value{}
			}
			return result(t)
		},
	})
}

func (t total) float() float64 { return t.ints.Float() + t.floats }
func (t total) mean() Value    { return floatValue(t.float() / float64(t.count)) }

func (t total) sum() Value {
	if t.hasFloat {
		return floatValue(t.float())
	}
	return wideValue(t.ints)
}
