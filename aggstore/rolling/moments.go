package rolling

import "github.com/tidemark/tidemark/aggstore/aggregate"

// Moments is the result of [NewMoments].
type Moments struct {
	// Mean is NaN if there is no value.
	Mean float64
	// Variance is that of a sample, and NaN below two values.
	Variance float64
}

// NewMoments returns a running mean and variance that do not drift, at O(1),
// amortised. It merges moments as [NewTwoStacks] does and never subtracts, so a
// result depends only on the values in the window: a spike or a NaN that has
// left leaves no trace, and rounding does not build up.
func NewMoments[T aggregate.Number](cfg Config) (Window[T, Moments], error) {
	return NewTwoStacks(aggregate.All(
		aggregate.Into(aggregate.Mean[T](), func(m *Moments, mean float64) { m.Mean = mean }),
		aggregate.Into(aggregate.Variance[T](), func(m *Moments, variance float64) { m.Variance = variance }),
	), cfg)
}
