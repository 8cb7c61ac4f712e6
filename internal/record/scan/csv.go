package scan

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
)

// csvScanner reads separated values.
type csvScanner struct {
	lines
	cfg Config
	layout

	ends      []int  // of the cells of a plain line
	cells     []cell // of any other record
	unescaped []byte
}

// layout is what the header says.
type layout struct {
	separator byte
	width     int   // the cells of a row, up to the last that has a name
	unnamed   int   // the empty cells of the header after those
	places    []int // of the wanted columns
}

func (c *csvScanner) setLayout(l layout) {
	c.layout, c.ends = l, make([]int, l.width+l.unnamed)
}

func (c *csvScanner) Separator() byte { return c.separator }

func (c *csvScanner) Cursor() Cursor {
	return c.cursor(append([]int{c.width, c.unnamed}, c.places...))
}

func (c *csvScanner) MoveTo(to Cursor) error {
	if len(to.Learned) != 2+len(c.cfg.Names) || slices.Min(to.Learned) < 0 || slices.Max(to.Learned) > maxColumns {
		return errCursor
	}
	l := layout{separator: c.separator, width: to.Learned[0], unnamed: to.Learned[1], places: to.Learned[2:]}
	if slices.Max(l.places) >= l.width {
		return errCursor
	}
	c.setLayout(l)
	return c.moveTo(to)
}

func (c *csvScanner) Next(row *Row) error {
	row.Offset, row.Line, row.Fault = c.buf.Offset(), c.line, nil
	if c.plainLine(row) {
		return c.buf.TooLong(len(row.Text))
	}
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

// plainLine is the fast path. It reads a whole, buffered line that has no quote,
// the width of the header, and a time that starts with a digit.
func (c *csvScanner) plainLine(row *Row) bool {
	data, ends := c.buf.Unread(), c.ends
	if !splitPlain(data, c.separator, ends) {
		return false
	}
	fields := row.Fields[:len(c.places)]
	for i, place := range c.places {
		start := 0
		if place > 0 {
			start = ends[place-1] + 1
		}
		text := data[start:ends[place]]
		if len(text) > 0 && min(text[0], text[len(text)-1]) <= ' ' {
			text = bytes.Trim(text, " \t")
		}
		fields[i] = Field{Text: text, Kind: String}
	}
	if time := fields[0].Text; len(time) == 0 || time[0]-'0' > 9 {
		return false
	}
	end := ends[len(ends)-1]
	row.Text = data[:end]
	c.afterCR = false
	if data[end] == '\r' {
		if end+1 < len(data) && data[end+1] == '\n' {
			end++
		} else {
			c.afterCR = true
		}
	}
	c.buf.Skip(end + 1)
	c.line++
	return true
}

// splitPlain fills ends with the end of each cell of the first line of data. It
// reports whether that line is complete, free of quotes and exactly so wide.
func splitPlain(data []byte, separator byte, ends []int) bool {
	n := 0
	for at := 0; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		for hits := bytesEqual(word, separator) | bytesEqual(word, '"') | bytesBelow(word, '\r'+1); hits != 0; hits &= hits - 1 {
			shift := bits.TrailingZeros64(hits) & 56
			switch c := byte(word >> shift); {
			case c == '"' || n >= len(ends):
				return false
			case c == separator:
				ends[n] = at + shift/8
				n++
			case isLineEnd(c):
				ends[n] = at + shift/8
				return n == len(ends)-1
			}
		}
	}
	return false
}

// record reads any record. It is no row if it is blank, a comment or another header.
func (c *csvScanner) record(row *Row) (isRow bool, err error) {
	rec, err := c.split(c.separator)
	if err != nil {
		return false, err
	}
	if rec.fault != nil {
		// Only this line is given up, so that a stray quote does not take others with it.
		row.Text, err = c.takeLine()
		if c.passComment(row.Text, row.Line) {
			return false, err
		}
		row.Fault = rec.fault
		return true, err
	}
	row.Text = c.buf.Unread()[:rec.length]
	c.pass(rec)
	// Nameless columns are ignored, and so are empty cells after them.
	fits := rec.width >= c.width && rec.filled <= c.width+c.unnamed
	if fits {
		c.unescaped = c.unescaped[:0]
		for i, place := range c.places {
			row.Fields[i] = Field{Text: c.text(row.Text, c.cells[place]), Kind: String}
		}
		if time := row.Fields[0].Text; bytes.ContainsAny(time, "0123456789") && string(time) != c.cfg.Names[0] {
			return true, nil
		}
	}
	if rec.filled == 0 || c.followHeader(row, rec) || !fits && c.passComment(row.Text, row.Line) {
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
