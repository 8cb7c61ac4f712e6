package column

import (
	"errors"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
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
		r.New = func() Column[T, T] {
			if native, ok := any(new(int64Sum)).(Column[T, T]); ok {
				return native
			}
			return new(intSum[T])
		}
	}
	return r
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

func (c *floatSum[T]) AddAll(slot Slot, _ []eventtime.Time, values []T) {
	sum := c.At[slot]
	for _, v := range values {
		sum += float64(v)
	}
	c.At[slot] = sum
}

func (c *floatSum[T]) Absorb(dst, src Slot) { c.At[dst], c.At[src] = c.At[dst]+c.At[src], 0 }

func (c *floatSum[T]) Fold(dst Slot, srcs []Slot) {
	var sum float64
	for _, src := range srcs {
		sum += c.At[src]
	}
	c.At[dst] = sum
}

func (c *floatSum[T]) Merge(dst, a, b Slot, n int) {
	into, first, second := c.Sides(dst, a, b, n)
	for i := range into {
		into[i] = first[i] + second[i]
	}
}

func (c *floatSum[T]) Results(views []Slot, into []T) bool {
	sums, into := c.At, into[:len(views)]
	for i, view := range views {
		into[i] = T(sums[view])
	}
	return true
}

func (c *floatSum[T]) Result(view Slot) (T, error)        { return T(c.At[view]), nil }
func (c *floatSum[T]) Encode(e *codec.Encoder, leaf Slot) { e.Float(c.At[leaf]) }
func (c *floatSum[T]) Decode(d *codec.Decoder, leaf Slot) { c.At[leaf] = d.Float() }
