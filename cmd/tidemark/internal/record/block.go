package record

import (
	"encoding/binary"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// declined marks the rows of a block that the fast path has left to convert.
type declined [scan.BlockRows]bool

// convertBlock is the fast path of convert. It goes a column at a time, which
// spares most calls, and so it takes only cells that teach nothing and need no
// warning, whose order does not matter.
func (c *converter) convertBlock(block *scan.Block, events []Event, cells []cell.Cell, left *declined) {
	if c.formulas != nil || c.conditions != nil {
		for i := range events {
			left[i] = true
		}
		return
	}
	p := c.times[0]
	for i, text := range block.Column(0) {
		t, ok := p.Quick(text)
		event := &events[i]
		event.Line, event.Time, event.Err, left[i] = block.Line+int64(i), t, nil, !ok
	}
	if len(c.times) > 1 {
		for i, text := range block.Column(1) {
			t, ok := c.times[1].Quick(text)
			events[i].Arrival, left[i] = t, left[i] || !ok
		}
	}
	if c.keys == 1 {
		c.blockKeys(block, events, left)
	} else if c.keys > 1 {
		c.blockJoinedKeys(block, events, left)
	}
	for column, v := range c.values {
		c.blockValues(block, v, cells[column:], left)
	}
}

func (c *converter) blockKeys(block *scan.Block, events []Event, left *declined) {
	for i, text := range block.Column(len(c.times)) {
		key, ok := c.quickKey(text, isASCII(text))
		events[i].Key, left[i] = key, left[i] || !ok
	}
}

func (c *converter) blockJoinedKeys(block *scan.Block, events []Event, left *declined) {
	for i := range events {
		block.Row(i, &c.row)
		key, ok := c.quickKey(c.joinKey(false))
		events[i].Key, left[i] = key, left[i] || !ok
	}
}

func (c *converter) blockValues(block *scan.Block, v *valueColumn, cells []cell.Cell, left *declined) {
	width, mark, typ := len(c.values), v.mark, v.typ
	if block.Kind(v.field) == scan.Number {
		mark = number.Point
	}
	usable := v.plainIsNumber && mark != undecidable && !v.isText(block.Kind(v.field))
	for i, text := range block.Column(v.field) {
		n, ok := number.Plain(text, mark)
		ok = ok && usable && (typ != cell.Any || number.Unmistakable(text))
		switch into := &cells[i*width]; {
		case ok && n.Whole:
			*into = cell.OfInt(n.Int)
		case ok && typ != cell.Integer:
			*into = cell.OfFloat(n.Float)
		case len(text) == 0:
			*into = cell.Cell{}
		default:
			left[i] = true
		}
	}
}

func isASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(text)
	}
	for _, c := range text {
		all |= uint64(c)
	}
	return all&0x8080808080808080 == 0
}
