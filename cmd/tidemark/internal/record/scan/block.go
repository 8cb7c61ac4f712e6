package scan

import (
	"bytes"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// BlockRows is the maximum number of rows in a block.
const BlockRows = 256

// Fields has one wanted field of each row of a block.
type Fields [BlockRows]Field

// Block holds several records, to be read one column at a time. A block filled by Scanner.NextBlock
// refers to the scanner's memory, and is valid until the scanner's next call. A block filled by Add
// owns its memory.
type Block struct {
	// Rows is the number of rows, and Length is their size in bytes.
	Rows, Length int

	plain
	line    int64 // of the first row
	table   *parquetScanner
	columns []Fields

	// These hold the rows that Add has copied.
	added []Row // without their Fields
	room  []byte
}

// Reset empties b, and sets its number of wanted fields.
func (b *Block) Reset(fields int) {
	b.Rows, b.Length, b.table, b.added, b.room = 0, 0, nil, b.added[:0], b.room[:0]
	b.columns = slices.Grow(b.columns[:0], fields)[:fields]
}

// Column returns one field of every row. Only the given rows are certain to be set.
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

// Row returns record i, without its Fields.
func (b *Block) Row(i int) Row {
	switch {
	case len(b.added) > 0:
		return b.added[i]
	case b.table != nil:
		return Row{Line: b.line + int64(i)}
	}
	return Row{Line: b.line + int64(i), Text: b.text[b.bounds[i*b.stride] : b.bounds[(i+1)*b.stride-1]-1]}
}

// Lines sets lines[i] to base plus the line number of row from+i.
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

// Regular reports whether the block came from NextBlock. Its rows are then on consecutive lines,
// and none has a Fault.
func (b *Block) Regular() bool { return len(b.added) == 0 }

// Add appends a copy of a row. b must be empty, or filled only by Add.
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

func (b *Block) keep(text []byte) []byte {
	b.room = append(b.room, text...)
	return slices.Clip(b.room[len(b.room)-len(text):])
}

// Detach copies b's data out of the scanner's memory, so that the scanner can read further.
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

// AllRows holds 0, 1, 2 and so on, so that a slice of it selects a run of rows.
var AllRows = func() (rows [BlockRows]uint8) {
	for i := range rows {
		rows[i] = uint8(i)
	}
	return rows
}()
