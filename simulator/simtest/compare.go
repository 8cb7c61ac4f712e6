package simtest

import (
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var exactly = cmp.Options{cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })}

func identical[R any](a, b R) bool { return cmp.Equal(a, b, exactly) }

// near compares deeply, and ignores float rounding, including that of a sum which cancels to nearly
// zero.
func near[R any](a, b R, tolerance float64) bool {
	if tolerance == 0 {
		tolerance = 1e-9
	}
	return cmp.Equal(a, b, exactly, cmpopts.EquateApprox(tolerance, tolerance/1000))
}
