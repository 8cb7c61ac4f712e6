// Package scan splits CSV, JSON, logs and Parquet into records, and extracts the wanted fields from
// each. It does not interpret the fields.
//
// The JSON scanner is written by hand, for speed. Extracting three of five fields takes 150 ns a
// line when the lines fit a template, against 420 ns for valyala/fastjson 1.6, 500 ns for
// buger/jsonparser 1.7 and 670 ns for tidwall/gjson 1.21 (AMD EPYC, Zen 3). Other lines take 550
// ns. They are parsed here too, because those libraries need a whole record up front, and so cannot
// find where one ends in a stream or an array.
package scan

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// Kind says how a field was written.
type Kind uint8

// The kinds of field.
const (
	Absent  Kind = iota // the JSON record lacks it
	Null                // JSON's null
	String              // any CSV cell, or a JSON string
	Number              // a JSON number, NaN or Infinity
	Literal             // JSON's true or false, an object or an array; also other text that is never a number
	// These kinds have Bits instead of Text. A scanner returns Instant and Wall only for the names
	// that Config.Times marks.
	Int
	Float
	Instant // nanoseconds since the epoch
	Wall    // the same for a local time, as if it were in UTC
)

// Field is one value of a record, without quotes or escapes.
type Field struct {
	Text []byte
	Kind Kind
	Bits uint64
}

// Row is a record. Its text is valid until the scanner is next called.
type Row struct {
	// Offset and Line say where the record starts.
	Offset, Line int64
	Text         []byte
	// Fields are those of Config.Names, unless the row has a Fault.
	Fields []Field
	// Fault says why the record cannot be read. The next one may be fine.
	Fault error
}

// Format is the syntax of an input.
type Format uint8

// The formats.
const (
	Detect Format = iota
	CSV
	JSON
	Combined
	Logfmt
	Syslog
	W3C
	Pattern
	Parquet
)

// Config says what to scan for.
type Config struct {
	// Names are the wanted columns. The first is the time, which every record has.
	Names []string
	// Times says which of them are only read as times.
	Times  []bool
	Format Format
	// Pattern is the regular expression for the format Pattern. Unnest is the path of the JSON
	// array that holds the records.
	Pattern *regexp.Regexp
	Unnest  string
	// MayLack is true if this is one of several inputs. A name that it lacks is then reported only
	// at its end.
	MayLack bool
	// KeepRaw makes a scanner set Row.Text even in a format that has no text, such as Parquet.
	KeepRaw bool
	// Separator is the CSV separator, or 0 to detect it from the header.
	Separator byte
	// Header names the columns of CSV that has no header.
	Header     []string
	ExactNames bool
	MaxDepth   int
	// Warn receives each warning once.
	Warn func(line int64, message string)
	// Footer receives each line that is skipped at the end of a table.
	Footer func(line int64, text []byte)
}

// Cursor is a place between two records, with the scanner's state at that place.
type Cursor struct {
	Offset, Line int64
	AfterCR      bool
	// Learned is state whose meaning depends on the scanner.
	Learned []int
}

