package record

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/doubt"
	"github.com/tidemark/tidemark/internal/spec/expression"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// defaultNulls are the ways in which R, SQL, Python and spreadsheets write a missing value.
var defaultNulls = []string{"NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "Null", "None", `\N`}

// numberNulls mean a missing value in a column of numbers or times, but may be real values in a
// column of text.
var numberNulls = []string{"na", "none", "nil", "-", "–", "—"}

func (o *Options) nulls(ofNumbers bool) []string {
	switch {
	case len(o.Null) > 0:
		return o.Null
	case ofNumbers:
		return slices.Concat(defaultNulls, numberNulls)
	}
	return defaultNulls
}

var (
	errNotNumber  = errors.New("not a number; if it stands for a missing value, give it with --null")
	errMalformed  = errors.New("not a number; want one such as -1234.5, with the sign first and no unit, word or brackets")
	errNotInteger = errors.New("not a whole number that fits 64 bits")
	errInexact    = errors.New("this whole number does not fit 64 bits, so it cannot be kept exactly; to round it, give --let 'x=float(string(x))'")
)

func notNumber(text []byte) error {
	if bytes.ContainsFunc(text, unicode.IsDigit) {
		return blameEncoding(text, errMalformed)
	}
	return blameEncoding(text, errNotNumber)
}

// valueReader reads a column as one type, for an aggregate or an expression.
type valueReader struct {
	cell.Column
	converter *converter
	column    *column
	// borrows is true if the texts are needed only during the current block, and so need no copy.
	borrows bool

	nulls      []string
	nullsGiven bool
	// startsNull marks the first bytes of the spellings of a missing value.
	startsNull [256]bool
	// plainIsNumber is true if a cell that looks like a number always is one, and never a null, a
	// text or a duration.
	plainIsNumber bool

	warnedNull, warnedBad bool
}

func (p *planner) valueReader(col *column, wanted cell.Column) *valueReader {
	col.asText, col.numeric = true, col.numeric || wanted.Type.IsNumeric()
	wanted.Computed = wanted.Type == cell.Any && (wanted.Computed || p.typeOf(col) == expression.Number)
	v := &valueReader{Column: wanted, converter: p.converter, column: col, nullsGiven: len(p.options.Null) > 0}
	v.nulls = p.options.nulls(!v.takesWords())
	for _, null := range v.nulls {
		v.startsNull[(null + " ")[0]] = true
	}
	hasDigits := func(null string) bool { return strings.ContainsAny(null, "0123456789") }
	v.plainIsNumber = v.Type != cell.Written && v.Type != cell.Span && !slices.ContainsFunc(v.nulls, hasDigits)
	return v
}

// takesWords reports whether a word such as "none" is more likely a value than a missing one.
func (v *valueReader) takesWords() bool { return v.Type.TakesText() && !v.Computed }

// isStrict reports whether a cell is a number only if it can be nothing else.
func (v *valueReader) isStrict() bool { return v.Type == cell.Any && !v.Computed }

// read sets into[(row-from)*stride] for each of the given rows.
func (v *valueReader) read(rows []uint8, into []cell.Cell, stride, from int) {
	fields, usual := v.converter.fields(v.column, rows), v.usualNumbers
	if v.Type == cell.Written {
		usual = v.usualTexts
	}
	for len(rows) > 0 {
		if rows = rows[usual(fields, rows, into, stride, from):]; len(rows) == 0 {
			return
		}
		row, out := rows[0], &into[(int(rows[0])-from)*stride]
		var err error
		if *out, rows = (cell.Cell{}), rows[1:]; int(row) < v.converter.end { // later rows get another pass
			*out, err = v.readSlowly(row, &fields[row])
		}
		if err != nil {
			v.blame(row, &fields[row], err)
		}
	}
}

// usualNumbers and usualTexts are the fast paths of read. They handle the leading rows that are
// simple, and return their number.
func (v *valueReader) usualNumbers(fields *scan.Fields, rows []uint8, into []cell.Cell, stride, from int) int {
	mark, strict := v.mark(), v.isStrict()
	if !v.plainIsNumber || mark == undecidable {
		return 0
	}
	for i, row := range rows {
		f, out := &fields[row], &into[(int(row)-from)*stride]
		if f.Kind == scan.Int {
			*out = cell.OfInt(int64(f.Bits))
			continue
		} else if strict && !v.mayBeNumber(f.Kind, f.Text) {
			return i
		} else if n, ok := number.Short(f.Text); ok {
			*out = cell.OfInt(n)
			continue
		}
		value, ok := math.Float64frombits(f.Bits), f.Kind == scan.Float
		if f.Kind == scan.Number {
			value, ok = number.Plain(f.Text, number.Point)
		} else if !ok {
			value, ok = number.Plain(f.Text, mark)
		}
		if *out = cell.OfReal(value); !ok || v.Type == cell.Integer && out.Kind != cell.Int {
			return i
		}
	}
	return len(rows)
}

func (v *valueReader) usualTexts(fields *scan.Fields, rows []uint8, into []cell.Cell, stride, from int) int {
	for i, row := range rows {
		f := &fields[row]
		if text := f.Text; !v.borrows || f.Kind != scan.String || len(text) == 0 || text[0] <= ' ' || v.startsNull[text[0]] || !isASCII(text) {
			return i
		}
		into[(int(row)-from)*stride] = cell.OfText(borrowed(f.Text))
	}
	return len(rows)
}

func (v *valueReader) blame(row uint8, f *scan.Field, err error) {
	switch c := v.converter; {
	case c.stopsAt(v.column, row, f, err), c.surveying:
	case !c.nullBad:
		c.fail(row, c.cellError(v.column, row, f, err))
	default:
		if c.blanks[row], c.troubled = c.blanks[row]+1, true; !v.warnedBad {
			v.warnedBad = true
			c.warn(c.cellError(v.column, row, f, nil), "this and other cells that cannot be read count as missing: "+err.Error())
		}
	}
}

// readSlowly reads any field. After an error the cell is null.
func (v *valueReader) readSlowly(row uint8, f *scan.Field) (cell.Cell, error) {
	text := bytes.TrimSpace(v.converter.textOf(f))
	switch {
	case v.isNull(row, f, text):
		return cell.Cell{}, nil
	case v.Type == cell.Written, v.isStrict() && !v.mayBeNumber(f.Kind, v.converter.textOf(f)):
		return v.text(f)
	case v.Type == cell.Span && bytes.ContainsFunc(text, unicode.IsLetter) && f.Kind != scan.Number:
		return cell.SpanOf(cell.OfText(string(text)))
	case bytes.EqualFold(text, []byte("true")):
		return cell.OfInt(1), nil
	case bytes.EqualFold(text, []byte("false")):
		return cell.OfInt(0), nil
	}
	n, err := v.number(f.Kind, text)
	switch _, inDoubt := errors.AsType[*doubt.Question](err); {
	case v.isStrict() && !inDoubt && (err != nil || n.Rounded || n.Uint != 0), v.Type == cell.Any && err != nil && !errors.Is(err, ErrAmbiguous):
		return v.text(f)
	case err != nil:
		return cell.Cell{}, err
	case v.Type == cell.Span:
		return cell.SpanOf(cell.OfNumber(n))
	case v.Type == cell.Integer && !n.Whole && n.Uint == 0:
		return cell.Cell{}, errNotInteger
	}
	return cell.OfNumber(n), nil
}

func (v *valueReader) number(kind scan.Kind, text []byte) (n number.Value, err error) {
	if kind == scan.String || kind == scan.Literal {
		n, err = v.parse(text)
	} else if parsed, ok := number.Parse(text, number.Point); ok {
		n = parsed
	} else {
		err = errors.New("not a number that a float can hold")
	}
	if err == nil && !n.Whole && n.Uint == 0 && math.Abs(n.Float) >= 1<<63 && !bytes.ContainsAny(text, "eEnN") {
		err = errInexact
	}
	return n, err
}

func (v *valueReader) text(f *scan.Field) (cell.Cell, error) {
	c := v.converter
	text := c.textOf(f)
	if v.Compared {
		text = compact(f.Kind, text)
	}
	text, err := c.clean(text)
	switch {
	case err != nil:
		return cell.Cell{}, err
	case v.borrows && f.Kind <= scan.Literal:
		return cell.OfText(borrowed(text)), nil
	}
	return cell.OfText(c.interner().add(text)), nil
}

// mayBeNumber reports whether a strict reader should try to parse a field as a number. In a typed
// format such as JSON, a string is always text.
func (v *valueReader) mayBeNumber(kind scan.Kind, text []byte) bool {
	separator := v.converter.separator
	mayBeList := v.pointOnly() && bytes.IndexByte(text, ',') >= 0 && bytes.IndexByte(text, '.') < 0
	isText := kind == scan.Literal || kind == scan.String && separator == 0
	return kind == scan.Int || kind == scan.Float || !isText && !mayBeList && number.Unmistakable(text)
}

func (v *valueReader) isNull(row uint8, f *scan.Field, text []byte) bool {
	c, presumes := v.converter, v.takesWords() && !v.nullsGiven
	if len(text) == 0 {
		return true
	}
	// JSON has its own null, so a string such as "NA" is real text there.
	if presumes && (c.separator == 0 || f.Kind == scan.Literal) || !v.startsNull[text[0]] || !slices.Contains(v.nulls, borrowed(text)) {
		return false
	}
	if presumes && !v.warnedNull && !c.surveying {
		v.warnedNull = true
		c.warn(c.cellError(v.column, row, f, nil), "this is read as a missing value; to keep it as text, give --null ''")
	}
	return true
}
