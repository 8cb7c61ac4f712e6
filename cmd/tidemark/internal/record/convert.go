package record

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/base/zones"
	"github.com/tidemark/tidemark/internal/spec/doubt"
	"github.com/tidemark/tidemark/internal/spec/expression"
	"github.com/tidemark/tidemark/internal/spec/intake"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// converter turns a block of records into events and their cells, one column at a time.
//
// A pass over the block stops at a cell whose format is still ambiguous, such as the date 03/04.
// The rows before that cell are finished. The rest get another pass once the cell's doubt.Question
// has been answered.
type converter struct {
	columns, read []*column // all columns, and the input columns in the order of a block's fields
	times         []*timeReader
	keys, source  textReader
	values        []*valueReader
	conditions    []*expression.Expression
	zoneColumn    *column // or nil
	knownZones    zones.Cache

	zone      *time.Location
	nullBad   bool
	givenMark number.Mark
	// earlierMark is the decimal mark of an earlier file, or 0.
	earlierMark number.Mark

	// These describe the current input. separator is 0 for a format with typed values, such as
	// JSON.
	file      string
	separator byte
	live      bool
	// rowsBefore counts the rows before the current block, and rowsSoFar includes it.
	rowsBefore, rowsSoFar int64
	blanked               int64

	pass
	texts             *interner
	cleaner           intake.Cleaner
	scratch           []byte
	warnings, remarks []string
}

// pass is the state of one pass over a block.
type pass struct {
	block *scan.Block
	// end is the row at which the pass stops: that of question, if there is one.
	end      int
	question *question
	// surveying is true while cells are read only to answer a question.
	surveying bool

	// troubled is false as long as faults and blanks are all zero.
	troubled bool
	faults   [scan.BlockRows]*Error
	blanks   [scan.BlockRows]int32
	room     [scan.BlockRows]uint8
}

// openBlock must be called before the first pass over a block.
func (c *converter) openBlock(size int) {
	c.rowsBefore, c.rowsSoFar = c.rowsSoFar, c.rowsSoFar+int64(size)
	for _, col := range c.columns {
		if col.times != nil {
			col.times.forget(size)
		}
	}
}

