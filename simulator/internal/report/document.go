// Package report lays out the findings of the simulator, as text for a terminal
// and as a page with charts.
package report

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/tidemark/tidemark/internal/base/plain"
)

// Document is the text of a finding, most important part first.
type Document struct {
	// Paste is an optional line for the reader to copy, such as flags.
	Paste    string
	Verdict  string
	Warnings []string
	Lead     []string
	Sections []Section
}

// Section is shown in the order of its fields, each of which may be empty.
type Section struct {
	Title     string
	Sentences []string
	Table     *Table
	Code      []string
	Note      string
}

// Table is a table whose columns are right-aligned figures, unless they are listed in Text.
type Table struct {
	// Head may hold line breaks.
	Head []string
	Rows [][]string
	// Text lists the left-aligned columns, and Marked the highlighted rows.
	Text, Marked []int
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// DropEmptyColumns removes the columns that hold nothing under their heading.
func (t *Table) DropEmptyColumns() {
	for column := len(t.Head) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		t.Head = slices.Delete(t.Head, column, column+1)
		for n, row := range t.Rows {
			t.Rows[n] = slices.Delete(row, column, column+1)
		}
		t.Text = slices.DeleteFunc(t.Text, func(c int) bool { return c == column })
		for i, c := range t.Text {
			if c > column {
				t.Text[i]--
			}
		}
	}
}

// Class returns the CSS class of a column: "text" or "figure".
func (t *Table) Class(column int) string {
	if slices.Contains(t.Text, column) {
		return "text"
	}
	return "figure"
}

// IsMarked reports whether a row stands out.
func (t *Table) IsMarked(row int) bool { return slices.Contains(t.Marked, row) }

const lineWidth = 80

// String returns the document as text that is safe to show in a terminal.
func (d Document) String() string {
	var lines []string
	if d.Paste != "" {
		lines = append(lines, plain.Safe(d.Paste), "")
	}
	lines = append(lines, wrap(d.Verdict, "")...)
	for _, warning := range d.Warnings {
		lines = append(append(lines, ""), wrap("Warning: "+warning, "")...)
	}
	if len(d.Lead) > 0 && (d.Paste != "" || len(d.Warnings) > 0) {
		lines = append(lines, "")
	}
	for _, sentence := range d.Lead {
		lines = append(lines, wrap(sentence, "")...)
	}
	for _, section := range d.Sections {
		lines = append(append(lines, "", section.Title), section.lines()...)
	}
	return strings.Join(lines, "\n")
}

func (s Section) lines() (lines []string) {
	for _, sentence := range s.Sentences {
		lines = append(lines, wrap(sentence, "  ")...)
	}
	if s.Table != nil {
		lines = append(lines, s.Table.lines()...)
	}
	for _, code := range s.Code {
		for line := range strings.SplitSeq(code, "\n") {
			lines = append(lines, "  "+plain.Safe(line))
		}
	}
	return append(lines, wrap(s.Note, "  ")...)
}

// wrap breaks text into indented lines that fit a terminal.
func wrap(text, indent string) (lines []string) {
	for _, word := range strings.Fields(plain.Safe(text)) {
		if last := len(lines) - 1; last >= 0 && uniseg.StringWidth(lines[last]+word) < lineWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return lines
}

func (t *Table) lines() (lines []string) {
	head := t.headRows()
	rows := append(head, t.Rows...) //nolint:gocritic // head is a fresh slice
	widths := map[int]int{}
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], uniseg.StringWidth(plain.Safe(cell)))
		}
	}
	for n, row := range rows {
		cells := make([]string, len(row))
		for column, cell := range row {
			cell = plain.Safe(cell)
			padding := strings.Repeat(" ", widths[column]-uniseg.StringWidth(cell))
			if cells[column] = padding + cell; t.Class(column) == "text" {
				cells[column] = cell + padding
			}
		}
		margin := "  "
		if t.IsMarked(n - len(head)) {
			margin = "> "
		}
		lines = append(lines, strings.TrimRight(margin+strings.Join(cells, "  "), " "))
	}
	return lines
}

// headRows splits the head at its line breaks, with short headings at the bottom.
func (t *Table) headRows() (rows [][]string) {
	for column, heading := range t.Head {
		parts := strings.Split(heading, "\n")
		for len(rows) < len(parts) {
			rows = slices.Insert(rows, 0, make([]string, len(t.Head)))
		}
		for i, part := range parts {
			rows[len(rows)-len(parts)+i][column] = part
		}
	}
	return rows
}
