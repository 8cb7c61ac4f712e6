package recording

import (
	"encoding/binary"

	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/simulator"
)

// packing encodes rows of width cells. Each cell is its kind, followed by its bits or its text.
func packing(width int) simulator.Packing[job.Cells] {
	return simulator.Packing[job.Cells]{
		Append: func(data []byte, cells job.Cells) []byte {
			for _, c := range cells {
				switch data = append(data, byte(c.Kind)); c.Kind {
				case cell.Null:
				case cell.Text:
					data = append(binary.AppendUvarint(data, uint64(len(c.Text()))), c.Text()...)
				default:
					data = binary.LittleEndian.AppendUint64(data, c.Uint())
				}
			}
			return data
		},
		Unpack: func(data []byte, rows []job.Cells) {
			var spare job.Cells
			for i := range rows {
				if len(rows[i]) < width { // otherwise reuse the cells of an earlier chunk, which a job does not retain
					if len(spare) == 0 {
						spare = make(job.Cells, width*(len(rows)-i))
					}
					rows[i], spare = spare[:width:width], spare[width:]
				}
				for column := range rows[i] {
					rows[i][column], data = unpackCell(data)
				}
			}
		},
	}
}

func unpackCell(data []byte) (c cell.Cell, rest []byte) {
	switch kind := cell.Kind(data[0]); kind {
	case cell.Null:
		return c, data[1:]
	case cell.Text:
		length, size := binary.Uvarint(data[1:])
		text := data[1+size:]
		return cell.OfText(string(text[:length])), text[length:]
	default:
		return cell.OfBits(kind, binary.LittleEndian.Uint64(data[1:])), data[9:]
	}
}
