package codec

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/snapshot"
)

// Decoder reads what an Encoder wrote. After the first error every read gives
// zero, so loops over a Len end by themselves.
type Decoder struct {
	// Version is the operator's format version, while a key is being read. An accumulator's encoding may depend on
	// it.
	Version int

	data []byte
	err  error
}

// NewDecoder returns a decoder of payload.
func NewDecoder(payload []byte) *Decoder { return &Decoder{data: payload} }

// OK reports whether all reads so far have succeeded.
func (d *Decoder) OK() bool { return d.err == nil }

// More reports whether there is more to read. After an error there is not.
func (d *Decoder) More() bool { return len(d.data) > 0 }

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

// Finish returns the first error. Unread bytes count as an error.
func (d *Decoder) Finish() error {
	d.Check(len(d.data) == 0, "bytes are left over")
	return d.err
}

// Fail records err, unless it is nil or there is an earlier one.
func (d *Decoder) Fail(err error) {
	if d.err == nil && err != nil {
		d.data, d.err = nil, err
	}
}

// Check records that the snapshot is corrupt unless ok, and returns d.OK().
func (d *Decoder) Check(ok bool, fault string) bool {
	if !ok && d.err == nil {
		d.Fail(fmt.Errorf("%w: %s", snapshot.ErrCorrupt, fault))
	}
	return d.err == nil
}

// Uint reads an unsigned varint.
func (d *Decoder) Uint() uint64 {
	n, size := binary.Uvarint(d.data)
	if !d.Check(size > 0, "a number is cut short") {
		return 0
	}
	d.data = d.data[size:]
	return n
}

// Int reads a zigzag varint.
func (d *Decoder) Int() int64 {
	n := d.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Len reads a number of items, which is never more than the bytes left.
func (d *Decoder) Len() int {
	n := d.Uint()
	if !d.Check(n <= uint64(len(d.data)), "a length exceeds the data") {
		return 0
	}
	return int(n)
}

// Time reads a time.
func (d *Decoder) Time() eventtime.Time { return eventtime.Time(d.Int()) }

// Float reads a float.
func (d *Decoder) Float() float64 {
	if !d.Check(len(d.data) >= 8, "a number is cut short") {
		return 0
	}
	bits := binary.LittleEndian.Uint64(d.data)
	d.data = d.data[8:]
	return math.Float64frombits(bits)
}

// Bool reads a flag.
func (d *Decoder) Bool() bool {
	n := d.Uint()
	return d.Check(n <= 1, "a flag is neither true nor false") && n == 1
}

// Bytes reads bytes, which share memory with the payload.
func (d *Decoder) Bytes() []byte {
	n := d.Len()
	b := d.data[:n:n]
	d.data = d.data[n:]
	return b
}

// String reads a string.
func (d *Decoder) String() string { return string(d.Bytes()) }

// Layout reads the layout string of the values that follow (see Of.Layout). It fails with snapshot.ErrOtherJob
// unless that equals ours.
func (d *Decoder) Layout(what, ours string) {
	if theirs := d.String(); theirs != ours {
		d.Fail(fmt.Errorf("%w: its %s are %q, and these are %q", snapshot.ErrOtherJob, what, theirs, ours))
	}
}
