package intake

import (
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
)

const (
	readSize = 256 << 10
	noHold   = -1
)

// Config says how to read an input.
type Config struct {
	// Encoding is nil for UTF-8. A byte order mark in the input overrides it, unless OwnMark says
	// that the encoding interprets the mark itself.
	Encoding encoding.Encoding
	OwnMark  bool
	// MaxRecord is the length of the longest record, in bytes of text. It also
	// bounds how far a reader can look ahead in a live input.
	MaxRecord int
	// BeforeWait, if set, is called before each read from a live input.
	BeforeWait func()
}

// Buffer holds a sliding part of an input's text. Offsets count bytes of that text, after
// decompression and decoding.
type Buffer struct {
	in   *Input
	cfg  Config
	text io.Reader // nil until the first read
	err  error     // the error that ended text

	data []byte
	next int   // the first unread byte of data
	base int64 // the offset of data[0]
	hold int64
}

// NewBuffer returns an empty buffer at the start of in.
func NewBuffer(in *Input, cfg Config) *Buffer { return &Buffer{in: in, cfg: cfg, hold: noHold} }

// Load makes text the whole input.
func (b *Buffer) Load(text []byte) { b.data, b.next, b.base, b.err = text, 0, 0, io.EOF }

// Live reports whether reads may have to wait.
func (b *Buffer) Live() bool { return b.in.Live() }

// Unread returns the buffered text from the offset on. It is valid until the
// next call of More or MoveTo.
func (b *Buffer) Unread() []byte { return b.data[b.next:] }

// Skip moves the offset on by n buffered bytes.
func (b *Buffer) Skip(n int) { b.next += n }

// Offset returns the place of the first unread byte.
func (b *Buffer) Offset() int64 { return b.base + int64(b.next) }

// Hold guarantees that MoveTo can return to offset, which must still be buffered, until release is
// called.
func (b *Buffer) Hold(offset int64) (release func()) {
	if b.hold != noHold { // an earlier hold covers this offset
		return func() {}
	}
	b.hold = offset
	return func() { b.hold = noHold }
}

// Overheld reports whether a hold on a live input is keeping more than MaxRecord bytes in memory.
func (b *Buffer) Overheld() bool {
	return b.Live() && b.hold != noHold && b.Offset()-b.hold > int64(b.cfg.MaxRecord)
}

// MaxRecord returns the length of the longest record.
func (b *Buffer) MaxRecord() int { return b.cfg.MaxRecord }

// TooLong returns an error if a record of n bytes is over the limit.
func (b *Buffer) TooLong(n int) error {
	if n <= b.cfg.MaxRecord {
		return nil
	}
	return fmt.Errorf("the record is %w of %d bytes; if no quote or bracket was left open, raise --max-line",
		ErrLimit, b.cfg.MaxRecord)
}

// More adds at least one byte to the unread text, or returns an error, which is
// io.EOF at the end. The unread text must be the start of one record.
func (b *Buffer) More() error {
	if err := b.TooLong(len(b.Unread())); err != nil {
		return err
	}
	if b.Overheld() {
		return fmt.Errorf("looking ahead is %w of %d bytes; raise --max-line", ErrLimit, b.cfg.MaxRecord)
	}
	if b.text == nil && b.err == nil {
		b.text, b.err = decode(b.in.open(), b.cfg)
	}
	for b.err == nil {
		if b.Live() && b.cfg.BeforeWait != nil {
			b.cfg.BeforeWait()
		}
		b.makeRoom()
		var n int
		n, b.err = b.text.Read(b.data[len(b.data):cap(b.data)])
		if b.data = b.data[:len(b.data)+n]; n > 0 {
			return nil
		}
	}
	return b.err
}

func (b *Buffer) makeRoom() {
	if cap(b.data)-len(b.data) >= readSize/4 {
		return
	}
	const worthHolding = 4 * readSize // beyond this, it is cheaper to read a file again
	if b.hold < b.base || !b.Live() && b.Offset()-b.hold > worthHolding {
		b.hold = noHold
	}
	drop := b.next
	if b.hold != noHold {
		drop = int(b.hold - b.base)
	}
	kept, room := b.data[drop:], b.data[:0]
	if cap(room)-len(kept) < readSize/2 {
		room = make([]byte, 0, readSize+len(kept)*3/2)
	}
	room = append(room, kept...)
	b.data, b.next, b.base = room, b.next-drop, b.base+int64(drop)
}

// MoveTo sets the offset. Going back beyond the buffer reads a file again from
// its start, since compressed or encoded text cannot be entered in the middle.
func (b *Buffer) MoveTo(offset int64) error {
	if offset < b.base {
		if b.Live() {
			return errors.New("cannot go back in a stream")
		}
		b.text, b.err, b.data, b.base = nil, nil, b.data[:0], 0
	}
	for offset > b.base+int64(len(b.data)) {
		b.next = len(b.data)
		if err := b.More(); errors.Is(err, io.EOF) {
			return ErrShorter
		} else if err != nil {
			return err
		}
	}
	b.next = int(offset - b.base)
	return nil
}
