package simtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator/internal/shrink"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// FunctionConfig holds the settings of [CheckFunction]. The zero value works.
type FunctionConfig struct {
	// Runs is the number of random lists of values to try for each property. The default is 200.
	Runs int
	// Seed seeds the random values.
	Seed uint64
	// Tolerance is the relative difference allowed between floats. The default is 1e-9. It does not
	// apply to Remove and Unmarshal, which must be exact.
	Tolerance float64
}

// longestList is the maximum length of a list of values. The first list has three, so that even a
// single run exercises each law.
const longestList = 16

// CheckFunction checks that spec has each property that it declares, using random values from draw.
// It also checks that New, Merge and Result do not share memory between accumulators or results,
// and that Unmarshal undoes Marshal.
//
// On a failure it calls t.Fatalf with the broken property and a minimal list of values that breaks
// it. It also fails if every list gives the same result, because every property would then hold
// trivially.
func CheckFunction[V, A, R any](t T, spec aggregate.Spec[V, A, R], draw func(*rand.Rand) V, cfg FunctionConfig) {
	t.Helper()
	if draw == nil || cfg.Runs < 0 || !(cfg.Tolerance >= 0 && cfg.Tolerance < 1) {
		t.Fatalf("CheckFunction needs a function that draws values, no negative setting, and a Tolerance below 1")
	}
	if _, err := slicer.New[int](aggregate.Define(spec), slicer.Config{Windows: []windowtypes.Definition{windowtypes.Count(1, 1)}}); err != nil {
		t.Fatalf("%v", err)
	}
	c := laws[V, A, R]{spec, cfg.Tolerance}
	random := rand.New(rand.NewPCG(cfg.Seed, 0))
	list := func(n int) []V {
		values := make([]V, n)
		for i := range values {
			values[i] = draw(random)
		}
		return values
	}
	for _, law := range []struct {
		name    string
		applies bool
		fault   func([]V) string
	}{
		{"repeatable", true, c.repeatable},
		{"commutative", spec.Properties.Commutative, c.commutative},
		{"associative", spec.Properties.Associative, c.associative},
		{"invertible", spec.Properties.Invertible, c.invertible},
		{"restorable", spec.Marshal != nil, c.restorable},
	} {
		for run := 0; law.applies && run < cmp.Or(cfg.Runs, 200); run++ {
			if values := list(1 + (run+2)%longestList); law.fault(values) != "" {
				values = shrink.While(values, func(values []V) bool { return law.fault(values) != "" })
				t.Fatalf("%s is not %s (seed %d): %s", spec.Name, law.name, cfg.Seed, law.fault(values))
				return
			}
		}
	}
	if why := c.vacuous(list); why != "" {
		t.Fatalf("CheckFunction has compared nothing for %s: %s", spec.Name, why)
	}
	if spec.Properties.SizePreserving {
		const few, many = 100, 10_000
		if small, large := size(c.fold(list(few))), size(c.fold(list(many))); large > 4*small+64 {
			t.Fatalf("%s is not size-preserving: its accumulator holds %d items after %d values, and %d after %d", spec.Name, small, few, large, many)
		}
	}
}

// vacuous explains why the values from list could never break a law. It returns "" if they could.
func (c laws[V, A, R]) vacuous(list func(n int) []V) (why string) {
	const tries = 200
	first, valuesDiffer, resultsDiffer := list(1), false, false
	for i := 0; i < tries && (!valuesDiffer || !resultsDiffer); i++ {
		values := list(1 + i%longestList)
		valuesDiffer, resultsDiffer = valuesDiffer || !identical(values[0], first[0]), resultsDiffer || !near(c.of(values), c.of(first), c.tolerance)
	}
	switch {
	case !valuesDiffer:
		return fmt.Sprintf("draw always gives %+v, so the order of values cannot matter", first[0])
	case !resultsDiffer:
		return fmt.Sprintf("every list of values gives %+v, so any law would hold", c.of(first))
	}
	return ""
}

// size counts the numbers, bytes and other items that can be reached from acc.
func size[A any](acc A) int { return sizeOf(reflect.ValueOf(&acc), map[uintptr]bool{}) }

func sizeOf(v reflect.Value, seen map[uintptr]bool) int {
	n := 1
	switch v.Kind() {
	case reflect.String:
		n += v.Len()
	case reflect.Pointer:
		if !v.IsNil() && !seen[v.Pointer()] {
			seen[v.Pointer()] = true
			n += sizeOf(v.Elem(), seen)
		}
	case reflect.Interface:
		n += sizeOf(v.Elem(), seen)
	case reflect.Struct:
		for i := range v.NumField() {
			n += sizeOf(v.Field(i), seen)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			n += sizeOf(v.Index(i), seen)
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			n += sizeOf(entry.Key(), seen) + sizeOf(entry.Value(), seen)
		}
	}
	return n
}
