package record

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/intake"
	"github.com/tidemark/tidemark/internal/spec/stamp"
)

var errNoTime = errors.New("the record has no time")

// converter turns the fields of a row into an event and its cells. The fields
// are the times, then the keys, then the values.
type converter struct {
	file  string
	names []string
	row   scan.Row

	times  []*stamp.Parser
	keys   int
	values []*valueColumn

	// A joined key is not UTF-8, so it must never be found for a cell's text.
	keyTexts, cellTexts *interner
	keyChunk            strings.Builder
	joined              []byte
	cleaner             intake.Cleaner
	warnedRecoded       bool

	warnings []string
}

// doubt is the error of a field that later rows may make clear.
type doubt struct {
	error
	// learn looks at the fields of a row, and reports whether they have settled the matter.
	learn func([]scan.Field) bool
	// presume, if set, settles it where no row does.
	presume func()
	// hasty means that a live input is not worth waiting for.
	hasty bool
}

func (d *doubt) Unwrap() error { return d.error }

func newConverter(file string, o *Options) (*converter, error) {
	c := &converter{file: file, names: o.names(), keys: len(o.Keys)}
	if c.keys > 0 {
		c.keyTexts = new(interner)
	}
	c.row.Fields = make([]scan.Field, len(c.names))
	formats := [][2]string{{"--time-format", o.TimeFormat}}
	if o.Arrival != "" {
		formats = append(formats, [2]string{"--arrival-format", o.ArrivalFormat})
	}
	for field, f := range formats {
		p, err := o.timeParser(f[0], f[1], c.fieldWarner(field))
		if err != nil {
			return nil, err
		}
		c.times = append(c.times, p)
	}
	return c, c.addValueColumns(o)
}

func (c *converter) addValueColumns(o *Options) error {
	mark, err := choose("--decimal", o.Decimal, marks, "point or comma")
	var numeric []*valueColumn
	for i, column := range o.Columns {
		field := len(c.times) + c.keys + i
		v := newValueColumn(column.Type, field, mark, o.Null, c.fieldWarner(field))
		if c.values = append(c.values, v); column.Type.IsNumeric() {
			numeric = append(numeric, v)
		} else if c.cellTexts == nil {
			c.cellTexts = new(interner)
		}
	}
	for _, v := range c.values {
		v.numeric = numeric
		v.alsoNumeric = slices.ContainsFunc(numeric, func(n *valueColumn) bool { return c.names[n.field] == c.names[v.field] })
	}
	return err
}

// setSeparator tells the columns of values how the input is written: 0 is JSON.
func (c *converter) setSeparator(separator byte) {
	for _, v := range c.values {
		v.setSeparator(separator)
	}
}

// convert reads c.row. If it cannot, event and cells are left in any state.
func (c *converter) convert(event *Event, cells []cell.Cell) *Error {
	fields := c.row.Fields
	if c.row.Fault != nil {
		return &Error{File: c.file, Line: c.row.Line, Content: excerpt(c.row.Text), Err: c.row.Fault}
	}
	at := &event.Time
	for field, p := range c.times {
		var err error
		if *at, err = p.Parse(fields[field].Text); err != nil {
			if *at, err = c.oddTime(field); err != nil {
				return c.fieldError(field, err)
			}
		}
		at = &event.Arrival
	}
	for i, v := range c.values {
		f := &fields[v.field]
		if err := v.read(f, &cells[i]); err != nil {
			if d, ok := errors.AsType[*doubt](err); ok && d.learn(fields) {
				err = v.read(f, &cells[i])
			}
			if err != nil {
				return c.fieldError(v.field, err)
			}
		}
		if cells[i].Kind == cell.Text {
			cells[i] = cell.OfText(c.text(c.cellTexts, v.field))
		}
	}
	if c.keys > 0 {
		event.Key = c.key()
	}
	return nil
}

// oddTime reads a time that has spaces round it, or says what is wrong with it.
func (c *converter) oddTime(field int) (eventtime.Time, error) {
	f, p := &c.row.Fields[field], c.times[field]
	text := bytes.TrimSpace(f.Text)
	if len(text) == 0 || f.Kind == scan.Null {
		return 0, errNoTime
	}
	t, err := p.Parse(text)
	if errors.Is(err, stamp.ErrOrderUnknown) {
		err = &doubt{error: err, learn: func(row []scan.Field) bool { return p.Learn(bytes.TrimSpace(row[field].Text)) }}
	}
	return t, err
}

// text returns a field as a string. Only clean texts are remembered, so one that is found needs no check.
func (c *converter) text(known *interner, field int) string {
	if f := &c.row.Fields[field]; f.Kind == scan.Null {
		return ""
	} else if text, ok := known.find(f.Text); ok {
		return text
	}
	return known.add(c.clean(field))
}

func (c *converter) key() string {
	if key, ok := c.quickKey(c.joinKey(false)); ok {
		return key
	}
	key, _ := c.joinKey(true)
	return c.keyTexts.add(key)
}

// quickKey returns a key that needs no cleaning: it is ASCII, or was cleaned before.
// Among many keys, copying one is several times as fast as finding an earlier copy.
func (c *converter) quickKey(text []byte, ascii bool) (string, bool) {
	const chunkSize = 16 << 10
	if !ascii {
		return c.keyTexts.find(text)
	}
	chunk := &c.keyChunk
	if chunk.Len()+len(text) > chunk.Cap() {
		chunk.Reset()
		chunk.Grow(max(chunkSize, len(text)))
	}
	chunk.Write(text)
	return chunk.String()[chunk.Len()-len(text):], true
}

func (c *converter) joinKey(clean bool) (key []byte, ascii bool) {
	c.joined, ascii = c.joined[:0], true
	for field := len(c.times); field < len(c.times)+c.keys; field++ {
		switch f := &c.row.Fields[field]; {
		case f.Kind == scan.Null:
		case clean:
			c.joined = append(c.joined, c.clean(field)...)
		default:
			c.joined, ascii = append(c.joined, f.Text...), ascii && isASCII(f.Text)
		}
		c.joined = append(c.joined, keySeparator...)
	}
	return c.joined[:len(c.joined)-len(keySeparator)], ascii
}

func (c *converter) clean(field int) []byte {
	text, recoded := c.cleaner.Clean(c.row.Fields[field].Text)
	if recoded && !c.warnedRecoded {
		c.warnedRecoded = true
		c.warn(&Error{Line: c.row.Line, Column: c.names[field], Content: excerpt(text)},
			"text that is not UTF-8 is read as Windows-1252; if this looks wrong, give --encoding")
	}
	return text
}

func (c *converter) fieldError(field int, cause error) *Error {
	return &Error{File: c.file, Line: c.row.Line, Column: c.names[field], Content: excerpt(c.row.Fields[field].Text), Err: cause}
}

func (c *converter) warn(place *Error, message string) {
	place.File, place.Err = c.file, errors.New(message)
	c.warnings = append(c.warnings, place.Error())
}

func (c *converter) warnAtLine(line int64, message string) { c.warn(&Error{Line: line}, message) }

func (c *converter) fieldWarner(field int) func(message string) {
	return func(message string) { c.warn(c.fieldError(field, nil), message) }
}

func (c *converter) takeWarnings() (warnings []string) {
	warnings, c.warnings = c.warnings, nil
	return warnings
}
