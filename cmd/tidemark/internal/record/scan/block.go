package scan

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
)

const (
	// BlockRows is the most rows that a block has.
	BlockRows = 256
	// blockBytes keeps a block in the processor's cache.
	blockBytes = 64 << 10
)

// Block is a run of plain CSV lines, which are the fast path: they are as wide
// as the header, hold no escaped quote, and have a time that starts with a digit.
// It is valid until the scanner is next called.
type Block struct {
	// Length is that of the Rows in bytes.
	Rows, Length int
	// Line is that of the first row.
	Line int64

	offset int64
	text   []byte
	places []int
	// bounds holds, for each row, where each cell starts, and where one more would.
	bounds []int32
	stride int
	// wrapped means that some cell may have quotes or spaces round it.
	wrapped bool
}

// Column yields each row's index and its text of one wanted field.
func (b *Block) Column(field int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		text, bounds, stride, wrapped := b.text, b.bounds, b.stride, b.wrapped
		for i, at := 0, b.places[field]; at+1 < len(bounds); i, at = i+1, at+stride {
			cell := text[bounds[at] : bounds[at+1]-1]
			if wrapped {
				cell = unwrap(cell)
			}
			if !yield(i, cell) {
				return
			}
		}
	}
}

// Text returns the line of row i.
func (b *Block) Text(i int) []byte {
	return b.text[b.bounds[i*b.stride] : b.bounds[(i+1)*b.stride-1]-1]
}

// Row sets row to row i, as Scanner.Next would have.
func (b *Block) Row(i int, row *Row) {
	bounds := b.bounds[i*b.stride:]
	row.Offset, row.Line, row.Text, row.Fault = b.offset+int64(bounds[0]), b.Line+int64(i), b.Text(i), nil
	for field, place := range b.places {
		row.Fields[field] = Field{Text: unwrap(b.text[bounds[place] : bounds[place+1]-1]), Kind: String}
	}
}

// unwrap takes the quotes or the spaces from round a cell.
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

func (c *csvScanner) NextBlock(b *Block) {
	b.Rows, b.Line, b.offset, b.wrapped = 0, c.line, c.buf.Offset(), false
	if name := c.cfg.Names[0]; name[0]-'0' <= 9 {
		return // another header would pass for a row
	}
	text := c.buf.Unread()
	b.text = text[:min(len(text), blockBytes, c.buf.MaxRecord())]
	b.places, b.stride = c.places, c.width+c.unnamed+1
	size := b.stride * min(BlockRows, 1+blockBytes/b.stride)
	if cap(b.bounds) < size {
		b.bounds = make([]int32, size)
	}
	b.bounds = b.bounds[:size]
	b.Length = b.split(c.separator)
	if b.bounds = b.bounds[:b.Rows*b.stride]; b.Rows > 0 {
		c.buf.Skip(b.Length)
		c.line, c.afterCR = c.line+int64(b.Rows), false
	}
}

// split takes lines while they are plain, and returns their length.
func (b *Block) split(separator byte) (length int) {
	text, stride, time := b.text, b.stride, b.places[0]
	for room := b.bounds; len(room) >= stride; room = room[stride:] {
		bounds := room[:stride]
		end := b.splitLine(length, separator, bounds)
		if end < 0 || end+1 >= len(text) { // an LF may yet follow a CR
			break
		}
		if at := bounds[time]; text[at]-'0' > 9 && (text[at] != '"' || text[at+1]-'0' > 9) {
			break
		}
		if length = end + 1; text[end] == '\r' && text[length] == '\n' {
			length++
		}
		b.Rows++
	}
	return length
}

// splitLine fills bounds for the line at start. It returns the line's end, or -1 if it does not fit them.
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
