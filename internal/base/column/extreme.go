package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// Min returns the recipe of a minimum.
func Min[T Number]() Recipe[T, T] {
	_, highest := Extremes[T]()
	return extremeRecipe("min", highest, false)
}

// Max returns the recipe of a maximum.
func Max[T Number]() Recipe[T, T] {
	lowest, _ := Extremes[T]()
	return extremeRecipe("max", lowest, true)
}

func extremeRecipe[T Number](name string, empty T, greatest bool) Recipe[T, T] {
	values := codec.For[T]()
	return Recipe[T, T]{
		Name:       name,
		Layout:     values.Layout,
		Properties: Properties{Associative: true, Commutative: true, SizePreserving: true},
		New: func() Column[T, T] {
			return &extreme[T]{Slab: Slab[T]{Empty: empty}, greatest: greatest, values: values}
		},
	}
}

type extreme[T Number] struct {
	Slab[T]
	viewless
	greatest bool
	values   codec.Of[T]
}

func pick[T Number](greatest bool, a, b T) T {
	if greatest {
		return max(a, b)
	}
	return min(a, b)
}

func (c *extreme[T]) pickAll(best T, values []T) T {
	greatest := c.greatest
	for _, v := range values {
		best = pick(greatest, best, v)
	}
	return best
}

func (c *extreme[T]) Add(slot Slot, _ eventtime.Time, v T) {
	c.At[slot] = pick(c.greatest, c.At[slot], v)
}

func (c *extreme[T]) AddEach(slots []Slot, _ []eventtime.Time, values []T) {
	best, values := c.At, values[:len(slots)]
	if c.greatest {
		for i, slot := range slots {
			best[slot] = max(best[slot], values[i])
		}
		return
	}
	for i, slot := range slots {
		best[slot] = min(best[slot], values[i])
	}
}

func (c *extreme[T]) AddAll(slot Slot, _ []eventtime.Time, values []T) {
	switch wide, ok := any(values).([]int64); {
	case !ok:
		c.At[slot] = c.pickAll(c.At[slot], values)
	case c.greatest:
		c.At[slot] = T(simd.Max(int64(c.At[slot]), wide))
	default:
		c.At[slot] = T(simd.Min(int64(c.At[slot]), wide))
	}
}

func (c *extreme[T]) Absorb(dst, src Slot) {
	c.At[dst], c.At[src] = pick(c.greatest, c.At[dst], c.At[src]), c.Empty
}

func (c *extreme[T]) Fold(dst Slot, srcs []Slot) {
	best := c.Empty
	for _, src := range srcs {
		best = pick(c.greatest, best, c.At[src])
	}
	c.At[dst] = best
}

func (c *extreme[T]) Merge(dst, a, b Slot, n int) {
	into, first, second := c.Sides(dst, a, b, n)
	for i := range into {
		into[i] = pick(c.greatest, first[i], second[i])
	}
}

func (c *extreme[T]) Results(views []Slot, into []T) bool { return c.gather(views, into) }

func (c *extreme[T]) Result(view Slot) (T, error)        { return c.At[view], nil }
func (c *extreme[T]) Encode(e *codec.Encoder, leaf Slot) { c.values.Encode(e, &c.At[leaf]) }
func (c *extreme[T]) Decode(d *codec.Decoder, leaf Slot) { c.values.Decode(d, &c.At[leaf]) }
