package rows

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/tidemark/tidemark/internal/base/plain"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

const (
	// blockRows is how many rows a table holds back to find their widths.
	blockRows = 1000
	// maxPadding keeps one long cell from widening every row.
	maxPadding = 60
)

// kindColors are SGR codes. Rows that are on time stay plain.
var kindColors = map[string]string{
	slicer.Correction.String(): "33",
	slicer.Retract.String():    "31",
	slicer.Partial.String():    "36",
	slicer.Early.String():      "2",
	slicer.Silence.String():    "35",
}

// table aligns rows a block at a time. Columns only ever widen.
type table struct {
	widths []int
	isText []bool // such columns are aligned left
	held   [][]string
}

func newTable(header []string) table {
	t := table{widths: make([]int, len(header)), isText: make([]bool, len(header))}
	for i, name := range header {
		t.widen(i, plain.Safe(name))
	}
	return t
}

func (t *table) widen(column int, cell string) {
	t.widths[column] = max(t.widths[column], min(uniseg.StringWidth(cell), maxPadding))
}

func (t *table) hold(e *Encoder, step int, r job.Result) {
	row := make([]string, 0, len(t.widths))
	e.eachCell(step, r, func(text []byte, kind cellKind) {
		cell, column := plain.Safe(string(text)), len(row)
		t.widen(column, cell)
		t.isText[column] = t.isText[column] || kind != number
		row = append(row, cell)
	})
	t.held = append(t.held, row)
}

// appendBlock appends the buffered rows, and empties the buffer.
func (t *table) appendBlock(dst []byte, e *Encoder, withHeader bool) []byte {
	header := e.header()
	kindColumn := slices.Index(header, "kind")
	if withHeader {
		for i, name := range header {
			header[i] = plain.Safe(name)
		}
		dst = t.appendRow(dst, header, e.color("1"))
	}
	for _, row := range t.held {
		dst = t.appendRow(dst, row, e.color(kindColors[row[kindColumn]]))
	}
	t.held = t.held[:0]
	return dst
}

func (e *Encoder) color(code string) string {
	if !e.options.Color {
		return ""
	}
	return code
}

func (t *table) appendRow(dst []byte, row []string, color string) []byte {
	var line strings.Builder
	for i, cell := range row {
		padding := strings.Repeat(" ", max(0, t.widths[i]-uniseg.StringWidth(cell)))
		if t.isText[i] {
			line.WriteString(cell + padding + "  ")
		} else {
			line.WriteString(padding + cell + "  ")
		}
	}
	text := strings.TrimRight(line.String(), " ")
	if color != "" {
		text = "\x1b[" + color + "m" + text + "\x1b[0m"
	}
	return append(append(dst, text...), '\n')
}
