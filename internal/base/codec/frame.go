// Package codec writes and reads the snapshot format of docs/snapshots.md.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/tidemark/tidemark/snapshot"
)

const (
	magic      = "TIDEMARK"
	sumSize    = 4
	headerSize = len(magic) + 4 + 8 + sumSize
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Write writes one frame. Its payload is the subject, a text that says what the
// state belongs to, and then whatever encode adds. Each kind of frame numbers its
// own versions, from 1.
func Write(w io.Writer, subject string, version uint32, encode func(*Encoder)) error {
	e := &Encoder{data: make([]byte, headerSize, 1024)}
	e.String(subject)
	if encode(e); e.err != nil {
		return e.err
	}
	payload := e.data[headerSize:]
	header := binary.LittleEndian.AppendUint32(append(e.data[:0], magic...), version)
	header = binary.LittleEndian.AppendUint64(header, uint64(len(payload)))
	binary.LittleEndian.PutUint32(e.data[len(header):], crc32.Checksum(header, castagnoli))
	_, err := w.Write(binary.LittleEndian.AppendUint32(e.data, crc32.Checksum(payload, castagnoli)))
	return err
}

// Read reads exactly one frame, checks it and its subject, and gives the rest of
// the payload to the decoder of its version: the first is that of version 1. The
// caller must keep what that builds apart from its live state until Read has returned nil.
func Read(r io.Reader, subject string, decoders ...func(*Decoder)) error {
	version, length, err := readHeader(r)
	if err != nil {
		return err
	}
	if int64(version) > int64(len(decoders)) {
		return fmt.Errorf("%w: its format is %d, and this version reads up to %d", snapshot.ErrNewer, version, len(decoders))
	}
	// The buffer grows with the bytes that come, not with the length claimed.
	var body bytes.Buffer
	if n, err := io.CopyN(&body, r, length+sumSize); endsEarly(err) {
		return fmt.Errorf("%w: %d bytes are missing", snapshot.ErrTruncated, length+sumSize-n)
	} else if err != nil {
		return fmt.Errorf("reading the snapshot: %w", err)
	}
	payload, ok := checked(body.Bytes())
	if !ok {
		return fmt.Errorf("%w: its checksum does not match", snapshot.ErrCorrupt)
	}
	d := NewDecoder(payload)
	if theirs := d.String(); d.err == nil && theirs != subject {
		return fmt.Errorf("%w: it is for %q, and this is %q", snapshot.ErrOtherJob, theirs, subject)
	}
	if d.err == nil {
		decoders[version-1](d)
	}
	return d.Finish()
}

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
	if !ok || version == 0 || size > math.MaxInt64-sumSize {
		return 0, 0, fmt.Errorf("%w: its header is damaged", snapshot.ErrCorrupt)
	}
	return version, int64(size), nil
}

func endsEarly(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// checked splits off the checksum at the end of data and tests it.
func checked(data []byte) ([]byte, bool) {
	body := data[:len(data)-sumSize]
	return body, crc32.Checksum(body, castagnoli) == binary.LittleEndian.Uint32(data[len(body):])
}
