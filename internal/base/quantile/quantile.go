// Package quantile holds the one definition of a quantile that the exact
// functions, the sketches and the rolling windows share.
package quantile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Check returns an error unless qs has at least one quantile, and all are between 0 and 1.
func Check(qs ...float64) error {
	if len(qs) == 0 {
		return errors.New("it needs at least one quantile")
	}
	for _, q := range qs {
		if !(q >= 0 && q <= 1) {
			return fmt.Errorf("the quantile %v is not between 0 and 1", q)
		}
	}
	return nil
}

// List returns qs as text, for a function's name.
func List(qs ...float64) string {
	texts := make([]string, len(qs))
	for i, q := range qs {
		texts[i] = strconv.FormatFloat(q, 'g', -1, 64)
	}
	return strings.Join(texts, ",")
}

// Share splits q*n into its whole part and its fraction. A product that is whole except for float rounding, such
// as 0.07*100, counts as whole.
func Share(q float64, n int) (whole int, fraction float64) {
	exact := float64(q * float64(n))
	if nearest := math.Round(exact); math.Abs(exact-nearest) <= nearest*0x1p-51 {
		return int(nearest), 0
	}
	return int(exact), exact - math.Floor(exact)
}

// Of returns quantile q of n sorted values, which at gives by rank. It
// interpolates linearly between ranks, and is NaN if n is 0.
func Of(q float64, n int, at func(rank int) float64) float64 {
	if n == 0 {
		return math.NaN()
	}
	rank, fraction := Share(q, n-1)
	if fraction == 0 {
		return at(rank)
	}
	return Between(at(rank), at(rank+1), fraction)
}

// Between returns the value a fraction of the way from low to high. It measures
// from the nearer end, so that it never passes the other.
// The conversions forbid fused arithmetic, which would differ between machines.
func Between(low, high, fraction float64) float64 {
	switch gap := high - low; {
	case math.IsInf(gap, 0) || math.IsNaN(gap):
		return float64(low*(1-fraction)) + float64(high*fraction)
	case fraction < 0.5:
		return low + float64(gap*fraction)
	default:
		return high - float64(gap*(1-fraction))
	}
}
