package job

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// Value is the result of one aggregate. The zero Value is null.
type Value struct {
	Cell cell.Cell `tidemark:"1"`
	// List, unless it is nil, is the value, and Cell is null.
	List []cell.Cell `tidemark:"2"`
	// Wide says that Cell's text is an integer that int64 cannot hold.
	Wide bool `tidemark:"3"`
	// Paired says that the value is a list of pairs, which lie one after the other in List.
	Paired bool `tidemark:"4"`
}

func cellValue(c cell.Cell) Value       { return Value{Cell: c} }
func intValue(n int64) Value            { return Value{Cell: cell.OfInt(n)} }
func floatValue(f float64) Value        { return Value{Cell: cell.OfFloat(f)} }
func listValue(cells []cell.Cell) Value { return Value{List: cells} }

func wideValue(n column.Int128) Value {
	if low := int64(n.Low); column.Widen(low) == n {
		return intValue(low)
	}
	wide := big.NewInt(int64(n.High))
	wide.Lsh(wide, 64).Add(wide, new(big.Int).SetUint64(n.Low))
	return Value{Cell: cell.OfText(wide.String()), Wide: true}
}

// Items returns the elements of a list.
func (v Value) Items() []Value {
	items := make([]Value, 0, len(v.List))
	for i := 0; i < len(v.List); i++ {
		if v.Paired && i+1 < len(v.List) {
			items, i = append(items, listValue(v.List[i:i+2])), i+1
		} else {
			items = append(items, cellValue(v.List[i]))
		}
	}
	return items
}

// IsNull reports whether the aggregate had no value to work on.
func (v Value) IsNull() bool { return v.List == nil && v.Cell.Kind == cell.Null }

// Number returns v as a float, if it is a number.
func (v Value) Number() (float64, bool) {
	if v.Wide {
		f, err := strconv.ParseFloat(v.Cell.Text(), 64)
		return f, err == nil
	}
	if isNumber(v.Cell) {
		return v.Cell.Float(), true
	}
	return 0, false
}

// Near reports whether v and other are equal, or are numbers that differ by no
// more than tolerance times the larger. NaN equals NaN, and 1 equals 1.0.
func (v Value) Near(other Value, tolerance float64) bool {
	if v.List != nil || other.List != nil {
		return v.List != nil && other.List != nil &&
			slices.EqualFunc(v.List, other.List, func(a, b cell.Cell) bool { return cellValue(a).Near(cellValue(b), tolerance) })
	}
	if v.Wide == other.Wide && canonical(v.Cell) == canonical(other.Cell) {
		return true
	}
	a, aIsNumber := v.Number()
	b, bIsNumber := other.Number()
	size := max(math.Abs(a), math.Abs(b))
	return aIsNumber && bIsNumber && tolerance > 0 && !math.IsInf(size, 0) && math.Abs(a-b) <= tolerance*size
}
