package rolling

import "github.com/tidemark/tidemark/aggstore/aggregate"

// Moments is the result of [NewMoments].
type Moments struct {
	// Mean is the arithmetic mean, or NaN if there are no values.
	Mean float64
	// Variance is the sample variance, or NaN if there are fewer than two values.
	Variance float64
}

// NewMoments returns a window that computes a running mean and variance, at O(1) amortised. It
// merges moments as [NewTwoStacks] does, and never subtracts. So a result depends only on the
// values now in the window: an evicted spike or NaN leaves no trace, and rounding errors do not
// accumulate.
func NewMoments[T aggregate.Number](cfg Config) (Window[T, Moments], error) {
	return NewTwoStacks(aggregate.All(
		aggregate.Into(aggregate.Mean[T](), func(m *Moments, mean float64) { m.Mean = mean }),
		aggregate.Into(aggregate.Variance[T](), func(m *Moments, variance float64) { m.Variance = variance }),
	), cfg)
}
