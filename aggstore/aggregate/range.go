package aggregate

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Range returns [Max] minus [Min], or 0 if there are no values. An integer result that does not fit
// gives [ErrOverflow] instead of wrapping. It costs O(1) for each value and merge.
func Range[T Number]() Function[T, T] {
	type bounds struct {
		low  T `tidemark:"1"`
		high T `tidemark:"2"`
	}
	lowest, highest := column.Extremes[T]()
	return selecting(wrap(column.Merging(column.Ops[T, bounds, T]{
		Name:       "range",
		Properties: column.Properties(algebraic),
		New:        func() bounds { return bounds{highest, lowest} },
		Add:        func(b bounds, _ eventtime.Time, v T) bounds { return bounds{min(b.low, v), max(b.high, v)} },
		Merge:      func(a, b bounds) bounds { return bounds{min(a.low, b.low), max(a.high, b.high)} },
		Result: func(b bounds) (T, error) {
			switch {
			case b.low > b.high:
				return 0, nil
			case b.high-b.low < 0:
				return highest, ErrOverflow
			}
			return b.high - b.low, nil
		},
	})), noHigher[T], noLower[T])
}

// noHigher and noLower follow the built-in min and max, in which NaN beats
// everything and -0 is below 0.
func noHigher[T Number](newer, older T) bool { return identical(min(newer, older), newer) }
func noLower[T Number](newer, older T) bool  { return identical(max(newer, older), newer) }

func identical[T Number](a, b T) bool {
	if !column.IsFloat[T]() {
		return a == b
	}
	return a == b && (a != 0 || 1/a == 1/b) || isNaN(a) && isNaN(b)
}
