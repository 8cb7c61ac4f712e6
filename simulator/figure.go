package simulator

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/base/plain"
)

// Figure is one named number or text within a result. A replay compares and draws results figure by
// figure. A numeric result is a single figure, and a struct or a slice has the figures of its
// fields or elements. To choose the figures yourself, give the result type this method:
//
//	Figures() []simulator.Figure
type Figure struct {
	Name   string
	Number float64
	// Text holds a value that is not a number. If it is empty, the value is Number.
	Text string
}

func figuresOf(result any) []Figure {
	if own, ok := result.(interface{ Figures() []Figure }); ok {
		return own.Figures()
	}
	const maxDepth = 8 // stops the recursion on a cycle of pointers
	return appendFigures(nil, "", reflect.ValueOf(result), maxDepth)
}

// finiteFigures yields the name and value of each figure that a chart can show.
func finiteFigures[R any](result R) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, f := range figuresOf(result) {
			if f.Text == "" && !math.IsNaN(f.Number) && !math.IsInf(f.Number, 0) && !yield(cmp.Or(f.Name, "value"), f.Number) {
				return
			}
		}
	}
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

// isStringer detects a struct such as time.Time, whose fields are meaningless on their own.
func isStringer(v reflect.Value) bool {
	return v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}

// tolerance is the relative error that is put down to float rounding.
const tolerance = 1e-9

// difference returns the largest relative error among a result's figures, and the index of that
// figure. The error is 0 if the result is right.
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

func errorBetween[R any](got, want R) float64 {
	worst, _ := difference(figuresOf(got), figuresOf(want))
	return worst
}

// relativeError returns 1 if the two figures differ and have no finite ratio.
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

// furthestOff returns the name of the figure with the largest error, and its two values as text. If
// the results have different numbers of figures, it returns both results whole.
func furthestOff(final, truth []Figure, missing bool) (name, finalText, trueText string) {
	finalText, trueText = figuresText(final), figuresText(truth)
	if len(truth) > 0 && (missing || len(final) == len(truth)) {
		which := 0
		if !missing {
			_, which = difference(final, truth)
			finalText = figuresText(final[which : which+1])
		}
		name, trueText = truth[which].Name, figuresText(truth[which:which+1])
	}
	if missing {
		finalText = "missing"
	}
	return name, finalText, trueText
}

func figuresText(figures []Figure) string {
	texts := make([]string, min(len(figures), 24))
	for i := range texts {
		texts[i] = cmp.Or(figures[i].Text, plain.Figure(figures[i].Number, 7))
	}
	return plain.Clip(strings.Join(texts, " "), 24)
}
