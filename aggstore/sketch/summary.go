package sketch

import (
	"math"
	"slices"
	"sync"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// scheme holds the parts that differ between t-digest and Greenwald-Khanna.
type scheme struct {
	name string
	// most is the number of loose values, or of points, at which a summary is compacted.
	most int
	// compact and thin both reduce a sorted list of points, which they may overwrite. compact runs
	// after values were added, and thin after a merge.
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

// summary is the accumulator of a quantile sketch. It has no hidden state, so a snapshot restores
// it exactly.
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
			s.points, s.loose = slices.Clone(k.compact(s.allPoints(nil))), nil
		}
	}
}

func (s *summary) merge(from *summary, k *scheme) {
	s.minusInfs, s.plusInfs, s.nans = s.minusInfs+from.minusInfs, s.plusInfs+from.plusInfs, s.nans+from.nans
	switch {
	case len(s.points)+len(s.loose) == 0:
		s.points, s.loose = from.points, slices.Clone(from.loose)
	case min(len(s.points), len(from.points)) == 0 && len(s.loose)+len(from.loose) <= mostLoose:
		if s.loose = append(s.loose, from.loose...); len(s.points) == 0 {
			s.points = from.points
		}
	default:
		s.mergePoints(from.allPoints(nil), k)
	}
}

// mergePoints replaces the summary's points with the merge of those points, its loose values and
// more.
func (s *summary) mergePoints(more []point, k *scheme) {
	own, both := buffers.Get().(*[]point), buffers.Get().(*[]point)
	defer buffers.Put(own)
	defer buffers.Put(both)
	*own = s.allPoints(*own)
	*both = interleave((*both)[:0], *own, more)
	points := *both
	if len(points) >= k.most {
		points = k.thin(points)
	}
	s.points, s.loose = slices.Clone(points), nil
}

// buffers holds lists of points that are needed for one call only.
var buffers = sync.Pool{New: func() any { return new([]point) }}

// allPoints returns a sorted copy of the points and the loose values, in buffer if that has room.
func (s *summary) allPoints(buffer []point) []point {
	values := append(make([]float64, 0, mostLoose), s.loose...)
	slices.Sort(values)
	all, rest := slices.Grow(buffer[:0], len(s.points)+len(values)), s.points
	for _, v := range values {
		p, n := point{value: v, weight: 1}, 0
		for n < len(rest) && rest[n].value <= v {
			n++
		}
		if n < len(rest) {
			p.doubt = rest[n].spread()
		}
		all, rest = append(append(all, rest[:n]...), p), rest[n:]
	}
	return append(all, rest...)
}

// spread is the doubt that p adds to a point from another list that is merged in just before it.
// That point could lie anywhere among the values that p represents.
func (p point) spread() int64 { return p.weight + p.doubt - 1 }

// interleave appends the merge of two sorted lists to both.
func interleave(both, a, b []point) []point {
	for len(a) > 0 && len(b) > 0 {
		p, next := a[0], b[0]
		if next.value < p.value {
			p, next, b = next, p, b[1:]
		} else {
			a = a[1:]
		}
		p.doubt += next.spread()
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

// quantiles returns the summary's quantile function, which uses buffer. It does not change the
// summary, because reading a window early must not alter its later results.
func (s *summary) quantiles(k *scheme, buffer *[]point) func(q float64) float64 {
	if s.nans > 0 {
		return func(float64) float64 { return math.NaN() }
	}
	points := s.allPoints(*buffer)
	*buffer = points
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
