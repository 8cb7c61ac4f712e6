package rows

import (
	"io"
	"strconv"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/spec/job"
)

// Format is a way to write rows, named as the flag --output names it.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
)

const bufferSize = 64 << 10

// Writer buffers rows, and writes only whole ones. After an error it writes nothing more.
type Writer struct {
	// Step goes into the rows that follow, with Options.Steps.
	Step int

	out     io.Writer
	format  Format
	encoder *Encoder
	table   table
	started bool // the header is out
	buffer  []byte
	err     error
}

// NewWriter returns a writer of o.Job's results.
func NewWriter(out io.Writer, format Format, o Options) *Writer {
	e := NewEncoder(o)
	return &Writer{out: out, format: format, encoder: e, table: newTable(e.header())}
}

// Write adds a row. [Writer.Err] and the methods that flush report a failure.
func (w *Writer) Write(r job.Result) {
	if w.err != nil {
		return
	}
	switch w.format {
	case Table:
		if w.table.hold(w.encoder, w.Step, r); len(w.table.held) == blockRows {
			w.endBlock()
		}
	case CSV:
		w.startCSV()
		w.buffer = w.encoder.appendCSV(w.buffer, w.Step, r)
	default:
		w.buffer = append(w.buffer, '{')
		if w.encoder.options.Steps {
			w.buffer = append(strconv.AppendInt(append(w.buffer, `"step":`...), int64(w.Step), 10), ',')
		}
		w.buffer = append(w.encoder.appendFields(w.buffer, r), '\n')
	}
	if len(w.buffer) >= bufferSize {
		w.drain()
	}
}

func (w *Writer) startCSV() {
	if !w.started {
		w.buffer, w.started = w.encoder.appendCSVHeader(w.buffer), true
	}
}

func (w *Writer) endBlock() {
	if len(w.table.held) > 0 {
		w.buffer, w.started = w.table.appendBlock(w.buffer, w.encoder, !w.started), true
	}
}

func (w *Writer) drain() {
	if w.err == nil && len(w.buffer) > 0 {
		_, w.err = w.out.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}

// Err returns the first error of a write.
func (w *Writer) Err() error { return w.err }

// Flush writes every row so far.
func (w *Writer) Flush() error {
	w.endBlock()
	w.drain()
	return w.err
}

// Close flushes the rows. For CSV without any rows, it writes the header.
func (w *Writer) Close() error {
	if w.format == CSV {
		w.startCSV()
	}
	return w.Flush()
}

const snapshotFrame = "rows"

// Snapshot writes out the buffered text, and saves the writer's state. The rows that a table holds back for
// alignment are saved and not written, so the timing of a snapshot does not change the output.
func (w *Writer) Snapshot(to io.Writer) error {
	if w.drain(); w.err != nil {
		return w.err
	}
	return codec.Write(to, snapshotFrame, 1, func(e *codec.Encoder) {
		e.Bool(w.started)
		for i, width := range w.table.widths {
			e.Uint(uint64(width))
			e.Bool(w.table.isText[i])
		}
		e.Len(len(w.table.held))
		for _, row := range w.table.held {
			for _, cell := range row {
				e.String(cell)
			}
		}
	})
}

// Restore continues from a snapshot of a writer with the same format and options.
func (w *Writer) Restore(from io.Reader) error {
	saved := Writer{table: newTable(w.encoder.header())}
	err := codec.Read(from, snapshotFrame, saved.decodeV1)
	if err == nil {
		w.table, w.started = saved.table, saved.started
	}
	return err
}

func (w *Writer) decodeV1(d *codec.Decoder) {
	t := &w.table
	w.started = d.Bool()
	for i := range t.widths {
		t.widths[i], t.isText[i] = int(min(d.Uint(), maxPadding)), d.Bool()
	}
	for n := d.Len(); n > 0 && d.Check(n < blockRows, "a table holds too many rows"); n-- {
		row := make([]string, len(t.widths))
		for i := range row {
			row[i] = d.String()
		}
		t.held = append(t.held, row)
	}
}
