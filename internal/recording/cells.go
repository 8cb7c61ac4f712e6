package recording

import (
	"math"

	"github.com/tidemark/tidemark/internal/record"
)

const (
	cellsPerChunk = 1 << 12
	// sharedTexts bounds the search for repeats, which does not pay in a column of ids.
	sharedTexts = 1 << 16
)

// cellTable holds rows of cells in 9 bytes a cell, where a record.Cell takes 32.
type cellTable struct {
	width, rows int
	chunks      []*cellChunk
	texts       []string
	textPlaces  map[string]uint64
	spare       []record.Cell
}

type cellChunk struct {
	bits  [cellsPerChunk]uint64
	kinds [cellsPerChunk]record.Kind
}

// add returns the number of the new row.
func (t *cellTable) add(cells []record.Cell) Row {
	for i, cell := range cells {
		n := t.rows*t.width + i
		if n%cellsPerChunk == 0 {
			t.chunks = append(t.chunks, new(cellChunk))
		}
		chunk := t.chunks[n/cellsPerChunk]
		chunk.kinds[n%cellsPerChunk], chunk.bits[n%cellsPerChunk] = cell.Kind, t.pack(cell)
	}
	t.rows++
	return Row(t.rows - 1)
}

func (t *cellTable) pack(cell record.Cell) uint64 {
	switch cell.Kind {
	case record.Int:
		return uint64(cell.Int())
	case record.Float:
		return math.Float64bits(cell.Float())
	case record.Text:
		place, known := t.textPlaces[cell.Text()]
		if !known {
			place, t.texts = uint64(len(t.texts)), append(t.texts, cell.Text())
			if len(t.textPlaces) < sharedTexts {
				t.textPlaces[cell.Text()] = place
			}
		}
		return place
	}
	return 0
}

// cells returns a row in memory of its own, as an operator may look at two at once.
func (t *cellTable) cells(row Row) []record.Cell {
	if len(t.spare) < t.width {
		t.spare = make([]record.Cell, 256*t.width)
	}
	cells := t.spare[:t.width:t.width]
	t.spare = t.spare[t.width:]
	for i := range cells {
		n := int(row)*t.width + i
		chunk := t.chunks[n/cellsPerChunk]
		switch bits := chunk.bits[n%cellsPerChunk]; chunk.kinds[n%cellsPerChunk] {
		case record.Int:
			cells[i] = record.IntCell(int64(bits))
		case record.Float:
			cells[i] = record.FloatCell(math.Float64frombits(bits))
		case record.Text:
			cells[i] = record.TextCell(t.texts[bits])
		}
	}
	return cells
}
