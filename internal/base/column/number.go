package column

import (
	"math"
	"reflect"
	"unsafe"
)

// Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// IsFloat reports whether T is a floating-point type.
func IsFloat[T Number]() bool { return T(1)/2 != 0 }

func isSigned[T Number]() bool {
	var zero T
	return zero-1 < 0
}

func kindOf[T Number]() string { return reflect.TypeFor[T]().Kind().String() }

// Extremes returns the lowest and the highest value of T.
func Extremes[T Number]() (lowest, highest T) {
	switch {
	case IsFloat[T]():
		return T(math.Inf(-1)), T(math.Inf(1))
	case isSigned[T]():
		top := int64(math.MaxInt64) >> (64 - 8*unsafe.Sizeof(lowest))
		return T(-top - 1), T(top)
	}
	return 0, lowest - 1
}
