package simulator

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// Figure is one part of a result. Results are compared and drawn figure by
// figure: a number is one, and a struct or a slice has those of its parts. A
// result type can list its own, with a method
//
//	Figures() []simulator.Figure
type Figure struct {
	Name   string
	Number float64
	// Text, unless it is empty, stands for a value that is not a number.
	Text string
}

func figuresOf(result any) []Figure {
	if own, ok := result.(interface{ Figures() []Figure }); ok {
		return own.Figures()
	}
	const maxDepth = 8 // so that a cycle of pointers ends
	return appendFigures(nil, "", reflect.ValueOf(result), maxDepth)
}

func appendFigures(figures []Figure, name string, v reflect.Value, depth int) []Figure {
	figure := Figure{Name: strings.TrimPrefix(name, ".")}
	switch kind := v.Kind(); {
	case v.CanInt():
		figure.Number = float64(v.Int())
	case v.CanUint():
		figure.Number = float64(v.Uint())
	case v.CanFloat():
		figure.Number = v.Float()
	case depth > 0 && (kind == reflect.Pointer || kind == reflect.Interface):
		return appendFigures(figures, name, v.Elem(), depth-1)
	case depth > 0 && kind == reflect.Struct && !isStringer(v):
		for i := range v.NumField() {
			figures = appendFigures(figures, name+"."+v.Type().Field(i).Name, v.Field(i), depth-1)
		}
		return figures
	case depth > 0 && (kind == reflect.Slice || kind == reflect.Array):
		for i := range v.Len() {
			figures = appendFigures(figures, name+"["+strconv.Itoa(i)+"]", v.Index(i), depth-1)
		}
		return figures
	default:
		figure.Text = strconv.Quote(fmt.Sprint(v))
	}
	return append(figures, figure)
}

// isStringer spots a struct such as time.Time, whose fields mean nothing alone.
func isStringer(v reflect.Value) bool {
	return v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}

// tolerance is the share of the true value by which rounding may move a result.
const tolerance = 1e-9

// difference returns the greatest error among the figures of a result, or 0 if
// it is right, and which figure has it.
func difference(got, want []Figure) (worst float64, which int) {
	if len(got) != len(want) {
		return 1, 0
	}
	for i := range want {
		if e := relativeError(got[i], want[i]); e > max(worst, tolerance) {
			worst, which = e, i
		}
	}
	return worst, which
}

// relativeError is 1 where no ratio can be given.
func relativeError(got, want Figure) float64 {
	if got.Text != want.Text {
		return 1
	}
	if got.Number == want.Number || math.IsNaN(got.Number) && math.IsNaN(want.Number) {
		return 0
	}
	if e := math.Abs((got.Number - want.Number) / want.Number); e <= math.MaxFloat64 {
		return e
	}
	return 1
}