// CountBefore reads s, and returns the number of records before a cursor. It is for a cursor that
// was stored for other names, which MoveTo cannot use.
func CountBefore(s Scanner, row *Row, at Cursor) (n int64, err error) {
	for err = s.Next(row); err == nil; err = s.Next(row) {
		beyond := row.Offset >= at.Offset
		if _, unnests := s.(*unnested); unnests && len(at.Learned) > 0 {
			after := s.Cursor()
			beyond = cmp.Or(cmp.Compare(after.Offset, at.Offset), cmp.Compare(after.Learned[0], at.Learned[0])) > 0
		}
		if beyond {
			break
		}
		n++
	}
	if _, lacks := errors.AsType[*Lack](err); lacks || errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (c Cursor) at(row *Row) Cursor {
	return Cursor{Offset: row.Offset, Line: row.Line, Learned: c.Learned}
}

// Scanner reads records.
type Scanner interface {
	// Next reads a record into row. Any error ends the input: io.EOF, or one
	// that concerns row.Line, if that is not 0.
	Next(row *Row) error
	// NextBlock is the fast path. It fills an empty block with the next records, as long as they
	// are buffered and simple. That may be none, and the caller then uses Next.
	NextBlock(*Block)
	// Cursor returns the place after the last record.
	Cursor() Cursor
	// MoveTo goes to a cursor of the same input.
	MoveTo(Cursor) error
	// Separator returns the byte between cells, or 0 for a format whose values have types.
	Separator() byte
}

var errCursor = errors.New("the position does not fit this input")

// New finds the format of buf and reads up to its first record. It returns
// io.EOF if the input is empty.
func New(buf *intake.Buffer, cfg Config) (Scanner, error) {
	l := lines{buf: buf, line: 1, warn: cfg.Warn}
	if s := syntaxOf(cfg); s != nil {
		return newLogScanner(l, cfg, s)
	}
	defer buf.Hold(0)()
	if cfg.Format != JSON && cfg.Unnest == "" {
		c := &csvScanner{lines: l, cfg: cfg, nested: newNested(cfg.MaxDepth, cfg.ExactNames)}
		c.arrays = cfg.byPosition()
		if err := c.findHeader(); !errors.Is(err, errIsJSON) {
			return c, err
		}
		if err := buf.MoveTo(0); err != nil {
			return nil, err
		}
	}
	var j interface {
		Scanner
		resolveNames() error
	} = newJSON(l, cfg)
	if cfg.Unnest != "" {
		j = newUnnested(l, cfg)
	}
	if buf.Live() {
		return j, nil
	}
	return j, j.resolveNames()
}

// byPosition reports whether a wanted name is an array index, as in --time 0. JSON arrays can then
// be records.
func (c *Config) byPosition() bool {
	return len(c.Header) == 0 && slices.ContainsFunc(c.Names, func(name string) bool {
		first, _, _ := strings.Cut(name, ".")
		return first != "" && strings.Trim(first, "0123456789") == ""
	})
}

// lines keeps count of lines, which end in LF, CRLF or CR.
type lines struct {
	buf  *intake.Buffer
	line int64
	// afterCR is true if the last byte was a CR, so that a following LF is not another line end.
	// Looking ahead would not do, because a live record is complete at its CR.
	afterCR bool
	// arrays is true if a JSON array may be a record.
	arrays bool

	warn          func(line int64, message string)
	warnedComment bool
}

func (l *lines) cursor(learned []int) Cursor {
	return Cursor{Offset: l.buf.Offset(), Line: l.line, AfterCR: l.afterCR, Learned: learned}
}

func (l *lines) moveTo(c Cursor) error {
	l.line, l.afterCR = c.Line, c.AfterCR
	return l.buf.MoveTo(c.Offset)
}

// at returns the unread byte at index i, and reads up to it if need be.
func (l *lines) at(i int) (byte, error) {
	for i >= len(l.buf.Unread()) {
		if err := l.buf.More(); err != nil {
			return 0, err
		}
	}
	return l.buf.Unread()[i], nil
}

// skipByte consumes c, which must be the next byte and outside a record.
func (l *lines) skipByte(c byte) {
	if c == '\r' || c == '\n' && !l.afterCR {
		l.line++
	}
	l.afterCR = c == '\r'
	l.buf.Skip(1)
}

// skipLineEnds skips empty lines, and the NUL bytes with which a rotated log may start.
func (l *lines) skipLineEnds() error {
	for {
		c, err := l.at(0)
		if err != nil {
			return err
		}
		if !isLineEnd(c) && c != 0 {
			l.afterCR = false
			return nil
		}
		l.skipByte(c)
	}
}

// peekLine returns the unread text up to the first line end at or after index from.
func (l *lines) peekLine(from int) ([]byte, error) {
	for searched := from; ; {
		data := l.buf.Unread()
		if i := bytes.IndexAny(data[searched:], "\r\n"); i >= 0 {
			return data[:searched+i], l.buf.TooLong(searched + i)
		}
		searched = len(data)
		if err := l.buf.More(); errors.Is(err, io.EOF) {
			return l.buf.Unread(), nil
		} else if err != nil {
			return nil, err
		}
	}
}

// takeLine consumes and returns the rest of the line, without its line end.
func (l *lines) takeLine() ([]byte, error) {
	text, err := l.peekLine(0)
	l.buf.Skip(len(text))
	return text, err
}

// passComment reports whether text, which is not a record, is a comment or a Markdown code fence.
// It warns about the first one.
func (l *lines) passComment(text []byte, line int64) bool {
	if !isComment(text) {
		return false
	}
	if !l.warnedComment {
		l.warnedComment = true
		l.warn(line, "skipping this comment, and any others")
	}
	return true
}

func isComment(text []byte) bool {
	return bytes.HasPrefix(text, []byte("#")) || bytes.HasPrefix(text, []byte("//")) || bytes.HasPrefix(text, []byte("```"))
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// countLines returns the line ends within a record.
func countLines(text []byte) int64 {
	return int64(bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n")))
}

// bytesBelow and bytesEqual test the eight bytes of a word at once. They set the high bit of each
// byte that matches. Bytes after a match may be false positives.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

func bytesBelow(word uint64, c byte) uint64 { return (word - ones*uint64(c)) &^ word & highs }

func bytesEqual(word uint64, c byte) uint64 { return bytesBelow(word^ones*uint64(c), 1) }
