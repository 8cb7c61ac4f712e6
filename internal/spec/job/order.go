package job

import (
	"cmp"
	"math"
	"math/big"
	"strings"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// A column may mix integers, floats and text. This file says which of its
// cells are the same, and how the others are ordered.

func isNumber(c cell.Cell) bool { return c.Kind != cell.Null && c.Kind != cell.Text }
func isNaN(c cell.Cell) bool    { return c.Kind == cell.Float && math.IsNaN(c.Float()) }

// canonical makes equal numbers the same cell: 1.0 is 1, and all NaNs are one.
func canonical(c cell.Cell) cell.Cell {
	if c.Kind != cell.Float {
		return c
	}
	switch f := c.Float(); {
	case math.IsNaN(f):
		return cell.OfFloat(math.NaN())
	case f == math.Trunc(f) && f >= -0x1p63 && f < 0x1p63:
		return cell.OfInt(int64(f))
	}
	return c
}

// compareCells puts NaN first, then numbers by their exact values, then text.
func compareCells(a, b cell.Cell) int {
	switch {
	case a.Kind == cell.Int && b.Kind == cell.Int:
		return cmp.Compare(a.Int(), b.Int())
	case a.Kind == cell.Text || b.Kind == cell.Text:
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Text(), b.Text()))
	}
	switch order := cmp.Compare(a.Float(), b.Float()); {
	case order == 0 && (a.Kind == cell.Uint || b.Kind == cell.Uint):
		return exactly(cellValue(a)).Cmp(exactly(cellValue(b)))
	case order != 0 || a.Kind == b.Kind:
		return order
	}
	// An integer has rounded to the float beside it, which is whole.
	if a, b = canonical(a), canonical(b); a.Kind != b.Kind {
		return cmp.Compare(a.Kind, b.Kind) // the float is 2^63
	}
	return cmp.Compare(a.Int(), b.Int())
}

// lower and higher are positive if a beats b as a minimum or as a maximum. NaN beats all.
func lower(a, b cell.Cell) int { return compareCells(b, a) }

func higher(a, b cell.Cell) int {
	if isNaN(a) || isNaN(b) {
		return lower(a, b)
	}
	return compareCells(a, b)
}

// exactly returns a number that is not NaN, without rounding.
func exactly(v Value) *big.Float {
	const widest = 128
	number := new(big.Float).SetPrec(widest)
	switch {
	case v.Wide:
		number.SetString(v.Cell.Text())
	case v.Cell.Kind == cell.Int:
		number.SetInt64(v.Cell.Int())
	case v.Cell.Kind == cell.Uint:
		number.SetUint64(v.Cell.Uint())
	default:
		number.SetFloat64(v.Cell.Float())
	}
	return number
}
