package aggregate

import "github.com/tidemark/tidemark/internal/base/column"

// Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// ErrOverflow is the error of an integer result that does not fit its type. The result's value is
// then the nearest one that fits.
var ErrOverflow = column.ErrOverflow

// Count returns the number of values. It costs O(1) for each value and merge.
func Count[V any]() Function[V, int64] { return wrap(column.Count[V]()) }

// Sum returns the sum of the values, or 0 if there are none. Integers are added exactly, and a sum
// that does not fit gives [ErrOverflow] instead of wrapping. It costs O(1) for each value and
// merge.
func Sum[T Number]() Function[T, T] { return wrap(column.Sum[T]()) }

// Min returns the smallest value. The result is NaN if any value is NaN, and the highest value of T
// if there are no values. It costs O(1) for each value and merge.
func Min[T Number]() Function[T, T] { return selecting(wrap(column.Min[T]()), noHigher[T]) }

// Max returns the largest value. The result is NaN if any value is NaN, and the lowest value of T
// if there are no values. It costs O(1) for each value and merge.
func Max[T Number]() Function[T, T] { return selecting(wrap(column.Max[T]()), noLower[T]) }
