package generate

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"
)

// Delays is a distribution of the time between an event and its arrival. The zero value means no
// delay. Delays are capped at 30 years.
type Delays struct {
	scale  time.Duration
	factor func(*rand.Rand) float64
	err    error
}

// Uniform returns delays that are uniformly distributed between zero and most.
func Uniform(most time.Duration) Delays { return newDelays(most, 1, (*rand.Rand).Float64) }

// Exponential returns exponentially distributed delays with the given mean, as a simple queue
// produces.
func Exponential(mean time.Duration) Delays { return newDelays(mean, 1, (*rand.Rand).ExpFloat64) }

// LogNormal returns delays whose logarithm is normally distributed, with standard deviation sigma.
// With a sigma of 1, one delay in a hundred is over ten times the median.
func LogNormal(median time.Duration, sigma float64) Delays {
	return newDelays(median, sigma, func(r *rand.Rand) float64 { return math.Exp(sigma * r.NormFloat64()) })
}

// Pareto returns heavy-tailed delays of at least least. The share that exceeds x times least is
// x^-alpha.
func Pareto(least time.Duration, alpha float64) Delays {
	return newDelays(least, alpha, func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64() / alpha) })
}

func newDelays(scale time.Duration, shape float64, factor func(*rand.Rand) float64) Delays {
	d := Delays{scale: scale, factor: factor}
	switch {
	case !inRange(scale):
		d.err = errors.New("the delay must be between 0 and 30 years")
	case !positive(shape):
		d.err = errors.New("the delay's sigma or alpha must be a positive number")
	}
	return d
}

func (d Delays) draw(random *rand.Rand) time.Duration {
	if d.scale == 0 {
		return 0
	}
	return time.Duration(min(float64(d.scale)*d.factor(random), float64(longest)))
}
