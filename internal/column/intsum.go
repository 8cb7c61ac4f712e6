package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/codec"
	"github.com/tidemark/tidemark/internal/vector"
)

// intSum keeps sums of 128 bits in 64, which is all that most ever need. Only
// when one wraps does a second array appear, to count how often.
type intSum[T Number] struct {
	Slab[int64]
	viewless
	wraps *Slab[int64]
}

func (c *intSum[T]) get(slot Slot) Int128 {
	sum := Widen(c.At[slot])
	if c.wraps != nil {
		sum.High += uint64(c.wraps.At[slot])
	}
	return sum
}

func (c *intSum[T]) set(slot Slot, sum Int128) {
	c.At[slot] = int64(sum.Low)
	wraps := int64(sum.High) - int64(sum.Low)>>63
	if c.wraps == nil {
		if wraps == 0 {
			return
		}
		c.wraps = new(Slab[int64])
		c.wraps.Grow(len(c.At))
	}
	c.wraps.At[slot] = wraps
}

// plus returns a+b, and a negative number if that wrapped.
func plus(a, b int64) (sum, wrapped int64) {
	sum = a + b
	return sum, (a ^ sum) & (b ^ sum)
}

func (c *intSum[T]) Add(slot Slot, _ eventtime.Time, v T) {
	// The second test fails for unsigned values past the range of int64.
	if sum, wrapped := plus(c.At[slot], int64(v)); wrapped >= 0 && (int64(v) < 0) == (v < 0) {
		c.At[slot] = sum
	} else {
		c.addWide(slot, Widen(v))
	}
}

func (c *intSum[T]) addWide(slot Slot, v Int128) { c.set(slot, c.get(slot).Plus(v)) }

func (c *intSum[T]) Remove(slot Slot, v T) { c.set(slot, c.get(slot).Minus(Widen(v))) }

func (c *intSum[T]) AddEach(slots []Slot, _ []eventtime.Time, values []T) {
	sums, values := c.At, values[:len(slots)]
	for i, slot := range slots {
		v := values[i]
		if sum, wrapped := plus(sums[slot], int64(v)); wrapped >= 0 && (int64(v) < 0) == (v < 0) {
			sums[slot] = sum
		} else {
			c.addWide(slot, Widen(v))
		}
	}
}

func (c *intSum[T]) AddRun(slot Slot, _ []eventtime.Time, values []T) {
	var sum Int128
	if wide, ok := any(values).([]int64); ok {
		sum.Low, sum.High = vector.Sum(wide)
	} else {
		for _, v := range values {
			sum = sum.Plus(Widen(v))
		}
	}
	c.addWide(slot, sum)
}

func (c *intSum[T]) Absorb(dst, src Slot) {
	c.addWide(dst, c.get(src))
	c.set(src, Int128{})
}

func (c *intSum[T]) Fold(dst Slot, srcs []Slot) {
	var sum Int128
	for _, src := range srcs {
		sum = sum.Plus(c.get(src))
	}
	c.set(dst, sum)
}

func (c *intSum[T]) FoldRun(dst, lo, hi Slot) {
	var sum Int128
	for _, part := range c.At[lo:hi] {
		sum = sum.Plus(Int128{uint64(part), uint64(part >> 63)})
	}
	if c.wraps != nil {
		for _, wraps := range c.wraps.At[lo:hi] {
			sum.High += uint64(wraps)
		}
	}
	c.set(dst, sum)
}

func (c *intSum[T]) Result(view Slot) (T, error) {
	sum := c.get(view)
	if v := T(sum.Low); Widen(v) == sum {
		return v, nil
	}
	lowest, highest := Extremes[T]()
	if int64(sum.High) < 0 {
		return lowest, ErrOverflow
	}
	return highest, ErrOverflow
}

func (c *intSum[T]) Encode(e *codec.Encoder, leaf Slot) {
	sum := c.get(leaf)
	e.Int(int64(sum.Low))
	e.Int(int64(sum.High))
}

func (c *intSum[T]) Decode(d *codec.Decoder, leaf Slot) {
	c.set(leaf, Int128{uint64(d.Int()), uint64(d.Int())})
}

func (c *intSum[T]) Grow(n int) {
	if c.Slab.Grow(n); c.wraps != nil {
		c.wraps.Grow(n)
	}
}

func (c *intSum[T]) Truncate(n int) {
	if c.Slab.Truncate(n); c.wraps != nil {
		c.wraps.Truncate(n)
	}
}

func (c *intSum[T]) Clear(lo, hi Slot) {
	if c.Slab.Clear(lo, hi); c.wraps != nil {
		c.wraps.Clear(lo, hi)
	}
}

func (c *intSum[T]) Move(dst, src, n Slot) {
	if c.Slab.Move(dst, src, n); c.wraps != nil {
		c.wraps.Move(dst, src, n)
	}
}
