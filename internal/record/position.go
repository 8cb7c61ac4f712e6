package record

import (
	"bytes"
	"errors"

	"github.com/tidemark/tidemark/internal/codec"
	"github.com/tidemark/tidemark/internal/record/number"
	"github.com/tidemark/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/record/stamp"
)

// positionJob labels the frame of a position, whose layout is in docs/input.md.
const positionJob = "input position"

// Resume makes the reader go on from a [Batch.Position] of the same file and
// options, as the reader that got there would have. Call it before Batches.
// The file is read again up to there, but not parsed.
func (r *Reader) Resume(position []byte) error {
	if r.Live() {
		return &Error{File: r.file, Err: errors.New("cannot resume a stream; give a file")}
	}
	return r.decodePosition(position, func(at scan.Cursor) error {
		r.resumeAt = &at
		return nil
	})
}

func (c *converter) encodePosition(at scan.Cursor) []byte {
	var frame bytes.Buffer
	// Neither these fields nor a buffer can fail.
	_ = codec.Write(&frame, positionJob, func(e *codec.Encoder) {
		e.Int(at.Offset)
		e.Int(at.Line)
		e.Bool(at.AfterCR)
		e.Len(len(at.Learned))
		for _, n := range at.Learned {
			e.Int(int64(n))
		}
		e.Len(len(c.times))
		for _, p := range c.times {
			e.Uint(uint64(p.State.Unit))
			e.Uint(uint64(p.State.Order))
			e.Bool(p.State.Dated)
		}
		e.Len(len(c.values))
		for _, v := range c.values {
			e.Uint(uint64(v.mark))
		}
	})
	return frame.Bytes()
}

// decodePosition gives the cursor of a position to move and, if all is well, takes on the rest.
func (c *converter) decodePosition(position []byte, move func(scan.Cursor) error) error {
	var at scan.Cursor
	states, columnMarks := make([]stamp.State, len(c.times)), make([]number.Mark, len(c.values))
	err := codec.Read(bytes.NewReader(position), positionJob, func(d *codec.Decoder) {
		at = scan.Cursor{Offset: d.Int(), Line: d.Int(), AfterCR: d.Bool()}
		d.Check(at.Offset >= 0, "an offset is negative")
		for range d.Len() {
			at.Learned = append(at.Learned, int(d.Int()))
		}
		d.Check(d.Len() == len(states), "it has other time columns")
		for i := range states {
			states[i] = stamp.State{Unit: uint8(d.Uint()), Order: stamp.Order(d.Uint()), Dated: d.Bool()}
			d.Check(states[i].Valid(), "a time format is unknown")
		}
		d.Check(d.Len() == len(columnMarks), "it has other value columns")
		for i := range columnMarks {
			mark := number.Mark(d.Uint())
			columnMarks[i] = mark
			d.Check(mark == 0 || mark == number.Point || mark == number.Comma || mark == undecidable, "a decimal mark is unknown")
		}
	})
	if err == nil {
		err = move(at)
	}
	if err != nil {
		return err
	}
	for i, p := range c.times {
		p.State = states[i]
	}
	for i, v := range c.values {
		v.mark = columnMarks[i]
	}
	return nil
}
