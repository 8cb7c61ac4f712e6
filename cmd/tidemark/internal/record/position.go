package record

import (
	"bytes"
	"errors"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/spec/number"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

// positionFrame labels the frame of a position, whose layout is in docs/input.md.
const positionFrame = "input position"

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
	_ = codec.Write(&frame, positionFrame, 1, func(e *codec.Encoder) {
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
func (c *converter) decodePosition(frame []byte, move func(scan.Cursor) error) error {
	p := position{times: make([]stamp.State, len(c.times)), marks: make([]number.Mark, len(c.values))}
	err := codec.Read(bytes.NewReader(frame), positionFrame, p.decodeV1)
	if err == nil {
		err = move(p.at)
	}
	if err != nil {
		return err
	}
	for i, parser := range c.times {
		parser.State = p.times[i]
	}
	for i, v := range c.values {
		v.mark = p.marks[i]
	}
	return nil
}

// position is a place in the input, and what was learned on the way there.
type position struct {
	at    scan.Cursor
	times []stamp.State
	marks []number.Mark
}

func (p *position) decodeV1(d *codec.Decoder) {
	p.at = scan.Cursor{Offset: d.Int(), Line: d.Int(), AfterCR: d.Bool()}
	d.Check(p.at.Offset >= 0, "an offset is negative")
	for range d.Len() {
		p.at.Learned = append(p.at.Learned, int(d.Int()))
	}
	d.Check(d.Len() == len(p.times), "it has other time columns")
	for i := range p.times {
		p.times[i] = stamp.State{Unit: uint8(d.Uint()), Order: stamp.Order(d.Uint()), Dated: d.Bool()}
		d.Check(p.times[i].Valid(), "a time format is unknown")
	}
	d.Check(d.Len() == len(p.marks), "it has other value columns")
	for i := range p.marks {
		mark := number.Mark(d.Uint())
		p.marks[i] = mark
		d.Check(mark == 0 || mark == number.Point || mark == number.Comma || mark == undecidable, "a decimal mark is unknown")
	}
}
