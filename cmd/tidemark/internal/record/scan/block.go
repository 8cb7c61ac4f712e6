package scan

import (
	"bytes"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// BlockRows is the most rows that a block has.
const BlockRows = 256

// Fields has one wanted field of each row of a block.
type Fields [BlockRows]Field

// Block is some records, to be read a column at a time. One from Scanner.NextBlock refers to the
// scanner's memory, and is valid until that is next called. One that Add has made has its own.
type Block struct {
	// Length is that of the Rows in bytes.
	Rows, Length int

	plain
	line    int64 // of the first row
	table   *parquetScanner
	columns []Fields

	// These are of the rows that were added.
	added []Row // without their Fields
	room  []byte
}

// Reset leaves b without rows, for so many wanted fields.
func (b *Block) Reset(fields int) {
	b.Rows, b.Length, b.table, b.added, b.room = 0, 0, nil, b.added[:0], b.room[:0]
	b.columns = slices.Grow(b.columns[:0], fields)[:fields]
}

// Column returns a field, which is set for the given rows.
func (b *Block) Column(field int, rows []uint8) *Fields {
	switch into := &b.columns[field]; {
	case len(b.added) > 0:
	case b.table != nil:
		b.table.column(field, rows, into[:])
	default:
		b.column(field, rows, into)
	}
	return &b.columns[field]
}

// Entries returns the dictionary of a field, if it has one.
func (b *Block) Entries(field int) cell.Entries {
	if !b.Regular() || b.table == nil || b.table.sources[field] == nil {
		return cell.Entries{}
	}
	l := b.table.sources[field]
	return cell.Entries{Dictionary: l.page.dictionary, OfRow: &l.places}
}

// Row returns all of a record but its fields.
func (b *Block) Row(i int) Row {
	switch {
	case len(b.added) > 0:
		return b.added[i]
	case b.table != nil:
		return Row{Line: b.line + int64(i)}
	}
	return Row{Line: b.line + int64(i), Text: b.text[b.bounds[i*b.stride] : b.bounds[(i+1)*b.stride-1]-1]}
}

// Lines sets the line of each row from one on, counted from a base.
func (b *Block) Lines(from int, base int64, lines []int64) {
	if !b.Regular() {
		for i := range lines {
			lines[i] = base + b.added[from+i].Line
		}
		return
	}
	for i, first := 0, base+b.line+int64(from); i < len(lines); i++ {
		lines[i] = first + int64(i)
	}
}

// Regular reports whether the rows are on one line after the other, and none has a Fault.
func (b *Block) Regular() bool { return len(b.added) == 0 }

// Add appends a copy of a row, to a block that only Add has filled.
func (b *Block) Add(row *Row) {
	b.added = append(b.added, Row{Line: row.Line, Text: b.keep(row.Text), Fault: row.Fault})
	for field := range b.columns {
		into := &b.columns[field][b.Rows]
		if *into = (Field{}); row.Fault == nil {
			*into = row.Fields[field]
			into.Text = b.keep(into.Text)
		}
	}
	b.Rows, b.Length = b.Rows+1, len(b.room)
}

// Borrow makes b the block of one sound row, whose memory it shares.
func (b *Block) Borrow(row *Row) {
	b.Reset(len(row.Fields))
	b.Rows, b.added = 1, append(b.added, Row{})
	b.added[0].Line, b.added[0].Text = row.Line, row.Text
	for field := range row.Fields {
		from, into := &row.Fields[field], &b.columns[field][0]
		into.Text, into.Kind, into.Bits = from.Text, from.Kind, from.Bits
	}
}

func (b *Block) keep(text []byte) []byte {
	b.room = append(b.room, text...)
	return slices.Clip(b.room[len(b.room)-len(text):])
}

// Detach gives b its own memory, so that the scanner may read on.
func (b *Block) Detach() {
	if !b.Regular() {
		return
	}
	rows := AllRows[:b.Rows]
	for field := range b.columns {
		fields := b.Column(field, rows)
		for _, row := range rows {
			fields[row].Text = b.keep(fields[row].Text)
		}
	}
	added := b.added
	for i := range rows {
		row := b.Row(i)
		row.Text = bytes.Clone(row.Text)
		added = append(added, row)
	}
	b.added = added
}

// AllRows counts from 0, so that a part of it selects a run of rows.
var AllRows = func() (rows [BlockRows]uint8) {
	for i := range rows {
		rows[i] = uint8(i)
	}
	return rows
}()
