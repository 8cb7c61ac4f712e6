package simulator

import (
	"cmp"
	"slices"
	"time"
)

// tally is an exact distribution. It holds each distinct value about once.
type tally[T cmp.Ordered] struct {
	runs   []run[T]
	sorted int // so many runs are in order, and distinct
	total  int64
}

type run[T cmp.Ordered] struct {
	value T
	count int64
}

func (t *tally[T]) add(value T) {
	t.total++
	if last := len(t.runs) - 1; last >= 0 && t.runs[last].value == value {
		t.runs[last].count++
		return
	}
	if t.runs = append(t.runs, run[T]{value, 1}); len(t.runs) > 2*t.sorted+1024 {
		t.sort()
	}
}

func (t *tally[T]) sort() {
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

// exceededBy returns the least value that at most n others exceed, or zero if
// there are no more than n.
func (t *tally[T]) exceededBy(n int64) (value T) {
	t.sort()
	for _, r := range slices.Backward(t.runs) {
		if n -= r.count; n < 0 {
			return r.value
		}
	}
	return value
}

// above returns how many values exceed limit.
func (t *tally[T]) above(limit T) (n int64) {
	t.sort()
	for i := len(t.runs) - 1; i >= 0 && t.runs[i].value > limit; i-- {
		n += t.runs[i].count
	}
	return n
}

func (t *tally[T]) median() T { return t.exceededBy(t.total / 2) }
func (t *tally[T]) max() T    { return t.exceededBy(0) }

// Waits describes the time on the virtual clock from a window's end to a
// result. Results that only the end of the input brought out are left out.
type Waits struct {
	// Results is how many were measured.
	Results int64
	// Half of them, 99% and all waited at most this long.
	Median, P99, Max time.Duration
}

func waitsOf(t *tally[time.Duration]) Waits {
	return Waits{Results: t.total, Median: t.median(), P99: t.exceededBy(t.total / 100), Max: t.max()}
}

// podium keeps the few items with the highest scores, best first. Ties go to
// the earlier item.
type podium[T any] struct {
	size   int
	items  []T
	scores []float64
}

func (p *podium[T]) admits(score float64) bool {
	return len(p.items) < p.size || score > p.scores[p.size-1]
}

func (p *podium[T]) offer(item T, score float64) {
	if !p.admits(score) {
		return
	}
	place := len(p.items)
	for place > 0 && score > p.scores[place-1] {
		place--
	}
	kept := min(len(p.items)+1, p.size)
	p.items, p.scores = slices.Insert(p.items, place, item)[:kept], slices.Insert(p.scores, place, score)[:kept]
}
