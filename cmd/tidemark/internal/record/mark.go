package record

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/internal/spec/doubt"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// undecidable is the decimal mark of a column of mixed text and numbers whose mark the input never
// reveals.
const undecidable number.Mark = '?'

var (
	errWhichMark = fmt.Errorf("%w: this may have a decimal mark or a thousands separator; give --decimal point or --decimal comma", ErrAmbiguous)
	errBothMarks = fmt.Errorf("%w: some numbers of this column have a decimal point and others a decimal comma; give --decimal point or --decimal comma", ErrAmbiguous)
	errOddMark   = errors.New("not a number with the decimal mark of the column's other numbers; --decimal sets it")
	errOtherMark = errors.New("not a number with the decimal mark of --decimal")
)

// pointOnly reports whether a comma in this column more likely separates a list than marks
// decimals.
func (v *valueReader) pointOnly() bool {
	return v.isStrict() && v.converter.givenMark == 0 && v.converter.separator != ';'
}

func (v *valueReader) mark() number.Mark {
	if v.pointOnly() {
		return number.Point
	}
	return v.column.mark
}

// parse reads a number with the column's decimal mark. If the mark matters and is not known yet, it
// returns a question.
func (v *valueReader) parse(text []byte) (number.Value, error) {
	mark := v.mark()
	if mark == number.Point || mark == number.Comma {
		if n, ok := number.Parse(text, mark); ok {
			return n, nil
		}
		switch _, ok := number.Parse(text, mark.Other()); {
		case !ok:
			return number.Value{}, notNumber(text)
		case v.converter.givenMark != 0:
			return number.Value{}, errOtherMark
		}
		return number.Value{}, errOddMark
	}
	switch n, shown, ok := readEitherWay(text); {
	case !ok:
		return n, notNumber(text)
	case shown == undecidable && mark == undecidable:
		return n, errWhichMark
	case shown == undecidable && mark == 0:
		return n, v.markQuestion(errWhichMark)
	case shown != 0 && mark == 0:
		return n, v.markQuestion(errBothMarks)
	default:
		return n, nil
	}
}

// readEitherWay parses text with both decimal marks. shown is the mark that works, or 0 if the text
// has no mark. If both work, shown is undecidable, and n is the value with a decimal point.
func readEitherWay(text []byte) (n number.Value, shown number.Mark, ok bool) {
	n, point := number.Parse(text, number.Point)
	if !bytes.ContainsAny(text, ".,") {
		return n, 0, point
	}
	switch other, comma := number.Parse(text, number.Comma); {
	case point && comma:
		return n, undecidable, true
	case comma:
		return other, number.Comma, true
	}
	return n, number.Point, point
}

func (v *valueReader) markQuestion(unsettled error) error {
	c, col := v.converter, v.column
	q := &doubt.Question{Err: unsettled, Waits: true, Hint: doubt.Choice(c.earlierMark), Shows: c.showsMark}
	q.Settle = func(answer doubt.Choice) { col.mark = number.Mark(answer) }
	for _, peer := range c.columns {
		if peer.numeric && peer.mark != 0 && peer.mark != undecidable {
			q.Hint = doubt.Choice(peer.mark)
		}
	}
	if v.isStrict() {
		q.Otherwise = doubt.Choice(undecidable)
		q.Shows = func(text []byte) (sign doubt.Sign) {
			if number.Unmistakable(text) {
				sign = c.showsMark(text)
			}
			return sign
		}
	}
	return &markDoubt{q}
}

// markDoubt is a question about the decimal mark, for which the file's other numeric columns give
// evidence too.
type markDoubt struct{ *doubt.Question }

func (d *markDoubt) Unwrap() error { return d.Question }

func (c *converter) showsMark(text []byte) doubt.Sign {
	switch _, shown, ok := readEitherWay(text); {
	case ok && shown != undecidable:
		return doubt.Sign{Choice: doubt.Choice(shown)}
	case ok && (c.separator == ',' || c.separator == 0) && bytes.IndexByte(text, '.') >= 0: // comma-separated files and JSON normally use a point
		return doubt.Sign{Choice: doubt.Choice(number.Point), ByCustom: true}
	}
	return doubt.Sign{}
}
