package scenario

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

const (
	// spareRows is how many rows a step keeps beyond those that it expects, to explain a failure.
	spareRows = 100_000
	// shownRows is how many rows a failure lists under each heading.
	shownRows = 20
)

// Report is the result of playing a scenario.
type Report struct {
	// Checks counts the outcomes and the expect lists that were compared.
	Checks   int
	Outcomes slicer.Outcomes
	// Failures has a paragraph for each step that did not go as expected. The text is safe to print
	// in a terminal.
	Failures []string
}

// effect is what one step did.
type effect struct {
	outcome   slicer.Outcome
	rejection error
	rows      []job.Result
	rowCount  int
	watermark eventtime.Time
}

// Play runs all the steps. It passes each row to emit with the number of its step, counting from 1.
func (s *Scenario) Play(ctx context.Context, emit func(step int, r job.Result)) (Report, error) {
	run, err := s.newRunner()
	if err != nil {
		return Report{}, err
	}
	var report Report
	for i := range s.steps {
		if err := ctx.Err(); err != nil {
			return report, err
		}
		st := &s.steps[i]
		got := st.take(run, func(r job.Result) { emit(i+1, r) })
		if st.outcome != nil {
			report.Checks++
		}
		if st.hasExpect {
			report.Checks++
		}
		if faults := st.outcomeFault(got) + s.rowFaults(st, got); faults != "" {
			report.Failures = append(report.Failures, fmt.Sprintf("step %d, line %d: %s\n%s%s", i+1, st.node.Line, st, faults, s.watermarkLine(st, got)))
		}
	}
	report.Outcomes = run.Stats().Outcomes
	return report, nil
}

func (st *step) take(run runner, emit func(job.Result)) effect {
	var rows []job.Result
	count := 0
	got := run.take(st, func(r job.Result) {
		emit(r)
		if count++; count <= len(st.expect)+spareRows {
			rows = append(rows, r)
		}
	})
	got.rows, got.rowCount = rows, count
	return got
}

// watermarkLine ends the text of a failure.
func (s *Scenario) watermarkLine(st *step, got effect) string {
	switch {
	case s.live != nil && st.action == "at":
		return "  the watermark that it met: " + FormatTime(got.watermark)
	case s.live != nil && s.live.watermark.PerKey:
		return "  each key has its own watermark"
	}
	return "  watermark: " + FormatTime(got.watermark)
}

// String returns the step without its expected rows.
func (st *step) String() string { return oneLine(withField(st.node, "expect", nil)) }

func (st *step) outcomeFault(got effect) string {
	switch {
	case got.rejection != nil && (st.outcome == nil || *st.outcome != slicer.Rejected):
		return fmt.Sprintf("  the event was rejected: %s\n", plain.Safe(got.rejection.Error()))
	case st.outcome != nil && *st.outcome != got.outcome:
		return fmt.Sprintf("  expected: %s\n  got:      %s\n", st.outcome, got.outcome)
	}
	return ""
}

func (s *Scenario) rowFaults(st *step, got effect) string {
	if !st.hasExpect {
		return ""
	}
	missing, unexpected := compare(st.expect, got.rows)
	if len(missing) == 0 && len(unexpected) == 0 {
		return ""
	}
	var text strings.Builder
	list := func(heading string, count int, row func(int) string) {
		if count == 0 {
			fmt.Fprintf(&text, "  %s: none\n", heading)
			return
		}
		fmt.Fprintf(&text, "  %s:\n", heading)
		for i := range min(count, shownRows) {
			fmt.Fprintf(&text, "    - %s\n", row(i))
		}
		if count > shownRows {
			fmt.Fprintf(&text, "    and %s more\n", plain.Number(int64(count-shownRows)))
		}
	}
	list("expected, and did not come", len(missing), func(i int) string { return oneLine(missing[i].node) })
	list("came, and was not expected", len(unexpected)+got.rowCount-len(got.rows), func(i int) string { return oneLine(s.rowNode(unexpected[i])) })
	if matched := len(st.expect) - len(missing); matched > 0 {
		fmt.Fprintf(&text, "  as expected: %d more\n", matched)
	}
	return text.String()
}
