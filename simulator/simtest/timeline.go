package simtest

import (
	"fmt"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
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
// retraction has no value, and an empty key leaves no gap. Some results can be written more exactly:
//
//	tumbling:10s a [10s, 20s) on_time empty      a window without events
//	tumbling:10s a [10s, 20s) on_time empty 5    the same, with a fill
//	tumbling:10s a [0s, 10s) on_time (3, none)   a window of a join, which has only its left side
//	a pair ({buy 5}, {click 2})                  a row of a join of events
//	a silence                                    the alert of a silent key
//	a silence [1m, 3m)                           the same, with its times on the clock
func (l *Timeline[K, R]) Expect(results ...string) {
	l.t.Helper()
	missing, rest := match(results, l.Results(), line)
	missing, rest = match(missing, rest, plainLine)
	for i, text := range missing {
		missing[i] = plain.Safe(text)
	}
	var unexpected []string
	for _, r := range rest {
		unexpected = append(unexpected, plain.Safe(line(r)))
	}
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
