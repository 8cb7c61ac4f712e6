package aggregate

import (
	"errors"
	"fmt"
	"slices"
	"sort"
)

// Histogram counts the values in buckets. The bounds must be strictly increasing, and the result
// has one more count than there are bounds. Count i is for the values in (bounds[i-1], bounds[i]].
// The last count is for the values above every bound, and for NaN.
//
// With b bounds, a value costs O(log b) and a merge O(b).
func Histogram[T Number](bounds ...T) Function[T, []int64] {
	return HistogramFunc(compareNaNHighest[T], bounds...)
}

// HistogramFunc is [Histogram] for any type. The compare function orders the values, as in
// [slices.SortFunc].
func HistogramFunc[V any](compare func(a, b V) int, bounds ...V) Function[V, []int64] {
	bounds = slices.Clone(bounds)
	// sized gives counts the right length. A new accumulator is nil, and one from a damaged
	// snapshot may have any length.
	sized := func(counts []int64) []int64 {
		return append(counts, make([]int64, max(len(bounds)+1-len(counts), 0))...)[:len(bounds)+1]
	}
	change := func(by int64) func([]int64, V) []int64 {
		return func(counts []int64, v V) []int64 {
			counts = sized(counts)
			counts[sort.Search(len(bounds), func(i int) bool { return compare(v, bounds[i]) <= 0 })] += by
			return counts
		}
	}
	fn := unless(needs(compare != nil), mergeable(Spec[V, []int64, []int64]{
		Name:       fmt.Sprint("histogram", bounds),
		Properties: Properties{Associative: true, Commutative: true, Invertible: true, SizePreserving: true},
		Add:        change(1),
		Remove:     change(-1),
		Merge: func(into, from []int64) []int64 {
			into = sized(into)
			for i, n := range from[:min(len(from), len(into))] {
				into[i] += n
			}
			return into
		},
		Result: func(counts []int64) []int64 { return sized(slices.Clone(counts)) },
	}))
	if len(bounds) == 0 {
		return unless(errors.New("it needs a bound, and was given none"), fn)
	}
	for i := 1; i < len(bounds) && compare != nil; i++ {
		if compare(bounds[i-1], bounds[i]) >= 0 {
			return unless(errors.New("each bound must be above the one before"), fn)
		}
	}
	return fn
}
