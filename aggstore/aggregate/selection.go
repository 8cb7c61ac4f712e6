package aggregate

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// First returns the value with the earliest timestamp, or the zero V if there are no values. Among
// equal timestamps, the first to arrive wins. It keeps no events, and costs O(1) for each value and
// merge.
func First[V any]() Function[V, V] {
	return choosing("first", func(held, other timed[V]) bool { return other.t < held.t })
}

// Last returns the value with the latest timestamp. Among equal timestamps, the last to arrive
// wins. Otherwise it is like [First].
func Last[V any]() Function[V, V] {
	return choosing("last", func(held, other timed[V]) bool { return other.t >= held.t })
}

// MinFunc returns the smallest value according to compare, which works as in [slices.SortFunc].
// Among equal values it picks the [First], and it has the same cost as First.
func MinFunc[V any](compare func(a, b V) int) Function[V, V] {
	return unless(needs(compare != nil), best("min_func", func(a, b V) int { return compare(b, a) }))
}

// MaxFunc is [MinFunc] for the greatest value.
func MaxFunc[V any](compare func(a, b V) int) Function[V, V] {
	return unless(needs(compare != nil), best("max_func", compare))
}

// ArgMin returns the label of the event with the lowest score, or the zero L if there are no
// events. A score of NaN wins, as in [Min]. Among equal scores it picks the [First], and it has the
// same cost as First.
func ArgMin[E any, T cmp.Ordered, L any](score func(E) T, label func(E) L) Function[E, L] {
	return labelOfBest("argmin", score, label, func(a, b T) int { return cmp.Compare(b, a) })
}

// ArgMax is [ArgMin] for the greatest score.
func ArgMax[E any, T cmp.Ordered, L any](score func(E) T, label func(E) L) Function[E, L] {
	return labelOfBest("argmax", score, label, compareNaNHighest[T])
}

// compareNaNHighest is like cmp.Compare, which puts NaN lowest.
func compareNaNHighest[T cmp.Ordered](a, b T) int {
	if isNaN(a) || isNaN(b) {
		a, b = b, a
	}
	return cmp.Compare(a, b)
}

type scored[T, L any] struct {
	score T `tidemark:"1"`
	label L `tidemark:"2"`
}

func labelOfBest[E, T, L any](name string, score func(E) T, label func(E) L, compare func(a, b T) int) Function[E, L] {
	winner := best(name, func(a, b scored[T, L]) int { return compare(a.score, b.score) })
	return unless(needs(score != nil && label != nil), Over(
		func(e E) scored[T, L] { return scored[T, L]{score(e), label(e)} },
		Map(winner, func(s scored[T, L]) L { return s.label }),
	))
}

func best[V any](name string, compare func(a, b V) int) Function[V, V] {
	return choosing(name, func(held, other timed[V]) bool {
		order := compare(other.v, held.v)
		return order > 0 || order == 0 && other.t < held.t
	})
}

type timed[V any] struct {
	found bool           `tidemark:"1"`
	t     eventtime.Time `tidemark:"2"`
	v     V              `tidemark:"3"`
}

// choosing returns a function that keeps one value until another replaces it. If the two have equal
// times, other is the one that arrived later.
func choosing[V any](name string, replaces func(held, other timed[V]) bool) Function[V, V] {
	merge := func(held, other timed[V]) timed[V] {
		if other.found && (!held.found || replaces(held, other)) {
			return other
		}
		return held
	}
	return selecting(wrap(column.Merging(column.Ops[V, timed[V], V]{
		Name:       name,
		Properties: column.Properties{Associative: true, SizePreserving: true},
		Add:        func(held timed[V], t eventtime.Time, v V) timed[V] { return merge(held, timed[V]{true, t, v}) },
		Merge:      merge,
		Result:     func(held timed[V]) (V, error) { return held.v, nil },
	})), func(newer, older V) bool { return replaces(timed[V]{v: older}, timed[V]{v: newer}) })
}

// Collect returns all values in order of event time, and in order of arrival if their times are
// equal. It returns nil if there are none. It keeps every value of the unexpired windows in memory,
// and a result costs O(n).
func Collect[V any]() Function[V, []V] {
	return wrap(column.Ordered(opsOf(Spec[V, []V, []V]{
		Name:       "collect",
		Properties: Properties{Associative: true},
		Add:        func(values []V, v V) []V { return append(values, v) },
		Merge:      func(into, from []V) []V { return append(into, from...) },
		Result:     slices.Clone[[]V],
	})))
}
