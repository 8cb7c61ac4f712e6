package record_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
)

// reading is all that a reader gave.
type reading struct {
	rows     []string // such as "2024-05-01T12:00:00Z a 1.5", or an error
	lines    []int64
	warnings []string
	err      error
}

func tkv() record.Options {
	return record.Options{Time: "t", Keys: []string{"k"}, Columns: []cell.Column{{Name: "v", Type: cell.Number}}}
}

func with(change func(*record.Options)) record.Options {
	o := tkv()
	change(&o)
	return o
}

func showCell(c cell.Cell) string {
	switch c.Kind {
	case cell.Int:
		return fmt.Sprint(c.Int())
	case cell.Uint:
		return fmt.Sprint(c.Uint())
	case cell.Float:
		return fmt.Sprintf("%vf", c.Float())
	case cell.Text:
		return fmt.Sprintf("%q", c.Text())
	}
	return "null"
}

func showEvent(e record.Event, cells []cell.Cell) string {
	if e.Err != nil {
		return e.Err.Error()
	}
	parts := []string{e.Time.String(), strings.Join(job.SplitKey(e.Key, -1), "|")}
	for _, c := range cells {
		parts = append(parts, showCell(c))
	}
	return strings.Join(parts, " ")
}

func (got *reading) add(b *record.Batch) {
	got.warnings = append(got.warnings, slices.Concat(b.Warnings, b.Remarks)...)
	for i := range b.Len() {
		e := b.At(i)
		got.rows, got.lines = append(got.rows, showEvent(e, b.Cells(i))), append(got.lines, e.Line)
	}
}

func open(t testing.TB, src io.Reader, o record.Options) *record.Reader {
	t.Helper()
	o.KeepPositions = true
	r, err := record.NewReader("in", src, o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func drain(r *record.Reader) (got reading) {
	for b := range r.Batches() {
		got.add(b)
	}
	got.err = r.Err()
	return got
}

func readFile(t testing.TB, text string, o record.Options) reading {
	t.Helper()
	return drain(open(t, strings.NewReader(text), o))
}

// readPipe delivers text a byte at a time.
func readPipe(t testing.TB, text string, o record.Options) reading {
	t.Helper()
	return drain(open(t, iotest.OneByteReader(strings.NewReader(text)), o))
}

// read reads text as a file and as a pipe, which must agree.
func read(t testing.TB, text string, o record.Options) reading {
	t.Helper()
	file, pipe := readFile(t, text, o), readPipe(t, text, o)
	require.Equal(t, fmt.Sprint(file.err), fmt.Sprint(pipe.err), "a file and a pipe differ")
	require.Equal(t, file.rows, pipe.rows, "a file and a pipe differ")
	require.Equal(t, file.lines, pipe.lines, "a file and a pipe differ")
	return file
}
