package scan

import (
	"bytes"
	"errors"
	"io"
)

// maxColumns is four times what a spreadsheet allows. Further cells are only counted.
const maxColumns = 1 << 16

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New(`text follows a closing quote; within quotes, a quote is written twice, as ""`)
)

// cellSpan is the position of a cell in a record, without any quotes and surrounding spaces.
type cellSpan struct {
	start, end int
	escaped    bool
}

// splitRecord describes the record whose cells are in csvScanner.cells.
type splitRecord struct {
	length int // without the line end, or up to the cell with the fault
	width  int
	filled int // the cells up to the last that is not empty
	quoted bool
	ended  bool // by a line end, and not by the end of the input
	fault  error
}

// split finds the cells of the next record by RFC 4180, without consuming it. It trims spaces
// around a cell. In a cell that does not start with a quote, a quote is an ordinary character.
func (c *csvScanner) split(separator byte) (rec splitRecord, err error) {
	c.cells = c.cells[:0]
	for i := 0; ; i++ {
		var next cellSpan
		if i, err = c.skipBlanks(i, separator); err == nil && c.buf.Unread()[i] == '"' {
			var fault error
			open := i
			if next, i, fault, err = c.quotedCell(open, separator); fault != nil {
				return splitRecord{length: open, fault: fault}, c.buf.TooLong(open)
			}
			rec.quoted = true
		} else if err == nil {
			next, i, err = c.bareCell(i, separator)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return rec, err
		}
		if rec.width++; next.end > next.start {
			rec.filled = rec.width
		}
		if len(c.cells) < maxColumns {
			c.cells = append(c.cells, next)
		}
		if err != nil || isLineEnd(c.buf.Unread()[i]) {
			rec.length, rec.ended = i, err == nil
			return rec, c.buf.TooLong(i)
		}
	}
}

func (c *csvScanner) skipBlanks(i int, separator byte) (int, error) {
	for ; ; i++ {
		if b, err := c.at(i); err != nil || b == separator || b != ' ' && b != '\t' {
			return i, err
		}
	}
}

// bareCell reads an unquoted cell, and returns the index of the byte after it.
func (c *csvScanner) bareCell(start int, separator byte) (found cellSpan, i int, err error) {
	data := c.buf.Unread()
	for i = start; err == nil; data = c.buf.Unread() {
		for i < len(data) && data[i] != separator && !isLineEnd(data[i]) {
			i++
		}
		if i < len(data) {
			break
		}
		err = c.buf.More()
	}
	end := i
	for end > start && (data[end-1] == ' ' || data[end-1] == '\t') {
		end--
	}
	return cellSpan{start: start, end: end}, i, err
}

// quotedCell reads the cell whose opening quote is at index open, and returns the index of the byte
// after it.
func (c *csvScanner) quotedCell(open int, separator byte) (found cellSpan, i int, fault, err error) {
	found, err = c.closeQuote(open)
	switch tooLong := c.buf.TooLong(found.end); {
	case tooLong != nil:
		return found, 0, tooLong, nil
	case errors.Is(err, io.EOF):
		return found, 0, errOpenQuote, nil
	case err != nil:
		return found, 0, nil, err
	}
	if i, err = c.skipBlanks(found.end+1, separator); err == nil && c.buf.Unread()[i] != separator && !isLineEnd(c.buf.Unread()[i]) {
		fault = errAfterQuote
	}
	return found, i, fault, err
}

func (c *csvScanner) closeQuote(open int) (cellSpan, error) {
	found := cellSpan{start: open + 1, end: open + 1}
	for {
		data := c.buf.Unread()
		i := bytes.IndexByte(data[found.end:], '"')
		if i < 0 {
			found.end = len(data)
			if err := c.buf.More(); err != nil {
				return found, err
			}
			continue
		}
		found.end += i
		if next, err := c.at(found.end + 1); err != nil && !errors.Is(err, io.EOF) {
			return found, err
		} else if next != '"' {
			return found, nil
		}
		found.end, found.escaped = found.end+2, true
	}
}

// pass consumes a record that split has found.
func (c *csvScanner) pass(rec splitRecord) {
	data := c.buf.Unread()
	if rec.quoted {
		c.line += countLines(data[:rec.length])
	}
	c.buf.Skip(rec.length)
	if !rec.ended {
		return
	}
	c.skipByte(data[rec.length])
	if c.afterCR && bytes.HasPrefix(c.buf.Unread(), []byte("\n")) {
		c.skipByte('\n')
	}
}

// text returns the content of a cell of record.
func (c *csvScanner) text(record []byte, at cellSpan) []byte {
	text := record[at.start:at.end]
	if !at.escaped {
		return text
	}
	start := len(c.unescaped)
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			i++
		}
		c.unescaped = append(c.unescaped, text[i])
	}
	return c.unescaped[start:]
}
