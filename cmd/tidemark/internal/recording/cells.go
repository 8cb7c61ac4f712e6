package recording

import (
	"math"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

const (
	cellsPerChunk = 1 << 12
	// sharedTexts bounds the search for repeats, which does not pay in a column of ids.
	sharedTexts = 1 << 16
)

// cellTable holds rows of cells in 9 bytes a cell, where a cell.Cell takes 32.
type cellTable struct {
	width, rows int
	chunks      []*cellChunk
	texts       []string
	textPlaces  map[string]uint64
	spare       []cell.Cell
}

type cellChunk struct {
	bits  [cellsPerChunk]uint64
	kinds [cellsPerChunk]cell.Kind
}

// add returns the number of the new row.
func (t *cellTable) add(cells []cell.Cell) Row {
	for i, c := range cells {
		n := t.rows*t.width + i
		if n%cellsPerChunk == 0 {
			t.chunks = append(t.chunks, new(cellChunk))
		}
		chunk := t.chunks[n/cellsPerChunk]
		chunk.kinds[n%cellsPerChunk], chunk.bits[n%cellsPerChunk] = c.Kind, t.pack(c)
	}
	t.rows++
	return Row(t.rows - 1)
}

func (t *cellTable) pack(c cell.Cell) uint64 {
	switch c.Kind {
	case cell.Int, cell.Uint:
		return c.Uint()
	case cell.Float:
		return math.Float64bits(c.Float())
	case cell.Text:
		place, known := t.textPlaces[c.Text()]
		if !known {
			place, t.texts = uint64(len(t.texts)), append(t.texts, c.Text())
			if len(t.textPlaces) < sharedTexts {
				t.textPlaces[c.Text()] = place
			}
		}
		return place
	}
	return 0
}

// cells returns a row in memory of its own, as an operator may look at two at once.
func (t *cellTable) cells(row Row) []cell.Cell {
	if len(t.spare) < t.width {
		t.spare = make([]cell.Cell, 256*t.width)
	}
	cells := t.spare[:t.width:t.width]
	t.spare = t.spare[t.width:]
	for i := range cells {
		n := int(row)*t.width + i
		chunk := t.chunks[n/cellsPerChunk]
		switch bits := chunk.bits[n%cellsPerChunk]; chunk.kinds[n%cellsPerChunk] {
		case cell.Int:
			cells[i] = cell.OfInt(int64(bits))
		case cell.Uint:
			cells[i] = cell.OfUint(bits)
		case cell.Float:
			cells[i] = cell.OfFloat(math.Float64frombits(bits))
		case cell.Text:
			cells[i] = cell.OfText(t.texts[bits])
		}
	}
	return cells
}
