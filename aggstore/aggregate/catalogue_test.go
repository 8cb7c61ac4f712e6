package aggregate_test

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/sketch"
)

// event has a few different integers, a float, and a number that tells events apart.
type event struct {
	n  int64
	f  float64
	id int64
}

func intOf(e event) int64     { return e.n }
func floatOf(e event) float64 { return e.f }
func idOf(e event) int64      { return e.id }

// entry is a function and its naive twin. All results are lists of floats, so that they compare alike.
type entry struct {
	name  string
	fn    aggregate.Function[event, []float64]
	naive func([]event) []float64
}

func each[T, U any](values []T, convert func(T) U) []U {
	converted := make([]U, len(values))
	for i, v := range values {
		converted[i] = convert(v)
	}
	return converted
}

func floats[T aggregate.Number](values []T) []float64 {
	return each(values, func(v T) float64 { return float64(v) })
}

func list[V any, R aggregate.Number](name string, get func(event) V, fn aggregate.Function[V, []R], naive func([]V) []R) entry {
	return entry{name, aggregate.Over(get, aggregate.Map(fn, floats)), func(events []event) []float64 { return floats(naive(each(events, get))) }}
}

func scalar[V any, R aggregate.Number](name string, get func(event) V, fn aggregate.Function[V, R], naive func([]V) R) entry {
	return list(name, get, aggregate.Map(fn, func(r R) []R { return []R{r} }), func(values []V) []R { return []R{naive(values)} })
}

func reduce[T any](step func(a, b T) T) func([]T) T {
	return func(values []T) T {
		acc := values[0]
		for _, v := range values[1:] {
			acc = step(acc, v)
		}
		return acc
	}
}

func sum[T aggregate.Number](values []T) T { return reduce(func(a, b T) T { return a + b })(values) }

func mean[T aggregate.Number](values []T) float64 { return float64(sum(values)) / float64(len(values)) }

func variance[T aggregate.Number](correction int, then func(float64) float64) func([]T) float64 {
	return func(values []T) float64 {
		centre := mean(values)
		squares := each(values, func(v T) float64 { return (float64(v) - centre) * (float64(v) - centre) })
		return then(sum(squares) / float64(len(values)-correction))
	}
}

func sorted[T cmp.Ordered](values []T) []T { return slices.Sorted(slices.Values(values)) }

func percentile[T aggregate.Number](percent int) func([]T) float64 {
	return func(values []T) float64 {
		ranked, hundredths := floats(sorted(values)), percent*(len(values)-1)
		switch rank, part := hundredths/100, float64(hundredths%100)/100; {
		case math.IsNaN(ranked[0]):
			return math.NaN()
		case part == 0:
			return ranked[rank]
		default:
			return ranked[rank]*(1-part) + ranked[rank+1]*part
		}
	}
}

func union[T cmp.Ordered](values []T) []T {
	return slices.CompactFunc(sorted(values), func(a, b T) bool { return cmp.Compare(a, b) == 0 })
}

func distinct[T cmp.Ordered](values []T) int64 { return int64(len(union(values))) }

func top[T cmp.Ordered](k int, order func(a, b T) int) func([]T) []T {
	return func(values []T) []T {
		occurrences := func(v T) int {
			return len(slices.DeleteFunc(slices.Clone(values), func(other T) bool { return cmp.Compare(v, other) != 0 }))
		}
		ranked := union(values)
		slices.SortFunc(ranked, func(a, b T) int { return cmp.Or(occurrences(b)-occurrences(a), order(a, b)) })
		return ranked[:min(k, len(ranked))]
	}
}

// idOfFirst returns the id of the first event whose score is the one that pick picks.
func idOfFirst[T cmp.Ordered](score func(event) T, pick func([]T) T) func([]event) int64 {
	return func(events []event) int64 {
		best := pick(each(events, score))
		return events[slices.IndexFunc(events, func(e event) bool { return cmp.Compare(score(e), best) == 0 })].id
	}
}

func itself[T any](v T) T       { return v }
func descending(a, b int64) int { return cmp.Compare(b, a) }
func byInt(a, b event) int      { return cmp.Compare(a.n, b.n) }

