package aggregate

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// FillWith is like fn, except that an empty window has the result value. Empty windows are emitted
// only if the job sets slicer.Config.EmptyWindows. Inside [All], each field may have its own fill.
// All filled results share any memory that value points to.
func FillWith[V, R any](value R, fn Function[V, R]) Function[V, R] {
	return wrap(column.Filled(recipeOf(fn), column.FillAlone, nil, func(column.Gap[R]) R { return value }))
}

// FillPrevious is like [FillWith], but an empty window repeats the result of the key's previous
// non-empty window of the same definition. It makes the job emit each window only once, as
// slicer.Config.Final does. R must be plain data, as package snapshot defines it.
func FillPrevious[V, R any](fn Function[V, R]) Function[V, R] {
	return wrap(column.Filled(recipeOf(fn), column.FillFromPrevious, nil, func(gap column.Gap[R]) R { return gap.Previous }))
}

// FillLinear is like [FillPrevious], but interpolates linearly, by window start, between the
// previous and the next non-empty result. An empty window is therefore not emitted until that next
// result is final.
func FillLinear[V any](fn Function[V, float64]) Function[V, float64] {
	return wrap(column.Filled(recipeOf(fn), column.FillBetween, nil, func(gap column.Gap[float64]) float64 {
		return quantile.Between(gap.Previous, gap.Next, gap.Share())
	}))
}
