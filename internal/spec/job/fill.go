package job

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// filled gives the null aggregates of an empty window a value: previous, linear or a number.
func filled(r recipe, size int, how string) (recipe, error) {
	var from column.Fill
	var fill func(previous, next Value, share float64) Value
	switch constant, isNumber := parseNumber(how); {
	case how == "previous":
		from, fill = column.FillFromPrevious, func(previous, _ Value, _ float64) Value { return previous }
	case how == "linear":
		from, fill = column.FillBetween, between
	case isNumber:
		from, fill = column.FillAlone, func(_, _ Value, _ float64) Value { return cellValue(constant) }
	default:
		return r, fmt.Errorf("fill %q: want previous, linear or a number", how)
	}
	r = column.Filled(r, from, patcher(size), func(gap column.Gap[Values]) Values {
		values := slices.Clone(gap.Own)
		for i := range min(len(values), len(gap.Previous), len(gap.Next)) {
			if values[i].IsNull() {
				starts := gap.Starts
				starts.PreviousStart, starts.NextStart = startOf(gap.Previous, size, i, gap.PreviousStart), startOf(gap.Next, size, i, gap.NextStart)
				values[i] = fill(gap.Previous[i], gap.Next[i], starts.Share())
			}
		}
		return values
	})
	r.Name += " with " + how
	return r, nil
}

// patcher lets a fill look past the windows in which an aggregate is null. After the size values of such
// a window come as many more: the start of the window that each is from, or null for its own.
func patcher(size int) column.Patch[Values] {
	return func(near, further Values, start eventtime.Time) (Values, bool) {
		if len(near) < size || !slices.ContainsFunc(near[:size], Value.IsNull) {
			return near, false
		}
		patched := make(Values, 2*size)
		copy(patched, near)
		for i := range min(size, len(further)) {
			if near[i].IsNull() {
				patched[i], patched[size+i] = further[i], intValue(int64(startOf(further, size, i, start)))
			}
		}
		return patched, slices.ContainsFunc(patched[:size], Value.IsNull)
	}
}

func startOf(values Values, size, i int, own eventtime.Time) eventtime.Time {
	if size+i < len(values) && !values[size+i].IsNull() {
		return eventtime.Time(values[size+i].Cell.Int())
	}
	return own
}

// between is null unless both ends are numbers.
func between(previous, next Value, share float64) Value {
	a, aIsNumber := previous.Number()
	b, bIsNumber := next.Number()
	if !aIsNumber || !bIsNumber {
		return Value{}
	}
	return floatValue(quantile.Between(a, b, share))
}
