package aggregate

import "github.com/tidemark/tidemark/internal/base/column"

// Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// ErrOverflow comes with an integer result that does not fit its type. The
// value beside it is the nearest that does.
var ErrOverflow = column.ErrOverflow

// Count returns the number of values. It costs O(1) for each value and merge.
func Count[V any]() Function[V, int64] { return wrap(column.Count[V]()) }

// Sum returns the sum, at O(1) for each value and merge, or 0 if there is no
// value. Integers add up exactly, and never wrap: see [ErrOverflow].
func Sum[T Number]() Function[T, T] { return wrap(column.Sum[T]()) }

// Min returns the least value, at O(1) for each value and merge. It is NaN if
// a value is, and T's highest value if there is none.
func Min[T Number]() Function[T, T] { return wrap(column.Min[T]()).selecting(noHigher[T]) }

// Max returns the greatest value, at O(1) for each value and merge. It is NaN
// if a value is, and T's lowest value if there is none.
func Max[T Number]() Function[T, T] { return wrap(column.Max[T]()).selecting(noLower[T]) }
