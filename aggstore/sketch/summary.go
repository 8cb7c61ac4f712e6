package sketch

import (
	"math"
	"slices"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// scheme is what differs between the quantile sketches.
type scheme struct {
	name string
	// A summary is compacted when it has this many loose values, or points.
	most int
	// Both make fewer of sorted points, which they may overwrite: compact after
	// values were added, and thin after a merge.
	compact, thin func(points []point) []point
	// at estimates the value of a rank, counted from 0.
	at func(points []point, rank int64) float64
}

// point stands for one or more neighbouring values.
type point struct {
	value  float64
	weight int64
	// doubt is how far the point's rank may exceed the sum of the weights up to
	// it. Only Greenwald-Khanna reads it.
	doubt int64
}

// summary is plain data, so a snapshot holds all of it, to the bit.
type summary struct {
	points []point   // sorted, and never changed, so that summaries can share them
	loose  []float64 // not yet among the points
	// Values that cannot be averaged are only counted.
	minusInfs, plusInfs, nans int64
}

func (s *summary) add(v float64, k *scheme) {
	switch {
	case math.IsNaN(v):
		s.nans++
	case math.IsInf(v, -1):
		s.minusInfs++
	case math.IsInf(v, 1):
		s.plusInfs++
	default:
		if s.loose = append(s.loose, v+0); len(s.loose) >= k.most { // -0 becomes 0
			s.points, s.loose = slices.Clone(k.compact(s.allPoints())), nil
		}
	}
}

func (s *summary) merge(from *summary, k *scheme) {
	s.minusInfs, s.plusInfs, s.nans = s.minusInfs+from.minusInfs, s.plusInfs+from.plusInfs, s.nans+from.nans
	switch {
	case len(s.points)+len(s.loose) == 0:
		s.points, s.loose = from.points, slices.Clone(from.loose)
	case len(from.points) == 0 && len(from.loose) <= 8: // too few to go through all the points for
		for _, v := range from.loose {
			s.add(v, k)
		}
	default:
		if s.points, s.loose = interleave(s.allPoints(), from.allPoints()), nil; len(s.points) >= k.most {
			s.points = slices.Clone(k.thin(s.points))
		}
	}
}

// allPoints returns the points and the loose values. The list is new if there are any of those.
func (s *summary) allPoints() []point {
	if len(s.loose) == 0 {
		return s.points
	}
	values := slices.Clone(s.loose)
	slices.Sort(values)
	exact := make([]point, len(values))
	for i, v := range values {
		exact[i] = point{value: v, weight: 1}
	}
	return interleave(s.points, exact)
}

// interleave merges two sorted lists into a new one. A point may lie anywhere
// among the values that the next point of the other list stands for.
func interleave(a, b []point) []point {
	both := make([]point, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		p, next := a[0], b[0]
		if next.value < p.value {
			p, next, b = next, p, b[1:]
		} else {
			a = a[1:]
		}
		p.doubt += next.weight + next.doubt - 1
		both = append(both, p)
	}
	return append(append(both, a...), b...)
}

func totalWeight(points []point) (total int64) {
	for _, p := range points {
		total += p.weight
	}
	return total
}

// quantiles returns the summary's quantile function, and changes nothing:
// reading a window early must not alter its later results.
func (s *summary) quantiles(k *scheme) func(q float64) float64 {
	if s.nans > 0 {
		return func(float64) float64 { return math.NaN() }
	}
	points := s.allPoints()
	finite := totalWeight(points)
	return func(q float64) float64 {
		return quantile.Of(q, int(s.minusInfs+finite+s.plusInfs), func(rank int) float64 {
			switch rank := int64(rank) - s.minusInfs; {
			case rank < 0:
				return math.Inf(-1)
			case rank >= finite:
				return math.Inf(1)
			default:
				return k.at(points, rank)
			}
		})
	}
}

func (s *summary) encode(e *codec.Encoder) {
	e.Len(len(s.points))
	for _, p := range s.points {
		e.Float(p.value)
		e.Uint(uint64(p.weight))
		e.Uint(uint64(p.doubt))
	}
	e.Len(len(s.loose))
	for _, v := range s.loose {
		e.Float(v)
	}
	for _, n := range []int64{s.minusInfs, s.plusInfs, s.nans} {
		e.Uint(uint64(n))
	}
}

func decodeSummary(d *codec.Decoder) *summary {
	const maxCount = 1 << 53 // more values than any stream has
	count := func() int64 {
		n := d.Uint()
		d.Check(n <= maxCount, "a sketch has too many values")
		return int64(n)
	}
	finite := func() float64 {
		v := d.Float()
		d.Check(math.Abs(v) <= math.MaxFloat64, "a sketch has a value that is not finite")
		return v
	}
	s, last, total := new(summary), math.Inf(-1), int64(0)
	for n := d.Len(); n > 0 && d.OK(); n-- {
		p := point{finite(), count(), count()}
		total += p.weight
		d.Check(p.value >= last && p.weight > 0 && total <= maxCount, "a sketch's points are out of order or of range")
		s.points, last = append(s.points, p), p.value
	}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		s.loose = append(s.loose, finite())
	}
	s.minusInfs, s.plusInfs, s.nans = count(), count(), count()
	return s
}
