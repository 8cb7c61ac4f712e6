package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// plainLine is the fast path of CSV. It reads a line that is wholly buffered, is
// as wide as the header, has no escaped quote, and has a time that starts with a digit.
func (c *csvScanner) plainLine(row *Row) bool {
	data, bounds := c.buf.Unread(), c.bounds
	end, odd := splitPlain(data, c.separator, bounds)
	if end < 0 {
		return false
	}
	fields := row.Fields[:len(c.places)]
	for i, place := range c.places {
		f := &fields[i]
		f.Text, f.Kind = data[bounds[place]:bounds[place+1]-1], String
	}
	if odd {
		unwrap(fields)
	}
	if time := fields[0].Text; len(time) == 0 || time[0]-'0' > 9 {
		return false
	}
	row.Text = data[:end]
	if c.afterCR = data[end] == '\r'; c.afterCR && end+1 < len(data) && data[end+1] == '\n' {
		c.afterCR = false
		end++
	}
	c.buf.Skip(end + 1)
	c.line++
	return true
}

// unwrap takes the quotes or the spaces from round each field.
func unwrap(fields []Field) {
	for i := range fields {
		switch text := fields[i].Text; {
		case len(text) == 0:
		case text[0] == '"':
			fields[i].Text = text[1 : len(text)-1]
		case text[0] <= ' ' || text[len(text)-1] <= ' ':
			fields[i].Text = bytes.Trim(text, " \t")
		}
	}
}

// splitPlain sets bounds to the start of each cell of the first line of data, and
// of one more. It returns the line's length, or -1 if it is not plain, and
// whether it holds any quote or space.
func splitPlain(data []byte, separator byte, bounds []int) (end int, odd bool) {
	n, quotes := 1, 0
	for at := 0; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at : at+8])
		for hits := bytesEqual(word, separator) | bytesBelow(word, '"'+1); hits != 0; hits &= hits - 1 {
			i := at + bits.TrailingZeros64(hits)>>3
			c := data[i]
			if c != separator && !isLineEnd(c) {
				if odd = true; c == '"' {
					quotes++
				}
				continue
			}
			if quotes > 0 {
				if quotes == 1 && c == separator {
					continue // inside quotes, or else the check below will fail
				}
				if quotes != 2 || data[bounds[n-1]] != '"' || data[i-1] != '"' {
					return -1, odd
				}
				quotes = 0
			}
			bounds[n] = i + 1
			if n++; n == len(bounds) && c != separator {
				return i, odd
			} else if n == len(bounds) || c != separator {
				return -1, odd
			}
		}
	}
	return -1, odd
}
