package column

import "math/bits"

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

func (c *intSum[T]) Remove(slot Slot, v T) { c.At[slot] = c.At[slot].Minus(Widen(v)) }

func (c *count[V]) Remove(slot Slot, _ V) { c.At[slot].Low-- }
