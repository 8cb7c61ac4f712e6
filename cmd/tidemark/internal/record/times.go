package record

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/expression"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

var errNoTime = errors.New("the record has no time")

// timeReader reads a column of timestamps. How one is parsed can depend on the earlier ones, so it
// reads each row of a block only once.
type timeReader struct {
	*stamp.Parser
	converter *converter
	column    *column
	nulls     []string
	folds     stamp.Folds
	// unitSince is the number of the row at which the format was last ambiguous.
	unitSince int64

	done  rowSet
	times [scan.BlockRows]eventtime.Time
	// troubled is false as long as faults is all nil.
	troubled bool
	faults   [scan.BlockRows]*Error
	values   *expression.Vector

	// These locate the current cell, for warnings.
	row   uint8
	field *scan.Field
}

// timeReader returns the reader for a column of timestamps. The column's first use sets the format.
func (p *planner) timeReader(col *column, flag, format string) *timeReader {
	if col.times != nil {
		return col.times
	}
	c, year := p.converter, p.options.Year
	if year != 0 && (year < 1678 || year > 2261) {
		p.check(badOption("--year", fmt.Sprint(year), "want one from 1678 to 2261"))
	}
	t := &timeReader{converter: c, column: col, nulls: p.options.nulls(true)}
	var err error
	t.Parser, err = stamp.New(stamp.Config{
		Year: year, Format: format, Flag: flag, Order: p.order, Zone: p.zone,
		Warn: func(message string) { c.warn(t.place(), message) }, Remark: func(message string) { c.remark(t.place(), message) },
	})
	if col.times = t; err != nil {
		p.check(badOption(flag, format, err.Error()))
	}
	return t
}

func (t *timeReader) place() *Error { return t.converter.cellError(t.column, t.row, t.field, nil) }

func (t *timeReader) forget(size int) {
	if t.done.reset(size); t.troubled {
		t.troubled, t.faults = false, [scan.BlockRows]*Error{}
	}
}

func (t *timeReader) read(rows []uint8) {
	c := t.converter
	if rows = t.done.others(rows); len(rows) == 0 {
		return
	}
	fields := c.fields(t.column, rows)
	for len(rows) > 0 && int(rows[0]) < c.end {
		run := rows // all at once, unless each row needs the checks below
		if c.troubled || c.question != nil || t.folds.Keys != nil {
			run = rows[:1]
		}
		usual := t.readUsual(fields, run)
		if usual > 0 && c.faults[rows[0]] != nil {
			usual = 0
		}
		if usual == 0 {
			t.readSlowly(rows[0], &fields[rows[0]])
		}
		if row := rows[0]; t.folds.Keys != nil && t.faults[row] == nil && t.done.has[row] {
			t.folds.Pass(t.times[row])
		}
		rows = rows[max(usual, 1):]
	}
}

// readUsual is the fast path. It reads the leading rows that have the column's known format, and
// returns their number.
func (t *timeReader) readUsual(fields *scan.Fields, rows []uint8) int {
	parser := t.Parser
	for i, row := range rows {
		var at eventtime.Time
		var ok bool
		switch f := &fields[row]; f.Kind {
		case scan.Int:
			at, ok = parser.QuickEpoch(f.Bits)
		case scan.Instant:
			at, ok = eventtime.Time(f.Bits), f.Bits-1<<63+1 > 1 // neither MinTime nor MaxTime
		case scan.Wall:
			at, ok = parser.QuickLocal(eventtime.Time(f.Bits))
		default:
			at, ok = parser.Quick(f.Text)
		}
		if !ok {
			return i
		}
		t.times[row], t.done.has[row] = at, true
	}
	return len(rows)
}

func (t *timeReader) readSlowly(row uint8, f *scan.Field) {
	c := t.converter
	if t.row, t.field, t.NearFold = row, f, (stamp.NearFold{}); c.faults[row] != nil {
		t.faults[row], t.troubled, t.done.has[row] = c.faults[row], true, true
		return
	}
	at, err := t.parse(f)
	// A stream's unit was inferred without a full sample, so it can change until it has held for
	// firmAfter rows.
	if number := c.rowsBefore + int64(row); errors.Is(err, stamp.ErrOtherUnit) && c.live && number < t.unitSince+firmAfter {
		t.ForgetUnit()
		at, err = t.parse(f)
	}
	switch t.times[row] = at; {
	case err == nil:
		if t.NearFold.Length > 0 && slices.Contains(c.times, t) {
			t.unfold(row)
		}
	case c.stopsAt(t.column, row, f, err):
		t.unitSince = c.rowsBefore + int64(row)
	default:
		t.faults[row], t.troubled = c.cellError(t.column, row, f, err), true
	}
	t.done.has[row] = int(row) < c.end
}

func (t *timeReader) parse(f *scan.Field) (eventtime.Time, error) {
	switch f.Kind {
	case scan.Instant:
		return stamp.InRange(eventtime.Time(f.Bits))
	case scan.Wall:
		return t.Local(eventtime.Time(f.Bits))
	default:
	}
	text := bytes.TrimSpace(t.converter.textOf(f))
	if len(text) == 0 {
		return 0, errNoTime
	}
	at, err := t.Parse(text)
	return at, blameEncoding(text, err)
}

// unfold chooses between the two occurrences of a local time when the clocks go back.
func (t *timeReader) unfold(row uint8) {
	c, remark := t.converter, ""
	key := c.join(&c.keys, scan.AllRows[row:][:1])
	if int(row) >= c.end {
		return
	}
	if t.times[row], remark = t.folds.Place(key, t.times[row], t.NearFold); remark != "" {
		c.remark(t.place(), remark)
	}
}

// operand reads the column for an expression, where a missing time is null and not an error.
func (t *timeReader) operand(rows []uint8) *expression.Vector {
	c := t.converter
	if t.values == nil {
		t.values = new(expression.Vector)
	}
	if c.surveying {
		clear(t.values[:])
		return t.values
	}
	t.read(rows)
	for _, row := range rows {
		if t.values[row] = cell.OfInstant(t.times[row]); t.faults[row] != nil {
			t.values[row] = cell.Cell{}
			t.blame(row, t.faults[row])
		}
	}
	return t.values
}

func (t *timeReader) blame(row uint8, fault *Error) {
	c := t.converter
	switch own := fault.Column == t.column.name; {
	case own && (errors.Is(fault, errNoTime) || slices.Contains(t.nulls, fault.Content)):
	case own && c.nullBad:
		c.blanks[row], c.troubled = c.blanks[row]+1, true
	default:
		c.fail(row, fault)
	}
}
