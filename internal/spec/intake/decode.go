package intake

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte-order mark in UTF-8.
const BOM = "\ufeff"

// minZstdWindow admits whatever the zstd tool decompresses without a flag.
const minZstdWindow = 128 << 20

// unreadable maps the first bytes of unsupported formats to their names and remedies.
var unreadable = map[string]string{
	"PK\x03\x04":       "a zip archive or an Excel workbook; unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
	"PAR1":             "Parquet, which must be a file and not compressed as a whole; save it as it is, and name it",
	"Obj\x01":          "an Avro file; export it as CSV or JSON Lines",
	"BZh9":             "compressed with bzip2; pipe it through bzip2 -dc",
	"\xfd7zX":          "compressed with xz; pipe it through xz -dc",
	"\x04\x22\x4d\x18": "compressed with lz4; pipe it through lz4 -dc",
}

// decode decompresses stored and converts it to UTF-8. It uses the encoding of the byte order mark
// if there is one, and otherwise cfg.Encoding.
func decode(stored io.Reader, cfg Config) (io.Reader, error) {
	r, head, err := peek(stored)
	if err != nil {
		return nil, err
	}
	plain, err := decompress(r, head, cfg.MaxRecord)
	if err != nil {
		return nil, err
	}
	if r, head, err = peek(plain); err != nil {
		return nil, err
	}
	if what, ok := unreadable[head]; ok {
		return nil, errors.New("this is " + what)
	}
	if cfg.Encoding == nil && head < BOM[:1] { // no byte order mark, so skip the transformer, whose copying costs a tenth of a run
		return r, nil
	} else if cfg.OwnMark {
		return cfg.Encoding.NewDecoder().Reader(r), nil
	}
	return transform.NewReader(r, unicode.BOMOverride(cmp.Or(cfg.Encoding, encoding.Nop).NewDecoder())), nil
}

// peek waits for the first four bytes. Any input that holds an event is longer than that.
func peek(r io.Reader) (buffered *bufio.Reader, head string, err error) {
	buffered = bufio.NewReaderSize(r, 32<<10)
	b, err := buffered.Peek(4)
	if errors.Is(err, io.EOF) {
		// A terminal would wait again if it were read after its end.
		return bufio.NewReader(strings.NewReader(string(b))), string(b), nil
	}
	return buffered, string(b), err
}

func decompress(r *bufio.Reader, head string, maxRecord int) (io.Reader, error) {
	switch {
	case strings.HasPrefix(head, "\x1f\x8b"):
		return unpacker{"gzip", &gzipMembers{stored: r, between: true}}, nil
	case head == "\x28\xb5\x2f\xfd" || len(head) == 4 && head[0]>>4 == 5 && head[1:] == "\x2a\x4d\x18": // or a skippable frame
		// With one decoder there is no goroutine to stop, and no reading ahead.
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderMaxWindow(uint64(max(minZstdWindow, maxRecord))))
		return unpacker{"zstd", z}, err
	}
	return r, nil
}

// unpacker explains the errors of a decompressor.
type unpacker struct {
	name string
	r    io.Reader
}

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	switch {
	case err == nil || errors.Is(err, io.EOF):
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the %s data is cut short", u.name)
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = fmt.Errorf("the zstd window is %w; pipe it through zstd -dc --long=31", ErrLimit)
	default:
		err = fmt.Errorf("reading %s data: %w", u.name, err)
	}
	return n, err
}

// gzipMembers reads concatenated gzip members. The library would hold back the
// end of one until the next has begun, which delays the rows of a live stream.
type gzipMembers struct {
	stored  *bufio.Reader
	member  gzip.Reader
	between bool
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if g.between {
			g.skipPadding()
			if err := g.member.Reset(g.stored); err != nil {
				return 0, err
			}
			g.member.Multistream(false)
		}
		n, err = g.member.Read(p)
		if g.between = errors.Is(err, io.EOF); g.between {
			err = nil
		}
	}
	return n, err
}

// skipPadding skips the zeros with which tar and tapes pad a block. It can ignore an error, because
// the next read returns it again.
func (g *gzipMembers) skipPadding() {
	for next, err := g.stored.Peek(1); err == nil && next[0] == 0; next, err = g.stored.Peek(1) {
		_, _ = g.stored.Discard(1)
	}
}
