package simtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/slicer"
)

// line formats a result in the most specific notation that Expect accepts.
func line[K comparable, R any](r slicer.Result[K, R]) string {
	if r.Kind == slicer.Silence {
		return plainLine(r) + " " + bounds(r)
	}
	value := fmt.Sprint(r.Value)
	sides, isJoined := joinedText(r.Value)
	if isJoined {
		value = sides
	}
	switch {
	case isJoined && r.Err == nil && shape.Ref(r.Window).Shape().Kind == shape.Pairs:
		return words(fmt.Sprint(r.Key), "pair", value)
	case r.Empty && reflect.ValueOf(&r.Value).Elem().IsZero():
		value = "empty"
	case r.Empty:
		value = "empty " + value
	}
	return windowLine(r, value)
}

// plainLine formats a result in the simpler notation: the value as %v prints it, and an alert
// without its times.
func plainLine[K comparable, R any](r slicer.Result[K, R]) string {
	if r.Kind == slicer.Silence {
		return words(fmt.Sprint(r.Key), r.Kind.String())
	}
	return windowLine(r, fmt.Sprint(r.Value))
}

func windowLine[K comparable, R any](r slicer.Result[K, R], value string) string {
	var seq, fault string
	if shape.Ref(r.Window).Shape().Kind == shape.Count {
		seq = fmt.Sprint("#", r.Seq)
	}
	if r.Kind == slicer.Retract {
		value = ""
	}
	if r.Err != nil {
		fault = "(" + r.Err.Error() + ")"
	}
	return words(r.Window.String(), fmt.Sprint(r.Key), bounds(r), seq, r.Kind.String(), value, fault)
}

func bounds[K comparable, R any](r slicer.Result[K, R]) string {
	return "[" + scenario.FormatTime(r.Start) + ", " + scenario.FormatTime(r.End) + ")"
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// joinedText formats a tidemark.Joined. It needs reflection, because the two type parameters are
// unknown.
func joinedText[R any](value R) (text string, isJoined bool) {
	v := reflect.ValueOf(&value).Elem()
	if v.Type().PkgPath() != reflect.TypeFor[tidemark.Config]().PkgPath() || !strings.HasPrefix(v.Type().Name(), "Joined[") {
		return "", false
	}
	side := func(name string) string {
		if !v.FieldByName("Has" + name).Bool() {
			return "none"
		}
		return fmt.Sprint(v.FieldByName(name))
	}
	return "(" + side("Left") + ", " + side("Right") + ")", true
}

// match pairs each line with a result that write formats as that line. It returns the unpaired
// lines and results.
func match[K comparable, R any](lines []string, results []slicer.Result[K, R], write func(slicer.Result[K, R]) string) (missing []string, rest []slicer.Result[K, R]) {
	wanted := map[string]int{}
	for _, text := range lines {
		wanted[text]++
	}
	for _, r := range results {
		if text := write(r); wanted[text] > 0 {
			wanted[text]--
		} else {
			rest = append(rest, r)
		}
	}
	for _, text := range lines {
		if wanted[text]--; wanted[text] >= 0 {
			missing = append(missing, text)
		}
	}
	return missing, rest
}
