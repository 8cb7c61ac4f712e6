// Package tally keeps exact distributions, and short lists of the highest-scoring items.
package tally

import (
	"cmp"
	"slices"
)

// Tally is an exact distribution. Its size is proportional to the number of distinct values.
type Tally[T cmp.Ordered] struct {
	runs   []run[T]
	sorted int // runs[:sorted] are in order and distinct
	Total  int64
}

type run[T cmp.Ordered] struct {
	value T
	count int64
}

// Add counts a value.
func (t *Tally[T]) Add(value T) {
	t.Total++
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].value == value {
		t.runs[last].count++
		return
	}
	if t.runs = append(t.runs, run[T]{value, 1}); len(t.runs) > 2*t.sorted+1024 {
		t.sort()
	}
}

func (t *Tally[T]) sort() {
	if t.sorted == len(t.runs) {
		return
	}
	slices.SortFunc(t.runs, func(a, b run[T]) int { return cmp.Compare(a.value, b.value) })
	distinct := t.runs[:1]
	for _, r := range t.runs[1:] {
		if last := &distinct[len(distinct)-1]; last.value == r.value {
			last.count += r.count
		} else {
			distinct = append(distinct, r)
		}
	}
	t.runs, t.sorted = distinct, len(distinct)
}

// ExceededBy returns the least value that at most n others exceed, or zero if
// there are no more than n.
func (t *Tally[T]) ExceededBy(n int64) (value T) {
	t.sort()
	for _, r := range slices.Backward(t.runs) {
		if n -= r.count; n < 0 {
			return r.value
		}
	}
	return value
}

// Median returns zero if there are no values.
func (t *Tally[T]) Median() T { return t.ExceededBy(t.Total / 2) }

// Max returns zero if there are no values.
func (t *Tally[T]) Max() T { return t.ExceededBy(0) }
