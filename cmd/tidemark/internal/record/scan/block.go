package scan

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

const (
	// BlockRows is the most rows that a block has.
	BlockRows = 256
	// blockBytes keeps a block in the processor's cache.
	blockBytes = 64 << 10
)

// Block is some plain lines, which are the fast path. In CSV they are as wide as
// the header, hold no escaped quote, and have a time that starts with a digit. In
// JSON they fit a template. In Parquet they are any rows.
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
	kinds   []Kind // of the wanted fields; nil for CSV
	// table, if set, has the rows, and the fields that are not text.
	table *parquetScanner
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

// Kind returns that of a wanted field.
func (b *Block) Kind(field int) Kind {
	if b.kinds == nil {
		return String
	}
	return b.kinds[field]
}

// Native returns the Bits of a field whose kind has them, and which rows have none.
func (b *Block) Native(field int) (bits []uint64, null []bool) {
	l := b.table.sources[field]
	return l.bits[:b.Rows], l.null[:b.Rows]
}

// Run returns the texts of a field, one after the other, if they lie so.
func (b *Block) Run(field int) (texts []byte, ok bool) {
	if b.table == nil {
		return nil, false
	}
	at := b.places[field]
	return b.text[b.bounds[at] : b.bounds[at+1+(b.Rows-1)*b.stride]-1], true
}

// Text returns the line of row i.
func (b *Block) Text(i int) []byte {
	return b.text[b.bounds[i*b.stride] : b.bounds[(i+1)*b.stride-1]-1]
}

// Row sets row to row i, as Scanner.Next would have.
func (b *Block) Row(i int, row *Row) {
	if b.table != nil {
		b.table.rowAt(i-b.Rows, row)
		return
	}
	bounds := b.bounds[i*b.stride:]
	row.Offset, row.Line, row.Text, row.Fault = b.offset+int64(bounds[0]), b.Line+int64(i), b.Text(i), nil
	for field, place := range b.places {
		text := b.text[bounds[place] : bounds[place+1]-1]
		if b.wrapped {
			text = unwrap(text)
		}
		row.Fields[field] = Field{Text: text, Kind: b.Kind(field)}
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

// open starts a block at the next line.
func (b *Block) open(l *lines, places []int, stride int) {
	text, size := l.buf.Unread(), stride*min(BlockRows, 1+blockBytes/stride)
	*b = Block{
		Line: l.line, offset: l.buf.Offset(), text: text[:min(len(text), blockBytes, l.buf.MaxRecord())],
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
	if b.Rows = 0; c.cfg.Names[0][0]-'0' <= 9 || c.picks != nil {
		return // another header would pass for a row, or the cells are not the fields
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
	}
	b.close(&c.lines)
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
