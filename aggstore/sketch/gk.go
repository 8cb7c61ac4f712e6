package sketch

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
)

// GreenwaldKhanna estimates quantiles from some of the values, with bounds on
// the rank of each. Its error is guaranteed, whatever the data and however
// summaries are merged, and is the same in the tails as in the middle.
//
// A value costs O(log(1/RankError)), amortised. A merge and a result cost time
// in proportion to the summary, which grows with 1/RankError and with the
// logarithm of the number of values.
type GreenwaldKhanna struct {
	// RankError, from 0.00001 to 0.1, is the share of the values by which a
	// result's rank may be off. The default is 0.01. Below 4 / RankError values
	// the result is exact.
	RankError float64
}

func (g GreenwaldKhanna) scheme() (scheme, error) {
	epsilon := cmp.Or(g.RankError, 0.01)
	k := scheme{
		name:    fmt.Sprintf("gk[%v]", epsilon),
		compact: func(points []point) []point { return prune(points, epsilon) },
		at:      nearestRank,
	}
	if !(epsilon >= 0.00001 && epsilon <= 0.1) {
		return k, fmt.Errorf("the RankError %v is not between 0.00001 and 0.1", epsilon)
	}
	k.most, k.thin = int(math.Ceil(4/epsilon)), k.compact
	return k, nil
}

// prune drops each point whose weight the next one can take on, such that
// weight + doubt stays within 2εn. The least and the greatest value stay.
//
// Merging adds up the doubts of both sides, so summaries pruned to the full 2εn
// could not be pruned again. Each doubling of n therefore unlocks a little more.
func prune(points []point, epsilon float64) []point {
	allowance := 2 * epsilon * float64(totalWeight(points))
	doublings := float64(bits.Len64(uint64(allowance)))
	limit := int64(allowance * doublings / (doublings + 8))

	kept := len(points) - 1
	for i := kept - 1; i >= 0; i-- {
		if next := &points[kept]; i > 0 && points[i].weight+next.weight+next.doubt <= limit {
			next.weight += points[i].weight
		} else {
			kept--
			points[kept] = points[i]
		}
	}
	return points[kept:]
}

// nearestRank returns the value whose rank can be least far from the given one.
func nearestRank(points []point, rank int64) (value float64) {
	lowest, best := int64(-1), int64(math.MaxInt64)
	for _, p := range points {
		if lowest += p.weight; lowest-rank >= best {
			break
		}
		if off := max(rank-lowest, lowest+p.doubt-rank); off < best {
			value, best = p.value, off
		}
	}
	return value
}
