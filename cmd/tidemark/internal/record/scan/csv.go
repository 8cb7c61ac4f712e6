package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// csvScanner reads separated values.
type csvScanner struct {
	lines
	cfg Config
	layout

	cells     []cellSpan // of the last record that was split
	unescaped []byte
	nested    *nested
	lack      error // returned at the end of the input, if the header lacks a column
	footer
}

// layout is what the header says.
type layout struct {
	separator byte
	width     int    // the cells of a row, up to the last that has a name
	unnamed   int    // the empty cells of the header after those
	places    []int  // the index of each wanted column, or -1
	picks     []pick // the same with paths, if any wanted name is inside a cell's JSON
}

func (c *csvScanner) Separator() byte { return c.separator }

func (c *csvScanner) Cursor() Cursor {
	learned := append([]int{c.width, c.unnamed}, c.places...)
	for _, p := range c.picks {
		learned = append(learned, p.cut)
	}
	return c.cursor(learned)
}

func (c *csvScanner) MoveTo(to Cursor) error {
	n := len(c.cfg.Names)
	if len(to.Learned) != 2+n && len(to.Learned) != 2+2*n || slices.Min(to.Learned) < -1 || slices.Min(to.Learned[:3]) < 0 || slices.Max(to.Learned) > maxColumns {
		return errCursor
	}
	l := layout{separator: c.separator, width: to.Learned[0], unnamed: to.Learned[1], places: to.Learned[2 : 2+n]}
	for i, cut := range to.Learned[2+n:] {
		if l.picks = append(l.picks, pick{l.places[i], cut}); !validCut(c.cfg.Names[i], cut) {
			return errCursor
		}
	}
	if slices.Max(l.places) >= l.width {
		return errCursor
	}
	c.layout = l
	return c.moveTo(to)
}

func (c *csvScanner) Next(row *Row) error {
	err := c.next(row)
	if !c.begun {
		c.begun, c.wordy = true, c.isNote
	}
	if err == nil && c.isNote && !c.wordy {
		err = c.skipFooter(row)
	}
	if errors.Is(err, io.EOF) && c.lack != nil {
		row.Line, err = 0, c.lack
	}
	return err
}

func (c *csvScanner) next(row *Row) error {
	row.Fault, c.isNote = nil, false
	for {
		err := c.skipLineEnds()
		if row.Offset, row.Line = c.buf.Offset(), c.line; err != nil {
			return err
		}
		if isRow, err := c.record(row); isRow || err != nil {
			return err
		}
	}
}

// record is the slow path, which reads any record. isRow is false for a blank line, a comment or a
// repeated header.
func (c *csvScanner) record(row *Row) (isRow bool, err error) {
	rec, err := c.split(c.separator)
	if err != nil {
		return false, err
	}
	if c.isNote = false; rec.fault != nil {
		// End the record on the line where the bad cell starts, so that a stray quote does not
		// swallow later rows.
		if row.Text, err = c.peekLine(rec.length); err != nil {
			return false, err
		}
		c.buf.Skip(len(row.Text))
		c.line += countLines(row.Text)
		if c.passComment(row.Text, row.Line) {
			return false, nil
		}
		row.Fault = rec.fault
		return true, nil
	}
	row.Text = c.buf.Unread()[:rec.length]
	c.pass(rec)
	c.isNote = c.looksLikeNote(row.Text, rec)
	// Nameless columns are ignored, and so are empty cells after them.
	fits := rec.width >= c.width && rec.filled <= c.width+c.unnamed
	if fits {
		c.unescaped = c.unescaped[:0]
		for i, place := range c.places {
			if row.Fields[i] = (Field{}); place >= 0 {
				row.Fields[i] = Field{Text: c.text(row.Text, c.cells[place]), Kind: String}
			}
		}
		c.nested.reach(row, c.cfg.Names, c.picks)
		if time := row.Fields[0].Text; row.Fault == nil && bytes.ContainsAny(time, "0123456789") && string(time) != c.cfg.Names[0] {
			return true, nil
		}
	}
	if rec.filled == 0 || c.followHeader(row, rec) || !fits && c.passComment(row.Text, row.Line) {
		row.Fault = nil
		return false, nil
	}
	if !fits {
		row.Fault = c.widthFault(rec)
	}
	return true, nil
}

func (c *csvScanner) widthFault(rec splitRecord) error {
	hint := ""
	if rec.width > c.width {
		hint = fmt.Sprintf("; a cell that holds %q needs quotes", c.separator)
	}
	return fmt.Errorf("the header has %d cells, but this row has %d%s", c.width, rec.width, hint)
}
