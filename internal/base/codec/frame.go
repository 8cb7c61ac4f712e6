// Package codec writes and reads the snapshot format that docs/formats.md describes.
//
// A snapshot is a series of frames. Each frame has a header, a payload and checksums. [Encoder] and [Decoder]
// handle the values in a payload, and [For] derives the encoding of a user's type.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"sync"

	"github.com/tidemark/tidemark/snapshot"
)

const (
	magic      = "TIDEMARK"
	sumSize    = 4
	headerSize = len(magic) + 4 + 8 + sumSize
	// continued is a bit in the version field. It says that the payload continues in the next piece.
	continued = 1 << 31
	pieceSize = 256 << 10
	// newestVersion is the highest version of any kind of frame. Decode uses it to tell a frame of another kind
	// from one that a newer release wrote.
	newestVersion = 3
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Write writes one frame. Its payload is the subject, a text that says what the
// state belongs to, and then whatever encode adds. Each kind of frame numbers its
// own versions, from 1.
func Write(w io.Writer, subject string, version uint32, encode func(*Encoder)) error {
	buffer := buffers.Get().(*[]byte)
	e := &Encoder{data: (*buffer)[:headerSize], out: w, version: version}
	e.String(subject)
	encode(e)
	if e.writePiece(version); cap(e.data) <= 2*pieceSize {
		*buffer = e.data
		buffers.Put(buffer)
	}
	return e.err
}

// buffers saves an allocation for each frame, which matters to a log that writes one for each batch.
var buffers = sync.Pool{New: func() any { return new(make([]byte, 1024)) }}

// Spill writes out the payload so far, if it has reached the size of a piece. Call it regularly, so that a long
// frame is never in memory whole.
func (e *Encoder) Spill() {
	if e.out != nil && len(e.data) >= pieceSize {
		e.writePiece(e.version | continued)
	}
}

func (e *Encoder) writePiece(version uint32) {
	payload := e.data[headerSize:]
	header := binary.LittleEndian.AppendUint32(append(e.data[:0], magic...), version)
	header = binary.LittleEndian.AppendUint64(header, uint64(len(payload)))
	binary.LittleEndian.PutUint32(e.data[len(header):], crc32.Checksum(header, castagnoli))
	if e.data = binary.LittleEndian.AppendUint32(e.data, crc32.Checksum(payload, castagnoli)); e.err == nil {
		_, e.err = e.out.Write(e.data)
	}
	e.data = e.data[:headerSize]
}

// Read reads exactly one frame, and decodes it.
func Read(r io.Reader, subject string, decoders ...func(*Decoder)) error {
	frame, err := Open(r)
	if err != nil {
		return err
	}
	return frame.Decode(subject, decoders...)
}

// Frame is a frame that has been read, and whose checksums match.
type Frame struct {
	Subject string
	Version uint32
	state   Decoder
}

// Open reads exactly one frame.
func Open(r io.Reader) (Frame, error) {
	var payload bytes.Buffer
	for {
		version, length, err := readHeader(r)
		if err != nil {
			return Frame{}, err
		}
		start := payload.Len()
		payload.Grow(int(min(length, 2*pieceSize)) + sumSize + bytes.MinRead) // a false length must not cause a huge allocation
		if n, err := io.CopyN(&payload, r, length+sumSize); endsEarly(err) {
			return Frame{}, fmt.Errorf("%w: %d bytes are missing", snapshot.ErrTruncated, length+sumSize-n)
		} else if err != nil {
			return Frame{}, fmt.Errorf("reading the snapshot: %w", err)
		}
		if _, ok := checked(payload.Bytes()[start:]); !ok {
			return Frame{}, fmt.Errorf("%w: its checksum does not match", snapshot.ErrCorrupt)
		}
		if payload.Truncate(payload.Len() - sumSize); version&continued == 0 {
			d := NewDecoder(payload.Bytes())
			subject := d.String()
			return Frame{subject, version, *d}, nil
		}
	}
}

// Decode checks the frame's subject, and passes the rest of the payload to the decoder for its version:
// decoders[0] reads version 1. Decoding can fail halfway, so the caller must not change its live state until
// Decode has returned nil.
func (f Frame) Decode(subject string, decoders ...func(*Decoder)) error {
	switch d := f.State(); {
	case int64(f.Version) > int64(len(decoders)) && (!d.OK() || f.Subject == subject || f.Version > newestVersion):
		return fmt.Errorf("%w: its format is %d, and this version reads up to %d", snapshot.ErrNewer, f.Version, len(decoders))
	case !d.OK():
		return d.err
	case f.Subject != subject:
		return fmt.Errorf("%w: it is for %q, and this is %q", snapshot.ErrOtherJob, f.Subject, subject)
	default:
		decoders[f.Version-1](d)
		return d.Finish()
	}
}

// State returns a decoder of the payload after the subject.
func (f Frame) State() *Decoder { return &f.state }

func readHeader(r io.Reader) (version uint32, length int64, err error) {
	raw := make([]byte, headerSize)
	n, err := io.ReadFull(r, raw)
	switch seen := min(n, len(magic)); {
	case string(raw[:seen]) != magic[:seen]:
		return 0, 0, fmt.Errorf("%w: it does not start like a snapshot", snapshot.ErrCorrupt)
	case endsEarly(err):
		return 0, 0, fmt.Errorf("%w: it ends after %d bytes", snapshot.ErrTruncated, n)
	case err != nil:
		return 0, 0, fmt.Errorf("reading the snapshot: %w", err)
	}
	header, ok := checked(raw)
	version, size := binary.LittleEndian.Uint32(header[len(magic):]), binary.LittleEndian.Uint64(header[len(magic)+4:])
	if !ok || version&^continued == 0 || size > math.MaxInt64-sumSize {
		return 0, 0, fmt.Errorf("%w: its header is damaged", snapshot.ErrCorrupt)
	}
	return version, int64(size), nil
}

// HasHeader reports whether a frame starts anywhere in data, even one that is cut short.
func HasHeader(data []byte) bool {
	for at := bytes.Index(data, []byte(magic)); at >= 0; at = bytes.Index(data, []byte(magic)) {
		if _, _, err := readHeader(bytes.NewReader(data[at:])); err == nil {
			return true
		}
		data = data[at+1:]
	}
	return false
}

func endsEarly(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// checked splits off the checksum at the end of data and tests it.
func checked(data []byte) ([]byte, bool) {
	body := data[:len(data)-sumSize]
	return body, crc32.Checksum(body, castagnoli) == binary.LittleEndian.Uint32(data[len(body):])
}
