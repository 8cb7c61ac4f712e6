package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// blockBytes keeps a block in the processor's cache.
const blockBytes = 64 << 10

// plain is the fast path of a Block: lines that are split in place, without copying. In CSV, such a
// line is as wide as the header, has no escaped quote, and has a time that starts with a digit. In
// JSON, it fits the template.
type plain struct {
	text   []byte
	places []int // of the wanted fields, or -1 for one that is absent
	// bounds holds stride offsets for each row: the start of each cell, and where a further cell
	// would start.
	bounds []int32
	stride int
	// wrapped is true if some cell may have quotes or spaces around it.
	wrapped bool
	kinds   []Kind // of the wanted fields; nil for CSV
}

func (p *plain) column(field int, rows []uint8, into *Fields) {
	if p.places[field] < 0 {
		clear(into[:])
		return
	}
	text, bounds, stride, kind := p.text, p.bounds[p.places[field]:], p.stride, String
	if p.kinds != nil {
		kind = p.kinds[field]
	}
	for _, row := range rows {
		f, at := &into[row], int(row)*stride
		f.Text, f.Kind = text[bounds[at]:bounds[at+1]-1], kind
	}
	for i := 0; i < len(rows) && p.wrapped; i++ { // a separate loop, because a call would slow the one above
		into[rows[i]].Text = unwrap(into[rows[i]].Text)
	}
}

// unwrap removes the quotes or the spaces around a cell.
func unwrap(cell []byte) []byte {
	switch {
	case len(cell) == 0:
	case cell[0] == '"':
		return cell[1 : len(cell)-1]
	case cell[0] <= ' ' || cell[len(cell)-1] <= ' ':
		return bytes.Trim(cell, " \t")
	}
	return cell
}

// open starts a block at the next line.
func (b *Block) open(l *lines, places []int, stride int) {
	text, size := l.buf.Unread(), stride*min(BlockRows, 1+blockBytes/stride)
	b.line, b.plain = l.line, plain{
		text:   text[:min(len(text), blockBytes, l.buf.MaxRecord())],
		places: places, stride: stride, bounds: slices.Grow(b.bounds[:0], size)[:size],
	}
}

// take adds the line that ends at end, where at least one more byte follows.
func (b *Block) take(end int) {
	if b.Length = end + 1; b.text[end] == '\r' && b.text[b.Length] == '\n' {
		b.Length++
	}
	b.Rows++
}

func (b *Block) close(l *lines) {
	if b.bounds = b.bounds[:b.Rows*b.stride]; b.Rows > 0 {
		l.buf.Skip(b.Length)
		l.line, l.afterCR = l.line+int64(b.Rows), false
	}
}

func (c *csvScanner) NextBlock(b *Block) {
	if c.cfg.Names[0][0]-'0' <= 9 || c.picks != nil {
		return // a repeated header would look like a row, or the fields are inside the cells
	}
	b.open(&c.lines, c.places, c.width+c.unnamed+1)
	text, time := b.text, b.places[0]
	for room := b.bounds; len(room) >= b.stride; room = room[b.stride:] {
		bounds := room[:b.stride]
		end := b.splitLine(b.Length, c.separator, bounds)
		if end < 0 || end+1 >= len(text) { // an LF may yet follow a CR
			break
		}
		if at := bounds[time]; text[at]-'0' > 9 && (text[at] != '"' || text[at+1]-'0' > 9) {
			break
		}
		b.take(end)
		c.begun = true
	}
	b.close(&c.lines)
}

// splitLine fills bounds for the line at start. It returns the line's end, or -1 if it does not fit
// them.
func (b *Block) splitLine(start int, separator byte, bounds []int32) (end int) {
	text, n, quotes := b.text, 1, 0
	bounds[0] = int32(start)
	for at := start; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8 : at+8])
		for hits := bytesEqual(word, separator) | bytesBelow(word, '"'+1); hits != 0; hits &= hits - 1 {
			i := at + bits.TrailingZeros64(hits)>>3
			c := text[i]
			if c != separator && !isLineEnd(c) {
				if b.wrapped = true; c == '"' {
					quotes++
				}
				continue
			}
			if quotes > 0 {
				if quotes == 1 && c == separator {
					continue // inside quotes, or else the check below will fail
				}
				if quotes != 2 || text[bounds[n-1]] != '"' || text[i-1] != '"' {
					return -1
				}
				quotes = 0
			}
			bounds[n] = int32(i + 1)
			if n++; n == len(bounds) && c != separator {
				return i
			} else if n == len(bounds) || c != separator {
				return -1
			}
		}
	}
	return -1
}
