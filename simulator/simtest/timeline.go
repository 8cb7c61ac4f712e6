package simtest

import (
	"fmt"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/slicer"
)

// shownLines is how many of a timeline's last lines a failure prints.
const shownLines = 200

// Timeline logs the steps of a script for failure messages, and holds the results that the test has
// not checked yet.
type Timeline[K comparable, R any] struct {
	t         T
	lines     []string
	unseen    []slicer.Result[K, R]
	watermark eventtime.Time
	farAhead  int64 // events that have not moved the watermark for that reason
	perKey    bool  // the watermark is then only a lower bound for each key's own
	muted     bool  // the lines will not be read, so do not format them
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

func (l *Timeline[K, R]) reach(stats slicer.Stats) {
	if l.farAhead = stats.FarAhead; stats.Watermark != l.watermark {
		l.watermark = stats.Watermark
		l.notef("    watermark %s", scenario.FormatTime(l.watermark))
	}
}

// Results returns the results emitted since the last call of Results or Expect, for your own
// assertions.
func (l *Timeline[K, R]) Results() []slicer.Result[K, R] {
	results := l.unseen
	l.unseen = nil
	return results
}

// Expect fails the test unless the results emitted since the last call of Results or Expect are
// exactly these, in any order. Write each result as
//
//	WINDOW KEY [START, END) KIND VALUE
//
// for example "tumbling:10s a [0s, 10s) on_time 5".
//
//   - Write the key and the value as %v prints them. Omit an empty key, and the value of a
//     retraction.
//   - Write a time within a year of the Unix epoch as a duration from the epoch, and any other time
//     as RFC 3339 in UTC.
//   - For a count window, add #SEQ after the bounds.
//
// Some results also have a more specific notation:
//
//	tumbling:10s a [10s, 20s) on_time empty      a window without events
//	tumbling:10s a [10s, 20s) on_time empty 5    the same, with a fill
//	tumbling:10s a [0s, 10s) on_time (3, none)   a window of a join that has only its left side
//	a pair ({buy 5}, {click 2})                  a row of a join of events
//	a silence                                    the alert for a silent key
//	a silence [1m, 3m)                           the same, with its clock times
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
		if l.farAhead > 0 {
			standing += fmt.Sprintf("\n%s did not move the watermark, being far ahead of the others; if such jumps are normal here, set watermark.Config.MaxAhead", plain.Count(l.farAhead, "event"))
		}
		l.t.Fatalf("the results differ\nexpected, and did not come:%s\ncame, and was not expected:%s\n%s\n%s", indented(missing), indented(unexpected), standing, l)
	}
}

// String returns the log of the script's steps and results, to include in the message of a failed
// assertion.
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
