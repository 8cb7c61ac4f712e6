package column

import "math/bits"

// Int128 is wide enough that a sum overflows only if its final value does,
// whatever the order of its terms.
type Int128 struct {
	Low  uint64 `tidemark:"1"`
	High uint64 `tidemark:"2"`
}

// Widen converts an integer.
func Widen[T Number](v T) Int128 {
	if isSigned[T]() {
		return Int128{uint64(int64(v)), uint64(int64(v) >> 63)}
	}
	return Int128{Low: uint64(v)}
}

// Plus returns a+b.
func (a Int128) Plus(b Int128) Int128 {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	high, _ := bits.Add64(a.High, b.High, carry)
	return Int128{low, high}
}

// Minus returns a-b.
func (a Int128) Minus(b Int128) Int128 {
	low, borrow := bits.Sub64(a.Low, b.Low, 0)
	high, _ := bits.Sub64(a.High, b.High, borrow)
	return Int128{low, high}
}

// Float returns a as a floating-point number.
func (a Int128) Float() float64 {
	sign := 1.0
	if int64(a.High) < 0 {
		sign, a = -1, Int128{}.Minus(a)
	}
	return sign * (float64(a.High)*0x1p64 + float64(a.Low))
}
