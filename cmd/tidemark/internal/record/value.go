package record

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unicode"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// defaultNulls are the ways in which R, SQL, Python and spreadsheets write a missing value.
var defaultNulls = []string{"NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "Null", "None", `\N`}

// numberNulls mean nothing else in a column of numbers, but may in one of text.
var numberNulls = []string{"na", "none", "nil", "-", "–", "—"}

var (
	errNotNumber  = errors.New("not a number; if it stands for a missing value, give it with --null")
	errMalformed  = errors.New("not a number; want one such as -1234.5, with the sign first and no unit, word or brackets")
	errNotInteger = errors.New("not a whole number that fits 64 bits")
)

func notNumber(text []byte) error {
	if bytes.ContainsFunc(text, unicode.IsDigit) {
		return errMalformed
	}
	return errNotNumber
}

// valueColumn reads the cells of one wanted column.
type valueColumn struct {
	typ                cell.Type
	field              int
	compared, computed bool // as in cell.Column
	// mark is 0 until it is given, or a number has shown it.
	mark      number.Mark
	markGiven bool
	separator byte
	// numeric holds the columns that take only numbers.
	numeric []*valueColumn
	// alsoNumeric means that one of those reads the same cells.
	alsoNumeric bool
	// pointOnly is set for text where a comma is likelier to part a list than a number.
	pointOnly bool

	nulls      []string
	nullsGiven bool
	// plainIsNumber means that what looks like a number is one: not a null, a text or a span.
	plainIsNumber bool

	warn                                 func(message string)
	warnedNull, warnedRounded, warnedBad bool
}

func newValueColumn(column cell.Column, field int, mark number.Mark, nulls []string, warn func(string)) *valueColumn {
	typ := column.Type
	v := &valueColumn{typ: typ, compared: column.Compared, computed: column.Computed, field: field, mark: mark, markGiven: mark != 0, nulls: nulls, nullsGiven: len(nulls) > 0, warn: warn}
	if !v.nullsGiven {
		if v.nulls = defaultNulls; !typ.TakesText() {
			v.nulls = slices.Concat(defaultNulls, numberNulls)
		}
	}
	v.plainIsNumber = typ != cell.Written && typ != cell.Span && !slices.ContainsFunc(nulls, func(null string) bool { return bytes.ContainsAny([]byte(null), "0123456789") })
	return v
}

func (v *valueColumn) setSeparator(separator byte) {
	v.separator = separator
	if v.pointOnly = v.typ == cell.Any && !v.alsoNumeric && !v.markGiven && separator != ';'; v.pointOnly {
		v.mark = number.Point
	}
}

// isText reports whether a field of a kind is text however like a number it looks. A format with types says which is which.
func (v *valueColumn) isText(kind scan.Kind) bool {
	return v.typ == cell.Any && !v.alsoNumeric && (kind == scan.Literal || kind == scan.String && v.separator == 0)
}

// read sets cell from f. It leaves the text of a Text cell to the caller.
func (v *valueColumn) read(f *scan.Field, into *cell.Cell) (err error) {
	mark := v.mark
	switch f.Kind {
	case scan.Int, scan.Float:
		*into = nativeCell(f.Kind, f.Bits)
		return nil
	case scan.Number:
		mark = number.Point
	}
	n, ok := number.Plain(f.Text, mark)
	if !ok || !v.plainIsNumber || mark == undecidable || v.typ == cell.Any && (v.isText(f.Kind) || !number.Unmistakable(f.Text)) {
		var kind cell.Kind
		if n, kind, err = v.readSlowly(f); kind != cell.Float {
			if *into = (cell.Cell{Kind: kind}); kind == cell.Text && v.typ == cell.Span {
				*into, err = cell.SpanOf(cell.OfText(string(bytes.TrimSpace(f.Text))))
			}
			return err
		}
	}
	switch {
	case n.Whole:
		*into = cell.OfInt(n.Int)
	case n.Uint != 0:
		*into = cell.OfUint(n.Uint)
	case v.typ == cell.Integer:
		return errNotInteger
	default:
		*into = cell.OfFloat(n.Float)
	}
	if v.typ == cell.Span {
		*into, err = cell.SpanOf(*into)
	}
	return err
}

func nativeCell(kind scan.Kind, bits uint64) cell.Cell {
	if kind == scan.Int {
		return cell.OfInt(int64(bits))
	}
	n := number.FromFloat(math.Float64frombits(bits))
	if n.Whole {
		return cell.OfInt(n.Int)
	}
	return cell.OfFloat(n.Float)
}

// readSlowly reads any field. Its kind is Float for every number.
func (v *valueColumn) readSlowly(f *scan.Field) (n number.Value, kind cell.Kind, err error) {
	text := bytes.TrimSpace(f.Text)
	if v.isNull(f.Kind, text) {
		return n, cell.Null, nil
	}
	switch {
	case v.typ == cell.Written, v.typ == cell.Span && f.Kind != scan.Number && bytes.ContainsFunc(text, unicode.IsLetter):
		return n, cell.Text, nil
	case f.Kind == scan.Number:
		var ok bool
		if n, ok = number.Parse(text, number.Point); !ok {
			err = errors.New("not a number that a float can hold")
		}
	case v.typ == cell.Any && !v.mayBeNumber(f):
		return n, cell.Text, nil
	default:
		n, err = v.parse(text)
	}
	// A whole number that has become a float may have lost its last digits.
	inexact := !n.Whole && math.Abs(n.Float) >= 1<<63 && !bytes.ContainsAny(text, "eEnN")
	_, inDoubt := errors.AsType[*doubt](err)
	roundable := v.computed && err == nil
	switch lossless := err == nil && !n.Rounded && !inexact; {
	case v.typ == cell.Any && !lossless && !inDoubt && !roundable:
		return n, cell.Text, nil
	case err != nil:
		return n, cell.Null, err
	case inexact && n.Uint == 0 && v.typ == cell.Number && !v.warnedRounded:
		v.warnedRounded = true
		v.warn("whole numbers beyond 64 bits are rounded to about 16 digits")
	}
	return n, cell.Float, nil
}

func (v *valueColumn) mayBeNumber(f *scan.Field) bool {
	mayBeList := v.pointOnly && bytes.IndexByte(f.Text, ',') >= 0 && bytes.IndexByte(f.Text, '.') < 0
	return !v.isText(f.Kind) && !mayBeList && number.Unmistakable(f.Text)
}

func (v *valueColumn) isNull(kind scan.Kind, text []byte) bool {
	if kind == scan.Null || len(text) == 0 {
		return true
	}
	// JSON has a null of its own, so there a text is what it says.
	if v.typ.TakesText() && (v.separator == 0 || kind == scan.Literal) && !v.nullsGiven {
		return false
	}
	for _, null := range v.nulls {
		if string(text) != null {
			continue
		}
		if v.typ.TakesText() && !v.nullsGiven && !v.warnedNull {
			v.warnedNull = true
			v.warn("this is read as a missing value; to keep it as text, give --null ''")
		}
		return true
	}
	return false
}
