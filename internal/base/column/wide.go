package column

import (
	"math"
	"strings"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// Wide is a float with a wider exponent, for sums and products that may overflow or
// underflow on the way to a result that does neither. Within the range of normal floats
// it rounds exactly as they do. A struct that holds one needs [WideCodec].
type Wide struct {
	float float64 `tidemark:"1"`
	shift int     // the value is float × 2^shift; 0 wherever a float is enough
}

const (
	leastNormal = 0x1p-1022
	// mostShift is beyond any sum of products. Only repeated decay gets there, and then gives 0.
	mostShift = 4096
)

// WideOf returns f.
func WideOf(f float64) Wide { return Wide{float: f} }

func isNormal(f float64) bool { return math.Abs(f) >= leastNormal && math.Abs(f) <= math.MaxFloat64 }

// shifted returns f × 2^shift.
func shifted(f float64, shift int) Wide {
	fraction, exponent := math.Frexp(f)
	if plain := math.Ldexp(f, shift); isNormal(plain) || !isNormal(fraction) || exponent+shift < -mostShift {
		return WideOf(plain)
	}
	return Wide{fraction, exponent + shift}
}

// split is math.Frexp.
func (a Wide) split() (fraction float64, exponent int) {
	fraction, exponent = math.Frexp(a.float)
	return fraction, exponent + a.shift
}

// Float returns the nearest float, which may be 0 or infinite.
func (a Wide) Float() float64 {
	if a.shift == 0 {
		return a.float
	}
	return math.Ldexp(a.float, a.shift) + 0 // -0 becomes 0
}

// IsZero reports whether a is exactly 0.
func (a Wide) IsZero() bool { return a.float == 0 }

// Plus returns a + b.
func (a Wide) Plus(b Wide) Wide {
	if sum := a.float + b.float; a.shift|b.shift == 0 && math.Abs(sum) <= math.MaxFloat64 {
		return WideOf(sum)
	}
	x, i := a.split()
	y, j := b.split()
	if x == 0 || y != 0 && j > i { // the larger sets the scale
		x, i, y, j = y, j, x, i
	}
	return shifted(x+math.Ldexp(y, j-i), i)
}

// Times returns a × f. The conversions forbid fused arithmetic, which would differ between machines.
func (a Wide) Times(f float64) Wide {
	if product := float64(a.float * f); a.shift == 0 && (isNormal(product) || a.float == 0 || f == 0) {
		return WideOf(product)
	}
	x, i := a.split()
	y, j := math.Frexp(f)
	return shifted(float64(x*y), i+j)
}

// Over returns a / b as the nearest float. Rounding may take a mean of
// the greatest floats just past them, so such a quotient stays finite.
func (a Wide) Over(b Wide) float64 {
	if quotient := a.float / b.float; a.shift|b.shift == 0 && !math.IsInf(quotient, 0) {
		return quotient
	}
	x, i := a.split()
	y, j := b.split()
	if excess := math.Abs(math.Ldexp(x/y, i-j-1024)) - 1; excess >= 0 && excess < 1e-12 {
		return math.Copysign(math.MaxFloat64, x/y)
	}
	return shifted(x/y, i-j).Float()
}

// WideCodec returns the codec of an accumulator, given its Wide fields. Each is stored as the
// plain float that earlier releases had there. One that needs a shift has a signalling NaN in
// its place, which no arithmetic gives, and its float and shift follow the accumulator.
func WideCodec[A any](fields func(*A) []*Wide) codec.Of[A] {
	const escape = 0x7ff0_0000_0000_0001
	usual := codec.For[A]()
	return codec.Of[A]{
		Layout: strings.ReplaceAll(usual.Layout, "{float64}", "float64"),
		Encode: func(e *codec.Encoder, acc *A) {
			stored, after := *acc, []Wide(nil)
			for _, w := range fields(&stored) {
				if w.shift != 0 {
					after, w.float = append(after, *w), math.Float64frombits(escape)
				}
			}
			usual.Encode(e, &stored)
			for _, w := range after {
				e.Float(w.float)
				e.Int(int64(w.shift))
			}
		},
		Decode: func(d *codec.Decoder, acc *A) {
			usual.Decode(d, acc)
			for _, w := range fields(acc) {
				if math.Float64bits(w.float) == escape {
					f, shift := d.Float(), d.Int()
					d.Check(isNormal(f) && -mostShift <= shift && shift <= mostShift, "a wide float is out of range")
					*w = Wide{f, int(shift)}
				}
			}
		},
	}
}

// Weighted is the accumulator of a weighted mean.
type Weighted struct {
	Sum    Wide `tidemark:"1"` // of value × weight
	Weight Wide `tidemark:"2"`
}

// Add adds a value.
func (a *Weighted) Add(value, weight float64) {
	a.Sum, a.Weight = a.Sum.Plus(WideOf(value).Times(weight)), a.Weight.Plus(WideOf(weight))
}

// Merge adds the values of b.
func (a *Weighted) Merge(b *Weighted) { a.Sum, a.Weight = a.Sum.Plus(b.Sum), a.Weight.Plus(b.Weight) }

// Mean is NaN if the weights add up to 0.
func (a *Weighted) Mean() float64 {
	if a.Weight.IsZero() {
		return math.NaN()
	}
	return a.Sum.Over(a.Weight)
}

// Fields is for [WideCodec].
func (a *Weighted) Fields() []*Wide { return []*Wide{&a.Sum, &a.Weight} }