// begin starts a pass at row from, and returns the rows that the scanner could read.
func (c *converter) begin(block *scan.Block, from int) []uint8 {
	c.block, c.end, c.question = block, block.Rows, nil
	c.clearFaults()
	for _, col := range c.columns {
		if col.computed != nil {
			col.computed.done.reset(block.Rows)
		}
	}
	if block.Regular() {
		return scan.AllRows[from:block.Rows]
	}
	rows := c.room[:0]
	for _, row := range scan.AllRows[from:block.Rows] {
		if block.Row(int(row)).Fault == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *converter) clearFaults() {
	if c.troubled {
		c.troubled, c.faults, c.blanks = false, [scan.BlockRows]*Error{}, [scan.BlockRows]int32{}
	}
}

// convert makes one pass, appends an event for each row that it finishes, and returns their number.
// If rows are left over, c.question says why.
func (c *converter) convert(block *scan.Block, from int, lineBase int64, into *Events) int {
	rows, first := c.begin(block, from), into.Len()
	// Read the times of all rows, because a filtered row still moves the watermark. A bad time is
	// an error only if the row is kept, so blameTimes reports it later.
	for _, t := range c.times {
		t.read(rows)
		c.clearFaults()
	}
	kept := rows
	for _, condition := range c.conditions {
		kept = condition.Filter(kept)
	}
	c.startEvents(from, lineBase, kept, into)
	c.readSources(rows, from, into)
	c.blameTimes(rows, first-from, into)
	cells := extend(&into.cells, (block.Rows-from)*into.width)
	for i, v := range c.values {
		v.read(kept, cells[i:], into.width, from)
	}
	c.readTexts(&c.keys, kept, extend(&into.Keys, block.Rows-from), from)
	if c.zoneColumn != nil {
		c.readZones(kept, extend(&into.Zones, block.Rows-from), from)
	}
	for row := from; row < c.end && (c.troubled || len(rows) < block.Rows-from); row++ {
		if fault := block.Row(row).Fault; fault != nil {
			c.fail(uint8(row), c.rowError(uint8(row), fault))
		}
		if c.blanked += int64(c.blanks[row]); c.faults[row] != nil {
			into.fail(first+row-from, c.faults[row])
		}
	}
	if c.end < block.Rows {
		into.Truncate(first + c.end - from)
	}
	return c.end - from
}

// startEvents appends the line, the times and the filtered flag of each row, starting at row from.
func (c *converter) startEvents(from int, lineBase int64, kept []uint8, into *Events) {
	end := c.block.Rows
	c.block.Lines(from, lineBase, extend(&into.Lines, end-from))
	if into.Times = append(into.Times, c.times[0].times[from:end]...); len(c.times) > 1 {
		into.Arrivals = append(into.Arrivals, c.times[1].times[from:end]...)
	}
	filtered := extend(&into.Filtered, end-from)
	if len(kept) == len(filtered) {
		clear(filtered)
		return
	}
	copy(filtered, allTrue)
	for _, row := range kept {
		filtered[int(row)-from] = false
	}
}

var allTrue = slices.Repeat([]bool{true}, scan.BlockRows)

func (c *converter) readSources(rows []uint8, from int, into *Events) {
	if len(c.source.columns) == 0 {
		return
	}
	before, first := c.faults, len(into.Sources)
	c.readTexts(&c.source, rows, extend(&into.Sources, c.block.Rows-from), from)
	for i := 0; i < len(rows) && c.troubled; i++ {
		if row, event := rows[i], first+int(rows[i])-from; into.Filtered[event] && c.faults[row] != before[row] {
			into.dropTimes(event)
			c.faults[row] = nil
		}
	}
}

var errNoZone = errors.New("not a known time zone; want a name such as Europe/Berlin, or an offset such as +05:30")

// readZones sets the zones of the given rows, and clears the others. into[0] is for row from.
func (c *converter) readZones(rows []uint8, into []*time.Location, from int) {
	clear(into)
	fields := c.fields(c.zoneColumn, rows)
	for _, row := range rows {
		f := &fields[row]
		zone, err := c.knownZones.Parse(borrowed(bytes.TrimSpace(c.textOf(f))))
		if into[int(row)-from] = zone; err != nil {
			c.fail(row, c.cellError(c.zoneColumn, row, f, errNoZone))
		}
	}
}

// blameTimes fails the kept rows whose times could not be read. A row's event has the index row +
// offset.
func (c *converter) blameTimes(rows []uint8, offset int, into *Events) {
	for _, t := range c.times {
		for i := 0; i < len(rows) && t.troubled; i++ {
			switch row := rows[i]; {
			case t.faults[row] == nil:
			case into.Filtered[int(row)+offset]:
				into.dropTimes(int(row) + offset)
			default:
				c.fail(row, t.faults[row])
			}
		}
	}
}

// fail marks a row as bad. The row's first error is the one that is kept.
func (c *converter) fail(row uint8, err *Error) {
	if c.faults[row] == nil {
		c.faults[row], c.troubled = err, true
	}
}

// stopsAt reports whether a cell's error must end the pass, and if so ends the pass at that row.
func (c *converter) stopsAt(col *column, row uint8, f *scan.Field, err error) bool {
	asked, isQuestion := errors.AsType[*doubt.Question](err)
	if !isQuestion && !errors.Is(err, ErrAmbiguous) && !errors.Is(err, errNotUTF8) {
		return false
	}
	if int(row) < c.end && c.faults[row] == nil && !c.surveying {
		c.end, c.question = int(row), &question{Question: asked, column: col, row: int(row), unsettled: c.cellError(col, row, f, err)}
	}
	return true
}

func (c *converter) rowError(row uint8, cause error) *Error {
	record := c.block.Row(int(row))
	return &Error{File: c.file, Line: record.Line, Content: excerpt(record.Text), Err: cause}
}

func (c *converter) cellError(col *column, row uint8, f *scan.Field, cause error) *Error {
	return &Error{File: c.file, Line: c.block.Row(int(row)).Line, Column: col.name, Content: excerpt(c.textOf(f)), Err: cause}
}

// at prefixes a message with its file, line and column.
func (c *converter) at(place *Error, message string) string {
	place.File, place.Err = c.file, errors.New(message)
	return place.Error()
}

func (c *converter) warn(place *Error, message string) {
	c.warnings = append(c.warnings, c.at(place, message))
}

func (c *converter) warnAtLine(line int64, message string) { c.warn(&Error{Line: line}, message) }

func (c *converter) remark(place *Error, message string) {
	if !c.surveying {
		c.remarks = append(c.remarks, c.at(place, message))
	}
}

// nextFile prepares for another input, whose formats are inferred afresh.
func (c *converter) nextFile() {
	for _, col := range c.columns {
		if col.mark == number.Point || col.mark == number.Comma {
			c.earlierMark = col.mark
		}
		if col.mark = c.givenMark; col.times != nil {
			col.times.NextFile()
		}
	}
}
