// Package sketch provides approximate quantiles and distinct counts. They keep a small summary of
// each window, whereas the exact functions in package aggregate keep every value.
//
// The sketches are deterministic: the same input gives the same results on every run, even with a
// snapshot and restore in between. A sketch of few values is exact, and takes no more space than
// the values.
package sketch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// mostLoose is how many values a merge may keep outside the large, shared part of a sketch. Folding
// them in copies that part, while keeping them outside slows down each result.
const mostLoose = 128

// Method is a way to estimate quantiles: a [TDigest] or a [GreenwaldKhanna].
type Method interface {
	scheme() (scheme, error)
}

// Quantile estimates [aggregate.Quantile] with the given method. The result is NaN if any value is
// NaN, or if there are no values.
func Quantile[T aggregate.Number](method Method, q float64) aggregate.Function[T, float64] {
	return estimating[T](method, []float64{q}, func(of func(float64) float64) float64 { return of(q) })
}

// Quantiles returns a [Quantile] for each of qs. They share one sketch.
func Quantiles[T aggregate.Number](method Method, qs ...float64) aggregate.Function[T, []float64] {
	qs = slices.Clone(qs)
	return estimating[T](method, qs, func(of func(float64) float64) []float64 {
		results := make([]float64, len(qs))
		for i, q := range qs {
			results[i] = of(q)
		}
		return results
	})
}

func estimating[T aggregate.Number, R any](method Method, qs []float64, result func(of func(q float64) float64) R) aggregate.Function[T, R] {
	k, err := scheme{name: "sketch"}, errors.New("its Method is nil")
	if method != nil {
		k, err = method.scheme()
	}
	return define(cmp.Or(err, quantile.Check(qs...)), column.Ops[T, *summary, R]{
		Name:  fmt.Sprintf("%s(%s)", k.name, quantile.List(qs...)),
		New:   func() *summary { return new(summary) },
		Add:   func(s *summary, _ eventtime.Time, v T) *summary { s.add(float64(v), &k); return s },
		Merge: func(into, from *summary) *summary { into.merge(from, &k); return into },
		Tidy:  func(s *summary) { s.mergePoints(nil, &k) },
		Result: func(s *summary) (R, error) {
			buffer := buffers.Get().(*[]point)
			defer buffers.Put(buffer)
			return result(s.quantiles(&k, buffer)), nil
		},
		Codec: codec.Of[*summary]{
			Layout: "summary",
			Encode: func(e *codec.Encoder, s **summary) { (*s).encode(e) },
			Decode: func(d *codec.Decoder, s **summary) { *s = decodeSummary(d) },
		},
	})
}

// define returns the aggregate function of a sketch, marked as invalid if err is not nil.
func define[V, A, R any](err error, ops column.Ops[V, A, R]) aggregate.Function[V, R] {
	ops.Properties = column.Properties{Associative: true, Commutative: true, SizePreserving: true}
	r := column.Merging(ops)
	r.Err, r.Bulky = cmp.Or(err, r.Err), true
	return aggregate.Function[V, R](column.Wrap(r))
}
