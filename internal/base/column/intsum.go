package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// int64Sum keeps sums of 128 bits in 64, which is all that most ever need. Only
// when one wraps does a second array appear, to count how often.
//
// It is not generic, since that would cost a second call for each event.
type int64Sum struct {
	Slab[int64]
	viewless
	wraps *Slab[int64]
}

func (c *int64Sum) get(slot Slot) Int128 {
	sum := Widen(c.At[slot])
	if c.wraps != nil {
		sum.High += uint64(c.wraps.At[slot])
	}
	return sum
}

func (c *int64Sum) set(slot Slot, sum Int128) {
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

func (c *int64Sum) Add(slot Slot, _ eventtime.Time, v int64) {
	at := &c.At[slot]
	if sum, wrapped := plus(*at, v); wrapped >= 0 {
		*at = sum
	} else {
		c.addWide(slot, Widen(v))
	}
}

func (c *int64Sum) addWide(slot Slot, v Int128) { c.set(slot, c.get(slot).Plus(v)) }

func (c *int64Sum) Remove(slot Slot, v int64) { c.set(slot, c.get(slot).Minus(Widen(v))) }

func (c *int64Sum) AddEach(slots []Slot, _ []eventtime.Time, values []int64) {
	sums, values := c.At, values[:len(slots)]
	for i, slot := range slots {
		if sum, wrapped := plus(sums[slot], values[i]); wrapped >= 0 {
			sums[slot] = sum
		} else {
			c.addWide(slot, Widen(values[i]))
		}
	}
}

func (c *int64Sum) AddAll(slot Slot, _ []eventtime.Time, values []int64) {
	var sum Int128
	sum.Low, sum.High = simd.Sum(values)
	c.addWide(slot, sum)
}

func (c *int64Sum) Absorb(dst, src Slot) {
	c.addWide(dst, c.get(src))
	c.set(src, Int128{})
}

func (c *int64Sum) Fold(dst Slot, srcs []Slot) {
	var sum Int128
	for _, src := range srcs {
		sum = sum.Plus(c.get(src))
	}
	c.set(dst, sum)
}

func (c *int64Sum) Merge(dst, a, b Slot, n int) {
	into, first, second := c.Sides(dst, a, b, n)
	i := 0
	for ; c.wraps == nil && i < len(into); i++ {
		sum, wrapped := plus(first[i], second[i])
		if wrapped < 0 {
			break
		}
		into[i] = sum
	}
	for i := Slot(i); i < Slot(n); i++ {
		c.set(dst+i, c.get(a+i).Plus(c.get(b+i)))
	}
}

func (c *int64Sum) Results(views []Slot, into []int64) bool {
	if c.wraps == nil {
		return c.gather(views, into)
	}
	return resultEach(c, views, into)
}

func (c *int64Sum) Result(view Slot) (int64, error) {
	if c.wraps == nil {
		return c.At[view], nil
	}
	return narrow[int64](c.get(view))
}

// narrow returns the T nearest to sum.
func narrow[T Number](sum Int128) (T, error) {
	if v := T(sum.Low); Widen(v) == sum {
		return v, nil
	}
	lowest, highest := Extremes[T]()
	if int64(sum.High) < 0 {
		return lowest, ErrOverflow
	}
	return highest, ErrOverflow
}

func (c *int64Sum) Encode(e *codec.Encoder, leaf Slot) {
	sum := c.get(leaf)
	e.Int(int64(sum.Low))
	e.Int(int64(sum.High))
}

func (c *int64Sum) Decode(d *codec.Decoder, leaf Slot) {
	c.set(leaf, Int128{uint64(d.Int()), uint64(d.Int())})
}

func (c *int64Sum) Grow(n int) {
	if c.Slab.Grow(n); c.wraps != nil {
		c.wraps.Grow(n)
	}
}

func (c *int64Sum) Truncate(n int) {
	if c.Slab.Truncate(n); c.wraps != nil {
		c.wraps.Truncate(n)
	}
}

func (c *int64Sum) Clear(lo, hi Slot) {
	if c.Slab.Clear(lo, hi); c.wraps != nil {
		c.wraps.Clear(lo, hi)
	}
}

func (c *int64Sum) Move(dst, src, n Slot) {
	if c.Slab.Move(dst, src, n); c.wraps != nil {
		c.wraps.Move(dst, src, n)
	}
}

// intSum sums any other type of integer.
type intSum[T Number] struct{ int64Sum }

func (c *intSum[T]) Add(slot Slot, t eventtime.Time, v T) {
	if v > 0 && int64(v) < 0 {
		c.addWide(slot, Widen(v))
	} else {
		c.int64Sum.Add(slot, t, int64(v))
	}
}

func (c *intSum[T]) AddEach(slots []Slot, _ []eventtime.Time, values []T) {
	for i, slot := range slots {
		c.Add(slot, Untimed, values[i])
	}
}

func (c *intSum[T]) AddAll(slot Slot, _ []eventtime.Time, values []T) {
	var sum Int128
	for _, v := range values {
		sum = sum.Plus(Widen(v))
	}
	c.addWide(slot, sum)
}

func (c *intSum[T]) Remove(slot Slot, v T)       { c.set(slot, c.get(slot).Minus(Widen(v))) }
func (c *intSum[T]) Result(view Slot) (T, error) { return narrow[T](c.get(view)) }

func (c *intSum[T]) Results(views []Slot, into []T) bool { return resultEach(c, views, into) }
