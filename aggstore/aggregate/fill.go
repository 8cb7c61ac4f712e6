package aggregate

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// FillWith returns fn, with value as the result of an empty window. The job must ask for
// those: see slicer.Config.EmptyWindows. Inside [All], each field may have a fill of its own.
// The filled results share any memory that value points to.
func FillWith[V, R any](value R, fn Function[V, R]) Function[V, R] {
	return wrap(column.Filled(fn.recipe(), column.FillAlone, nil, func(column.Gap[R]) R { return value }))
}

// FillPrevious is [FillWith] the result of the key's last non-empty window of that
// definition. It makes the job's results final, as slicer.Config.Final does. R must be
// plain data, or have MarshalBinary and UnmarshalBinary.
func FillPrevious[V, R any](fn Function[V, R]) Function[V, R] {
	return wrap(column.Filled(fn.recipe(), column.FillFromPrevious, nil, func(gap column.Gap[R]) R { return gap.Previous }))
}

// FillLinear is like [FillPrevious], and takes the line, by the windows' starts, from that
// result to the next non-empty one. Empty windows wait until that is final.
func FillLinear[V any](fn Function[V, float64]) Function[V, float64] {
	return wrap(column.Filled(fn.recipe(), column.FillBetween, nil, func(gap column.Gap[float64]) float64 {
		return quantile.Between(gap.Previous, gap.Next, gap.Share())
	}))
}
