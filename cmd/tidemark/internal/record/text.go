package record

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/job"
)

var errNotUTF8 = errors.New("this is not UTF-8; give the file's encoding, such as --encoding windows-1252")

// blameEncoding replaces the error of a cell that is not UTF-8.
func blameEncoding(text []byte, err error) error {
	if err != nil && !utf8.Valid(text) {
		return errNotUTF8
	}
	return err
}

// textReader joins some columns into a key, or into the name of a source.
type textReader struct {
	columns []*column
	fields  []*scan.Fields
	joined  []byte
	ends    [scan.BlockRows]int32
}

// readTexts sets the text of the given rows, and clears the others. into[0] is for row from. The
// texts share one string, because with many keys, copying a key is several times as fast as
// interning it.
func (c *converter) readTexts(r *textReader, rows []uint8, into []string, from int) {
	if len(rows) < len(into) || len(r.columns) == 0 {
		clear(into)
	}
	if len(r.columns) == 0 {
		return
	}
	all, start := c.join(r, rows), int32(0)
	for _, row := range rows {
		end := r.ends[row]
		into[int(row)-from], start = all[start:end], end
	}
}

func (c *converter) join(r *textReader, rows []uint8) string {
	r.fields = r.fields[:0]
	for _, col := range r.columns {
		r.fields = append(r.fields, c.fields(col, rows))
	}
	joined := r.joined[:0]
	for _, row := range rows {
		for i, fields := range r.fields {
			if i > 0 {
				joined = append(joined, job.KeySeparator...)
			}
			f := &fields[row]
			if word, ok := shortASCII(f.Text); ok && f.Kind == scan.String {
				joined = binary.LittleEndian.AppendUint64(joined, word)[:len(joined)+len(f.Text)]
			} else if f.Kind == scan.String && isASCII(f.Text) {
				joined = append(joined, f.Text...)
			} else {
				joined = append(joined, c.keyText(r.columns[i], row, f)...)
			}
		}
		r.ends[row] = int32(len(joined))
	}
	r.joined = joined
	return string(joined)
}

func (c *converter) keyText(col *column, row uint8, f *scan.Field) []byte {
	text, err := c.clean(compact(f.Kind, c.textOf(f)))
	if err != nil {
		c.stopsAt(col, row, f, err)
	}
	return text
}

// textOf returns a field as text, which is valid until the next call.
func (c *converter) textOf(f *scan.Field) []byte {
	switch f.Kind {
	case scan.Absent, scan.Null:
		return nil
	case scan.Int:
		c.scratch = strconv.AppendInt(c.scratch[:0], int64(f.Bits), 10)
	case scan.Float:
		c.scratch = scan.AppendFloat(c.scratch[:0], math.Float64frombits(f.Bits))
	case scan.Instant, scan.Wall:
		c.scratch = eventtime.Time(f.Bits).Time().In(c.zone).AppendFormat(c.scratch[:0], time.RFC3339Nano)
	default:
		return f.Text
	}
	return c.scratch
}

// clean normalises text, so that keys that look the same have the same bytes.
func (c *converter) clean(text []byte) ([]byte, error) {
	if isASCII(text) {
		return text, nil
	}
	if _, known := c.interner().find(text); known { // only normalised texts are interned
		return text, nil
	} else if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	return borrowedBytes(c.texts.add(c.cleaner.Clean(text))), nil
}

func (c *converter) interner() *interner {
	if c.texts == nil {
		c.texts = new(interner)
	}
	return c.texts
}

// compact removes the whitespace from a JSON object or array, so that equal values have equal text.
func compact(kind scan.Kind, text []byte) []byte {
	if kind != scan.Literal || len(text) == 0 || text[0] != '{' && text[0] != '[' || !bytes.ContainsAny(text, " \t\r\n") {
		return text
	}
	var tight bytes.Buffer
	if json.Compact(&tight, text) != nil {
		return text
	}
	return tight.Bytes()
}

// borrowed and borrowedBytes convert without copying. The text must not change while the result is
// in use.
func borrowed(text []byte) string      { return unsafe.String(unsafe.SliceData(text), len(text)) }
func borrowedBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// shortASCII returns an ASCII text of under eight bytes as one word. It needs cap(text) to be at
// least 8.
func shortASCII(text []byte) (word uint64, ok bool) {
	if len(text) >= 8 || cap(text) < 8 {
		return 0, false
	}
	word = binary.LittleEndian.Uint64(text[:8]) & (1<<(8*len(text)&63) - 1)
	return word, word&0x8080808080808080 == 0
}

func isASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(text)
	}
	if cap(text) >= 8 {
		all |= binary.LittleEndian.Uint64(text[:8]) & (1<<(8*len(text)&63) - 1)
	} else {
		for _, c := range text {
			all |= uint64(c)
		}
	}
	return all&0x8080808080808080 == 0
}
