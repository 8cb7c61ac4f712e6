package record

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/number"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

// positionFrame labels the frame of a position, whose layout is in docs/formats.md.
const positionFrame = "input position"

var (
	intsCodec   = codec.For[[]int]()
	linesCodec  = codec.For[[]int64]()
	flagsCodec  = codec.For[[]bool]()
	schemaCodec = codec.For[[]format]()
)

// position is a place in the input, with the formats that had been inferred up to there.
type position struct {
	at scan.Cursor
	// schema holds each column's format. byUse is true for versions 1 and 2, which stored a format
	// for each use of a column.
	schema      []format
	byUse       bool
	earlierMark number.Mark

	blanked     int64
	linesBefore []int64
	had         []bool
}

// format is what has been inferred about a column.
type format struct {
	mark  number.Mark `tidemark:"1"`
	time  stamp.State `tidemark:"2"`
	folds stamp.Folds `tidemark:"3"`
}

// schemaIn returns the columns' formats. It reuses schema, unless that is nil.
func (c *converter) schemaIn(schema []format) []format {
	if schema == nil {
		schema = make([]format, len(c.columns))
	}
	for i, col := range c.columns {
		f := &schema[i]
		if f.mark = col.mark; col.times != nil {
			f.time = col.times.State
			f.folds = col.times.folds
		}
	}
	return schema
}

// takeSchema restores the columns' formats, except those that the options set.
func (c *converter) takeSchema(schema []format) {
	for i, col := range c.columns {
		if col.mark = cmp.Or(c.givenMark, schema[i].mark); col.times != nil {
			col.times.Restore(schema[i].time)
			col.times.folds = schema[i].folds
		}
	}
}

func (p position) encode() []byte {
	var frame bytes.Buffer
	// Encoding these fields into a buffer cannot fail.
	_ = codec.Write(&frame, positionFrame, 3, func(e *codec.Encoder) {
		e.Int(p.at.Offset)
		e.Int(p.at.Line)
		e.Bool(p.at.AfterCR)
		intsCodec.Encode(e, &p.at.Learned)
		schemaCodec.Encode(e, &p.schema)
		e.Uint(uint64(p.earlierMark))
		e.Int(p.blanked)
		linesCodec.Encode(e, &p.linesBefore)
		flagsCodec.Encode(e, &p.had)
	})
	return frame.Bytes()
}

// decodePosition decodes a position of any version. It does not change c.
func (c *converter) decodePosition(frame io.Reader) (p position, err error) {
	decode := func(version int) func(*codec.Decoder) {
		return func(d *codec.Decoder) {
			p.at = scan.Cursor{Offset: d.Int(), Line: d.Int(), AfterCR: d.Bool()}
			intsCodec.Decode(d, &p.at.Learned)
			if p.byUse = version < 3; p.byUse {
				c.decodeUses(d, version, &p)
			} else {
				schemaCodec.Decode(d, &p.schema)
				p.earlierMark = number.Mark(d.Uint())
			}
			if version > 1 {
				p.blanked = d.Int()
				linesCodec.Decode(d, &p.linesBefore)
				flagsCodec.Decode(d, &p.had)
			}
			d.Check(p.at.Offset >= 0 && len(p.schema) == len(c.columns), "it has other columns")
			d.Check(isMark(p.earlierMark) && !slices.ContainsFunc(p.schema, func(f format) bool { return !isMark(f.mark) || !f.time.Valid() }), "a format is unknown")
		}
	}
	err = codec.Read(frame, positionFrame, decode(1), decode(2), decode(3))
	return p, err
}

func isMark(m number.Mark) bool {
	return m == 0 || m == number.Point || m == number.Comma || m == undecidable
}

// decodeUses reads the formats of versions 1 and 2: those of the time columns, and then the decimal
// marks of the job's values and of its expressions' operands.
func (c *converter) decodeUses(d *codec.Decoder, version int, p *position) {
	p.schema = make([]format, len(c.columns))
	formatOf := func(col *column) *format { return &p.schema[slices.Index(c.columns, col)] }
	d.Check(d.Len() == len(c.times), "it has other time columns")
	for _, t := range c.times {
		formatOf(t.column).time = stamp.State{Unit: uint8(d.Uint()), Order: stamp.Order(d.Uint()), Dated: d.Bool()}
	}
	for i, n := 0, d.Len(); i < n && d.OK(); i++ {
		switch mark := number.Mark(d.Uint()); {
		case mark == 0 || mark == undecidable:
		case i >= len(c.values):
			p.earlierMark = mark
		case c.values[i].Type != cell.Any || mark == number.Comma: // in an Any column, a point may be only the default
			formatOf(c.values[i].column).mark = mark
		}
	}
	for i := 0; i < len(c.times) && version > 1; i++ {
		if month := d.Int(); month > 0 && d.Check(month < 12*10_000, "a year is out of range") {
			formatOf(c.times[i].column).time.Years = stamp.YearsAt(int(month))
		}
	}
}
