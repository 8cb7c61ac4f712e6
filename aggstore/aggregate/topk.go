package aggregate

import (
	"cmp"
	"container/heap"
	"fmt"
)

// TopK returns the k most frequent values, most frequent first, with ties in ascending order. If
// there are fewer than k distinct values it returns them all, and if there are none it returns nil.
// Values are compared as in [Distinct].
//
// It keeps every value of the unexpired windows in memory. With d distinct values, a value costs
// O(log d) when it enters a window and when it leaves. A result costs O(k log k).
func TopK[V cmp.Ordered](k int) Function[V, []V] { return TopKFunc(k, cmp.Compare[V]) }

// TopKFunc is [TopK] with ties ordered by compare, which works as in [UnionFunc].
func TopKFunc[V comparable](k int, compare func(a, b V) int) Function[V, []V] {
	return top(k, compare, func(s *standing[V]) V { return s.value })
}

// Counted is a value, and how often it occurs.
type Counted[V any] struct {
	Value V
	Count int64
}

// TopKCounts is [TopK] with each value's count.
func TopKCounts[V cmp.Ordered](k int) Function[V, []Counted[V]] {
	return TopKCountsFunc(k, cmp.Compare[V])
}

// TopKCountsFunc is [TopKFunc] with each value's count.
func TopKCountsFunc[V comparable](k int, compare func(a, b V) int) Function[V, []Counted[V]] {
	return top(k, compare, func(s *standing[V]) Counted[V] { return Counted[V]{s.value, s.count} })
}

func top[V comparable, R any](k int, compare func(a, b V) int, show func(*standing[V]) R) Function[V, []R] {
	fresh := func() *league[V] {
		return &league[V]{byValue: map[V]*standing[V]{}, table: standings[V]{compare: compare, placed: true}}
	}
	fn := tallying(fmt.Sprint("top", k), fresh, func(l *league[V]) (rows []R) {
		l.top(k, func(s *standing[V]) { rows = append(rows, show(s)) })
		return rows
	})
	if k < 1 {
		return unless(fmt.Errorf("k is %d, and must be at least 1", k), fn)
	}
	return unless(needs(compare != nil), fn)
}

// league is a multiset whose values form a heap by frequency.
type league[V comparable] struct {
	byValue map[V]*standing[V]
	nan     *standing[V]
	table   standings[V]
}

type standing[V any] struct {
	value V
	count int64
	place int // in the league's heap
}

func (l *league[V]) change(v V, by int64) {
	s := l.byValue[v]
	if isNaN(v) {
		s = l.nan
	}
	switch {
	case s == nil:
		s = &standing[V]{value: unsignedZero(v), count: by}
		l.register(v, s)
		heap.Push(&l.table, s)
	case s.count == -by:
		l.register(v, nil)
		heap.Remove(&l.table, s.place)
	default:
		s.count += by
		heap.Fix(&l.table, s.place)
	}
}

func (l *league[V]) register(v V, s *standing[V]) {
	switch {
	case isNaN(v):
		l.nan = s
	case s == nil:
		delete(l.byValue, v)
	default:
		l.byValue[v] = s
	}
}

func (l *league[V]) each(visit func(V, int64)) {
	for _, s := range l.table.rows {
		visit(s.value, s.count)
	}
}

// top visits the k most frequent values without changing the heap. The next one is always a child
// of one already visited.
func (l *league[V]) top(k int, visit func(*standing[V])) {
	rows, candidates := l.table.rows, &standings[V]{compare: l.table.compare}
	lo, hi := 0, 1
	for range min(k, len(rows)) {
		for i := lo; i < min(hi, len(rows)); i++ {
			heap.Push(candidates, rows[i])
		}
		next := heap.Pop(candidates).(*standing[V])
		visit(next)
		lo, hi = 2*next.place+1, 2*next.place+3
	}
}

// standings implements heap.Interface, with the most frequent value on top.
type standings[V any] struct {
	rows    []*standing[V]
	compare func(a, b V) int
	placed  bool // whether the rows' places refer to this heap
}

func (h *standings[V]) Len() int { return len(h.rows) }

func (h *standings[V]) Less(i, j int) bool {
	a, b := h.rows[i], h.rows[j]
	return a.count > b.count || a.count == b.count && h.compare(a.value, b.value) < 0
}

func (h *standings[V]) Swap(i, j int) {
	if h.rows[i], h.rows[j] = h.rows[j], h.rows[i]; h.placed {
		h.rows[i].place, h.rows[j].place = i, j
	}
}

func (h *standings[V]) Push(row any) {
	s := row.(*standing[V])
	if h.placed {
		s.place = len(h.rows)
	}
	h.rows = append(h.rows, s)
}

func (h *standings[V]) Pop() any {
	last := len(h.rows) - 1
	row := h.rows[last]
	h.rows[last], h.rows = nil, h.rows[:last]
	return row
}
