package codec

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/tidemark/tidemark/eventtime"
)

// Encoder appends values to a payload, and keeps the first error.
// The zero value is ready for use.
type Encoder struct {
	data []byte
	err  error

	out     io.Writer // set if the encoder writes a frame
	version uint32
}

// Reset empties the encoder, but keeps its error. Do not call it on the encoder of a frame.
func (e *Encoder) Reset() { e.data = e.data[:0] }

// Size returns the number of bytes so far.
func (e *Encoder) Size() int { return len(e.data) }

// Rewind truncates the payload to an earlier Size, and clears the error. Do not call it on the encoder of a frame.
func (e *Encoder) Rewind(size int) { e.data, e.err = e.data[:size], nil }

// Finish returns the payload, or the first error.
func (e *Encoder) Finish() ([]byte, error) { return e.data, e.err }

// Fail records err, unless it is nil or there is an earlier one.
func (e *Encoder) Fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// Uint adds an unsigned varint.
func (e *Encoder) Uint(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

// Int adds a zigzag varint.
func (e *Encoder) Int(n int64) { e.data = binary.AppendVarint(e.data, n) }

// Len adds the number of items that follow, each of at least one byte.
func (e *Encoder) Len(n int) { e.Uint(uint64(n)) }

// Time adds t.
func (e *Encoder) Time(t eventtime.Time) { e.Int(int64(t)) }

// Float adds the bits of f.
func (e *Encoder) Float(f float64) {
	e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(f))
}

// Bool adds one byte.
func (e *Encoder) Bool(b bool) {
	if b {
		e.Uint(1)
	} else {
		e.Uint(0)
	}
}

// Bytes adds b, after its length.
func (e *Encoder) Bytes(b []byte) {
	e.Len(len(b))
	e.data = append(e.data, b...)
}

// String adds s, after its length.
func (e *Encoder) String(s string) {
	e.Len(len(s))
	e.data = append(e.data, s...)
}
