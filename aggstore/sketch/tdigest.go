package sketch

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/caio/go-tdigest/v5"

	"github.com/tidemark/tidemark/internal/base/quantile"
)

// TDigest is a [Method] that groups values into clusters, with the smallest clusters at both
// extremes. It has no guaranteed error bound, but is most accurate in the tails, so choose it for a
// p99 or a p99.9.
//
// A value, a merge and a result each take time proportional to Compression and to the logarithm of
// the number of values.
type TDigest struct {
	// Compression, from 20 to 10,000, trades memory and time for accuracy. With the default of 100,
	// a result's rank is within 1%. With fewer than 10 × Compression values, the result is exact.
	Compression int
}

func (t TDigest) scheme() (scheme, error) {
	compression := cmp.Or(t.Compression, 100)
	k := scheme{
		name:    fmt.Sprintf("tdigest[%d]", compression),
		most:    10 * compression,
		compact: func(points []point) []point { return cluster(points, compression) },
		thin:    func(points []point) []point { return join(points, compression) },
		at:      betweenCentroids,
	}
	if compression < 20 || compression > 10_000 {
		return k, fmt.Errorf("the Compression %d is not between 20 and 10000", compression)
	}
	return k, nil
}

// cluster compacts points by passing them through a new digest. No digest is kept between calls,
// because the library serialises centroids in single precision and omits its random state. A
// restored digest would then give different results.
func cluster(points []point, compression int) []point {
	scale := 1.0
	if max(-points[0].value, points[len(points)-1].value) > 0x1p950 {
		scale = 0x1p-70 // or a value times its weight could overflow
	}
	random := newDice(uint64(totalWeight(points)))
	// Sorted input is the digest's worst case.
	random.Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })

	// The errors are for a compression below 1, a NaN or a weight of 0, none of which can occur
	// here.
	digest, _ := tdigest.New(tdigest.Compression(float64(compression)), tdigest.RandomNumberGenerator(random))
	for _, p := range points {
		_ = digest.AddWeighted(p.value*scale, uint64(p.weight))
	}
	points = points[:0]
	digest.ForEachCentroid(func(mean float64, count uint64) bool {
		points = append(points, point{value: mean / scale, weight: int64(count)})
		return true
	})
	return points
}

// join merges adjacent points in one pass, as far as Dunning's bound allows: a centroid at quantile
// q may represent at most 4nq(1-q)/compression values.
//
// It exists because a sliding window merges digests several times for each result. With cluster
// instead, sliding 1h/1s over 50 values a second took 14 times as long.
func join(points []point, compression int) []point {
	total := float64(totalWeight(points))
	scale, kept, before := 4/(total*float64(compression)), 0, 0.0
	for _, p := range points[1:] {
		c := &points[kept]
		weight := float64(c.weight + p.weight)
		if centre := before + weight/2; weight <= scale*centre*(total-centre) {
			c.value, c.weight = quantile.Between(c.value, p.value, float64(p.weight)/weight), c.weight+p.weight
		} else {
			kept, before = kept+1, before+float64(c.weight)
			points[kept] = point{value: p.value, weight: p.weight}
		}
	}
	return points[:kept+1]
}

// betweenCentroids places each centroid in the middle of its ranks, and interpolates linearly
// between them.
func betweenCentroids(points []point, rank int64) float64 {
	before, lastCentre := int64(0), math.Inf(-1)
	for i, p := range points {
		centre := float64(before) + float64(p.weight-1)/2
		switch at := float64(rank); {
		case at == centre || at < centre && i == 0:
			return p.value
		case at < centre:
			return quantile.Between(points[i-1].value, p.value, (at-lastCentre)/(centre-lastCentre))
		}
		before, lastCentre = before+p.weight, centre
	}
	return points[len(points)-1].value
}

// dice is a seeded tdigest.RNG that, unlike the default one, is cheap to make.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) Intn(n int) int     { return d.IntN(n) }
func (d dice) Clone() tdigest.RNG { return newDice(d.Uint64()) }
