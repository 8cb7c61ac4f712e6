package column

import (
	"errors"
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/codec"
	"github.com/tidemark/tidemark/internal/vector"
)

// ErrOverflow is the error of an integer result that does not fit its type.
var ErrOverflow = errors.New("the result overflows its integer type")

// Sum returns the recipe of a sum.
func Sum[T Number]() Recipe[T, T] {
	r := Recipe[T, T]{Name: "sum", Layout: kindOf[T](), Properties: Properties{Associative: true, Commutative: true, SizePreserving: true}}
	if IsFloat[T]() {
		r.New = func() Column[T, T] { return new(floatSum[T]) }
	} else {
		r.Properties.Invertible = true
		r.New = func() Column[T, T] { return new(intSum[T]) }
	}
	return r
}

// Int128 is wide enough that a sum overflows only if its final value does,
// whatever the order of its terms.
type Int128 struct{ Low, High uint64 }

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

type intSum[T Number] struct {
	Slab[Int128]
	viewless
}

func (c *intSum[T]) Add(slot Slot, _ eventtime.Time, v T) {
	c.At[slot] = c.At[slot].Plus(Widen(v))
}

func (c *intSum[T]) AddEach(slots []Slot, _ []eventtime.Time, values []T) {
	sums, values := c.At, values[:len(slots)]
	for i, slot := range slots {
		sums[slot] = sums[slot].Plus(Widen(values[i]))
	}
}

func (c *intSum[T]) AddRun(slot Slot, _ []eventtime.Time, values []T) {
	sum := c.At[slot]
	if wide, ok := any(values).([]int64); ok {
		low, high := vector.Sum(wide)
		sum, values = sum.Plus(Int128{low, high}), nil
	}
	for _, v := range values {
		sum = sum.Plus(Widen(v))
	}
	c.At[slot] = sum
}

func (c *intSum[T]) Absorb(dst, src Slot) { c.At[dst], c.At[src] = c.At[dst].Plus(c.At[src]), Int128{} }

func (c *intSum[T]) Fold(dst Slot, srcs []Slot) {
	var sum Int128
	for _, src := range srcs {
		sum = sum.Plus(c.At[src])
	}
	c.At[dst] = sum
}

func (c *intSum[T]) FoldRun(dst, lo, hi Slot) {
	var sum Int128
	for _, part := range c.At[lo:hi] {
		sum = sum.Plus(part)
	}
	c.At[dst] = sum
}

func (c *intSum[T]) Result(view Slot) (T, error) {
	sum := c.At[view]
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
	e.Int(int64(c.At[leaf].Low))
	e.Int(int64(c.At[leaf].High))
}

func (c *intSum[T]) Decode(d *codec.Decoder, leaf Slot) {
	c.At[leaf] = Int128{uint64(d.Int()), uint64(d.Int())}
}

// floatSum adds in the same order in every loop, so a batch rounds as single events do.
type floatSum[T Number] struct {
	Slab[float64]
	viewless
}

func (c *floatSum[T]) Add(slot Slot, _ eventtime.Time, v T) { c.At[slot] += float64(v) }

func (c *floatSum[T]) AddEach(slots []Slot, _ []eventtime.Time, values []T) {
	sums, values := c.At, values[:len(slots)]
	for i, slot := range slots {
		sums[slot] += float64(values[i])
	}
}

func (c *floatSum[T]) AddRun(slot Slot, _ []eventtime.Time, values []T) {
	c.At[slot] = addUp(c.At[slot], values)
}

func addUp[T Number](sum float64, values []T) float64 {
	for _, v := range values {
		sum += float64(v)
	}
	return sum
}

func (c *floatSum[T]) Absorb(dst, src Slot) { c.At[dst], c.At[src] = c.At[dst]+c.At[src], 0 }

func (c *floatSum[T]) Fold(dst Slot, srcs []Slot) {
	var sum float64
	for _, src := range srcs {
		sum += c.At[src]
	}
	c.At[dst] = sum
}

func (c *floatSum[T]) FoldRun(dst, lo, hi Slot)           { c.At[dst] = addUp(0, c.At[lo:hi]) }
func (c *floatSum[T]) Result(view Slot) (T, error)        { return T(c.At[view]), nil }
func (c *floatSum[T]) Encode(e *codec.Encoder, leaf Slot) { e.Float(c.At[leaf]) }
func (c *floatSum[T]) Decode(d *codec.Decoder, leaf Slot) { c.At[leaf] = d.Float() }