func numeric[T aggregate.Number](kind string, get func(event) T) []entry {
	return []entry{
		scalar(kind+" sum", get, aggregate.Sum[T](), sum),
		scalar(kind+" min", get, aggregate.Min[T](), slices.Min),
		scalar(kind+" max", get, aggregate.Max[T](), slices.Max),
		scalar(kind+" range", get, aggregate.Range[T](), func(values []T) T { return slices.Max(values) - slices.Min(values) }),
		scalar(kind+" mean", get, aggregate.Mean[T](), mean),
		scalar(kind+" variance", get, aggregate.Variance[T](), variance[T](1, itself)),
		scalar(kind+" stddev", get, aggregate.StdDev[T](), variance[T](1, math.Sqrt)),
		scalar(kind+" variance_pop", get, aggregate.VariancePop[T](), variance[T](0, itself)),
		scalar(kind+" stddev_pop", get, aggregate.StdDevPop[T](), variance[T](0, math.Sqrt)),
		scalar(kind+" argmin", itself, aggregate.ArgMin(get, idOf), idOfFirst(get, slices.Min)),
		scalar(kind+" argmax", itself, aggregate.ArgMax(get, idOf), idOfFirst(get, slices.Max)),
		scalar(kind+" median", get, aggregate.Median[T](), percentile[T](50)),
		list(kind+" quantiles", get, aggregate.Quantiles[T](0, 0.07, 0.99, 1), func(values []T) []float64 {
			return each([]int{0, 7, 99, 100}, func(percent int) float64 { return percentile[T](percent)(values) })
		}),
		scalar(kind+" distinct", get, aggregate.Distinct[T](), distinct),
		list(kind+" union", get, aggregate.Union[T](), union),
		list(kind+" top3", get, aggregate.TopK[T](3), top(3, cmp.Compare[T])),
		// Sketches are exact on windows as small as these tests have.
		scalar(kind+" tdigest", get, sketch.Quantile[T](sketch.TDigest{}, 0.9), percentile[T](90)),
		scalar(kind+" gk", get, sketch.Quantile[T](sketch.GreenwaldKhanna{}, 0.9), percentile[T](90)),
		scalar(kind+" hyperloglog", get, sketch.Distinct[T](sketch.HyperLogLog{}), distinct),
	}
}

// catalogue has every built-in function. The snapshot in testdata holds them in
// this order, so a new one needs a new list and a new snapshot.
func catalogue() []entry {
	return slices.Concat(numeric("int", intOf), numeric("float", floatOf), []entry{
		scalar("count", itself, aggregate.Count[event](), func(events []event) int64 { return int64(len(events)) }),
		scalar("weighted mean", itself, aggregate.WeightedMean(floatOf, idOf), func(events []event) float64 {
			return sum(each(events, func(e event) float64 { return e.f * float64(e.id) })) / float64(sum(each(events, idOf)))
		}),
		scalar("first", idOf, aggregate.First[int64](), func(ids []int64) int64 { return ids[0] }),
		scalar("last", idOf, aggregate.Last[int64](), func(ids []int64) int64 { return ids[len(ids)-1] }),
		list("collect", idOf, aggregate.Collect[int64](), itself),
		scalar("min func", itself, aggregate.Map(aggregate.MinFunc(byInt), idOf), idOfFirst(intOf, slices.Min)),
		scalar("max func", itself, aggregate.Map(aggregate.MaxFunc(byInt), idOf), idOfFirst(intOf, slices.Max)),
		scalar("bit or", intOf, aggregate.BitOr[int64](), reduce(func(a, b int64) int64 { return a | b })),
		scalar("bit and", intOf, aggregate.BitAnd[int64](), reduce(func(a, b int64) int64 { return a & b })),
		list("union func", intOf, aggregate.UnionFunc(descending), func(values []int64) []int64 {
			return slices.SortedFunc(slices.Values(union(values)), descending)
		}),
		list("top func", intOf, aggregate.TopKFunc(100, descending), top(100, descending)),
		scalar("where", intOf, aggregate.Where(func(n int64) bool { return n > 0 }, aggregate.Sum[int64]()), func(values []int64) int64 {
			return sum(each(values, func(n int64) int64 { return max(n, 0) }))
		}),
	})
}

// together is all the entries in one function.
func together(name string, entries []entry) entry {
	fields := each(entries, func(e entry) aggregate.Field[event, []float64] {
		return aggregate.Into(e.fn, func(all *[]float64, part []float64) { *all = append(*all, part...) })
	})
	return entry{name, aggregate.All(fields...), func(events []event) []float64 {
		return slices.Concat(each(entries, func(e entry) []float64 { return e.naive(events) })...)
	}}
}
