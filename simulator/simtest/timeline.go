package simtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/slicer"
)

// shownLines is how much of a timeline's end a failure prints.
const shownLines = 200

// Timeline records what a script has done, and holds the results that have not
// been looked at yet.
type Timeline[K comparable, R any] struct {
	t         T
	lines     []string
	unseen    []slicer.Result[K, R]
	watermark eventtime.Time
	perKey    bool // so the watermark is only the least that a key can have
	muted     bool // nobody will read the lines
}

func (l *Timeline[K, R]) notef(format string, args ...any) {
	if !l.muted {
		l.lines = append(l.lines, plain.Safe(fmt.Sprintf(format, args...)))
	}
}

func (l *Timeline[K, R]) emit(r slicer.Result[K, R]) {
	l.unseen = append(l.unseen, r)
	l.notef("    result %s", line(r))
}

func (l *Timeline[K, R]) reach(w eventtime.Time) {
	if w != l.watermark {
		l.watermark = w
		l.notef("    watermark %s", scenario.FormatTime(w))
	}
}

// Results returns the results since the last call of Results or Expect, for
// assertions of your own.
func (l *Timeline[K, R]) Results() []slicer.Result[K, R] {
	results := l.unseen
	l.unseen = nil
	return results
}

// Expect ends the test unless the results since the last call of Results or
// Expect are exactly these, in any order. Each is written as
//
//	WINDOW KEY [START, END) KIND VALUE
//
// as in "tumbling:10s a [0s, 10s) on_time 5". The key and the value are as %v
// prints them. A time within a year of the Unix epoch is a duration from it,
// and any other is RFC 3339 in UTC. A count window has #SEQ after its bounds. A
// retraction has no value, and an empty key leaves no gap. The alert of a silent key is "KEY silence".
func (l *Timeline[K, R]) Expect(results ...string) {
	l.t.Helper()
	var got []string
	for _, r := range l.Results() {
		got = append(got, line(r))
	}
	missing, unexpected := without(results, got), without(got, results)
	if len(missing) > 0 || len(unexpected) > 0 {
		standing := "the watermark is at " + scenario.FormatTime(l.watermark)
		if l.perKey && l.watermark != eventtime.MaxTime {
			standing = "each key has its own watermark, which the events of other keys do not move"
		}
		l.t.Fatalf("the results differ\nexpected, and did not come:%s\ncame, and was not expected:%s\n%s\n%s", indented(missing), indented(unexpected), standing, l)
	}
}

// String returns the timeline, to add to a failed assertion.
func (l *Timeline[K, R]) String() string {
	lines := l.lines
	if hidden := len(lines) - shownLines; hidden > 0 {
		lines = append([]string{fmt.Sprintf("(%d earlier lines)", hidden)}, lines[hidden:]...)
	}
	return "timeline:" + indented(lines)
}

func line[K comparable, R any](r slicer.Result[K, R]) string {
	if r.Kind == slicer.Silence {
		return strings.TrimSpace(fmt.Sprintf("%v %v", r.Key, r.Kind))
	}
	parts := []string{r.Window.String(), fmt.Sprint(r.Key), "[" + scenario.FormatTime(r.Start) + ", " + scenario.FormatTime(r.End) + ")"}
	if shape.Ref(r.Window).Shape().Kind == shape.Count {
		parts = append(parts, fmt.Sprint("#", r.Seq))
	}
	if parts = append(parts, r.Kind.String()); r.Kind != slicer.Retract {
		parts = append(parts, fmt.Sprint(r.Value))
	}
	if r.Err != nil {
		parts = append(parts, "("+r.Err.Error()+")")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// without returns lines, less one for each of others.
func without(lines, others []string) (rest []string) {
	counts := map[string]int{}
	for _, text := range others {
		counts[text]++
	}
	for _, text := range lines {
		if counts[text]--; counts[text] < 0 {
			rest = append(rest, plain.Safe(text))
		}
	}
	return rest
}

func indented(lines []string) string {
	if len(lines) == 0 {
		return " none"
	}
	return "\n  " + strings.Join(lines, "\n  ")
}

func outcomeText(outcome slicer.Outcome, err error) string {
	if err != nil {
		return outcome.String() + ": " + err.Error()
	}
	return outcome.String()
}
