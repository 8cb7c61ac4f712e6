package sketch

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
)

// GreenwaldKhanna is a [Method] that keeps a subset of the values, with bounds on the rank of each.
// Its error bound is guaranteed for any data and any order of merges, and is the same in the tails
// as in the middle.
//
// A value costs O(log(1/RankError)), amortised. A merge and a result take time proportional to the
// size of the sketch, which grows with 1/RankError and with the logarithm of the number of values.
type GreenwaldKhanna struct {
	// RankError is how far a result's rank may be off, as a fraction of all values. With the
	// default of 0.01, a p90 lies between the true p89 and p91. The range is 0.00001 to 0.1. With
	// fewer than 4 / RankError values, the result is exact.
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

// prune merges each point into the next one if their weight + doubt stays within 2εn. The smallest
// and the largest value are always kept.
//
// Merging two summaries adds up their doubts, so summaries that had used the full 2εn could never
// be pruned again. Each doubling of n therefore allows only a little more of it.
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

// nearestRank returns the value whose rank is closest to the given one in the worst case.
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
