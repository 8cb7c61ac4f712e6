package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/number"
)

// undecidable is the mark of a column of any type that never shows which it has.
const undecidable number.Mark = '?'

var (
	errWhichMark = fmt.Errorf("%w: this may have a decimal mark or a thousands separator; give --decimal point or --decimal comma", ErrAmbiguous)
	errBothMarks = fmt.Errorf("%w: earlier numbers were read with the other decimal mark; give --decimal point or --decimal comma", ErrAmbiguous)
	errOtherMark = errors.New("not a number with the decimal mark of --decimal")
)

// parse reads a number under the column's mark, which it learns if it can.
func (v *valueColumn) parse(text []byte) (number.Value, error) {
	if v.mark == number.Point || v.mark == number.Comma {
		if n, ok := number.Parse(text, v.mark); ok {
			return n, nil
		}
		switch _, ok := number.Parse(text, v.mark.Other()); {
		case !ok:
			return number.Value{}, notNumber(text)
		case v.markGiven:
			return number.Value{}, errOtherMark
		}
		return number.Value{}, errBothMarks
	}
	n, shown, ok := readEitherWay(text)
	switch {
	case !ok:
		return n, notNumber(text)
	case shown != undecidable:
		if v.mark == 0 {
			v.mark = shown
		}
		return n, nil
	case v.mark == undecidable:
		return n, errWhichMark
	case (v.separator == ',' || v.separator == 0) && bytes.IndexByte(text, '.') >= 0:
		v.mark = number.Point // as these formats have it
		return n, nil
	}
	return n, v.doubt(text)
}

// readEitherWay reads text under both marks. The one shown is 0 if it makes no
// difference, and undecidable if both give a number; then n is that of the point.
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

func (v *valueColumn) doubt(text []byte) *doubt {
	d := &doubt{error: errWhichMark, learn: v.learn}
	switch {
	case v.typ == cell.Any:
		d.presume = func() { v.mark = undecidable }
	case v.separator != ';' && bytes.IndexByte(text, '.') >= 0:
		// Tabs and pipes come from programs far more often than from a spreadsheet that groups with points.
		d.hasty, d.presume = true, func() {
			v.mark = number.Point
			v.warn("the point is read as a decimal mark; if it groups thousands, give --decimal comma")
		}
	}
	return d
}

// learn takes the mark that a row shows in this column, or else in another column of numbers.
func (v *valueColumn) learn(fields []scan.Field) bool {
	v.mark = v.shownBy(&fields[v.field])
	for _, peer := range v.numeric {
		v.mark = cmp.Or(v.mark, peer.mark, peer.shownBy(&fields[peer.field]))
	}
	return v.mark != 0
}

func (v *valueColumn) shownBy(f *scan.Field) number.Mark {
	_, shown, ok := readEitherWay(bytes.TrimSpace(f.Text))
	if !ok || shown == undecidable || f.Kind != scan.String || v.typ == cell.Any && !v.mayBeNumber(f) {
		return 0
	}
	return shown
}
