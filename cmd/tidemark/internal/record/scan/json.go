package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/internal/spec/intake"
)

// recordSeparator starts each value of a JSON text sequence (RFC 7464).
const recordSeparator = 0x1e

var (
	errNotObject = errors.New("not a JSON object")
	errOpenArray = errors.New("the JSON array is never closed; the input seems to be cut short")
)

// jsonScanner reads JSON objects: one a line, spread over lines, or in an array.
type jsonScanner struct {
	lines
	cfg      Config
	walker   walker
	inArray  bool
	template template

	spellings []spelling // of each wanted name
	settled   bool       // every spelling is exact
	probing   bool
	// partial says that more input follows the end of the buffer.
	partial bool
	// firstRecord is kept so that an error can list the names that exist.
	firstRecord []byte
}

func newJSON(l lines, cfg Config) *jsonScanner {
	j := &jsonScanner{lines: l, cfg: cfg, spellings: make([]spelling, len(cfg.Names))}
	j.arrays = cfg.byPosition()
	j.walker = walker{buf: l.buf, maxDepth: cfg.MaxDepth, hits: make([]hit, 2*len(cfg.Names))}
	j.aim()
	return j
}

func (j *jsonScanner) Separator() byte { return 0 }

func (j *jsonScanner) Cursor() Cursor {
	learned := []int{0}
	if j.inArray {
		learned[0] = 1
	}
	for _, s := range j.spellings {
		learned = append(learned, int(s))
	}
	return j.cursor(learned)
}

func (j *jsonScanner) MoveTo(to Cursor) error {
	if len(to.Learned) != 1+len(j.spellings) || slices.Min(to.Learned) < 0 || slices.Max(to.Learned) > int(exact) {
		return errCursor
	}
	j.inArray = to.Learned[0] == 1
	for i, s := range to.Learned[1:] {
		j.spellings[i] = spelling(s)
	}
	j.template = template{}
	j.aim()
	return j.moveTo(to)
}

func (j *jsonScanner) Next(row *Row) error {
	for {
		first, err := j.skipToValue()
		row.Offset, row.Line, row.Fault = j.buf.Offset(), j.line, nil
		if err != nil {
			if errors.Is(err, io.EOF) {
				row.Line, err = 0, j.atEnd()
			}
			return err
		}
		if row.Fault = errNotObject; j.opensRecord(first) {
			if err := j.object(row); err != nil || len(row.Text) > 0 {
				if err == nil && row.Fault == nil {
					j.learnTemplate(row)
				}
				return err
			}
		}
		if isRow, err := j.giveUpLine(row); isRow || err != nil {
			return err
		}
	}
}

// learnTemplate is called after a valid record, to make its shape the template.
func (j *jsonScanner) learnTemplate(row *Row) {
	if j.settled && !j.walker.multiline && !j.inArray {
		j.template.learn(row.Text, func(i int) hit { return j.walker.hits[hitIndex(i, false)] }, len(row.Fields))
	}
}

// object reads the object that is next. If it is malformed, the row has a fault and no text.
func (j *jsonScanner) object(row *Row) error {
	w := &j.walker
	length := w.walk()
	if row.Text, row.Fault = nil, w.fault; w.err != nil || length < 0 {
		return w.err
	}
	row.Text = w.data[:length]
	if j.buf.Skip(length); w.multiline {
		j.line += countLines(row.Text)
	}
	if !j.settled {
		if err := j.learnSpellings(row); err != nil {
			return err
		}
	}
	for i, s := range j.spellings {
		found := w.hits[hitIndex(i, s == loose)]
		if row.Fields[i] = w.field(found); found.twice {
			row.Fault = fmt.Errorf("the record has %q twice, with different values", j.cfg.Names[i])
		}
	}
	return nil
}

// giveUpLine skips a line that is not a valid record. If records are not one to a line, it returns
// an error, because the start of the next one cannot be found.
func (j *jsonScanner) giveUpLine(row *Row) (isRow bool, err error) {
	if first := j.buf.Unread()[0]; j.inArray && first != '#' && first != '/' {
		return false, row.Fault
	}
	if row.Text, err = j.takeLine(); err != nil || j.passComment(row.Text, row.Line) {
		return false, err
	}
	if j.inArray || string(bytes.TrimSpace(row.Text)) == "{" {
		return false, row.Fault
	}
	return true, nil
}

// skipToValue skips what may come between records, and returns the next byte.
func (j *jsonScanner) skipToValue() (byte, error) {
	for {
		c, err := j.at(0)
		switch {
		case err != nil:
			return 0, err
		case c == '\n' || c == '\r' || c == ' ' || c == '\t' || c == ',' || c == recordSeparator || c == 0:
		case c == '[' && !j.inArray && j.startsRecords():
			j.inArray = true
		case c == ']' && j.inArray:
			j.inArray = false
		case c == intake.BOM[0] && j.startsBOM():
			j.buf.Skip(len(intake.BOM) - 1)
		default:
			j.afterCR = false
			return c, nil
		}
		j.skipByte(c)
	}
}

func (j *jsonScanner) opensRecord(c byte) bool { return c == '{' || c == '[' && j.arrays }

// startsRecords reports whether the array that is next holds records, or nothing.
func (j *jsonScanner) startsRecords() bool {
	for i := 1; ; i++ {
		if c, err := j.at(i); err != nil {
			return errors.Is(err, io.EOF)
		} else if c != ' ' && c != '\t' && c != recordSeparator && !isLineEnd(c) {
			return c == ']' || j.opensRecord(c)
		}
	}
}

// startsJSON reports whether JSON starts here, as in {"a": or [{, and not a title such as [Report].
// It does not read the whole line, which may be an array of any length.
func (l *lines) startsJSON() bool {
	var opened byte
	for i := 0; ; i++ {
		b, err := l.at(i)
		switch {
		case err != nil:
			return opened != 0 && errors.Is(err, io.EOF)
		case b == ' ' || b == '\t' || b == recordSeparator || isLineEnd(b) && opened != 0:
		case opened == '{':
			return true
		case opened == '[':
			return b == '{' || b == ']' || l.arrays
		case b == '{' || b == '[':
			opened = b
		default:
			return false
		}
	}
}

func (j *jsonScanner) startsBOM() bool {
	_, err := j.at(len(intake.BOM) - 1)
	return err == nil && bytes.HasPrefix(j.buf.Unread(), []byte(intake.BOM))
}

func (j *jsonScanner) atEnd() error {
	if j.inArray {
		return errOpenArray
	}
	if j.partial {
		return io.EOF
	}
	return j.lacking()
}

// lacking returns the error for the end of the input: io.EOF, or a Lack if a wanted name never
// occurred.
func (j *jsonScanner) lacking() error {
	if !slices.Contains(j.spellings, unseen) || j.firstRecord == nil {
		return io.EOF
	}
	lack := &Lack{wanted: j.cfg.Names, known: pathsOf(j.firstRecord)}
	for _, s := range j.spellings {
		lack.Had = append(lack.Had, s != unseen)
	}
	return lack
}
