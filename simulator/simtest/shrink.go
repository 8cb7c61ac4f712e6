package simtest

import (
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// shrink removes items for as long as the rest still fails: long runs first,
// and in the end any single one.
func shrink[I any](items []I, fails func([]I) bool) []I {
	for size := max(len(items)/2, 1); size > 0; {
		before := len(items)
		for start := 0; start < len(items); {
			if rest := slices.Concat(items[:start], items[min(start+size, len(items)):]); fails(rest) {
				items = rest
			} else {
				start += size
			}
		}
		if size > 1 || len(items) == before {
			size /= 2
		}
	}
	return items
}

var exactly = cmp.Options{cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })}

func identical[R any](a, b R) bool { return cmp.Equal(a, b, exactly) }

// near compares deeply, and is blind to float rounding, also that of a sum
// which cancels to nearly zero.
func near[R any](a, b R, tolerance float64) bool {
	if tolerance == 0 {
		tolerance = 1e-9
	}
	return cmp.Equal(a, b, exactly, cmpopts.EquateApprox(tolerance, tolerance/1000))
}
