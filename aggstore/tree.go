package aggstore

import (
	"iter"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Slice is an entry of a [Tree]: the start of an interval of time, and the caller's accumulator for it. The tree
// does not know where the interval ends.
type Slice[P any] struct {
	Start   eventtime.Time
	Partial P
}

// Tree is a set of slices, ordered by their starts. It keeps a few slices in one array, and switches to a B-tree
// when there are more. The zero value is an empty tree. It is not safe for concurrent use, even by readers.
//
// Finding a slice costs O(1) near the last one found or at either end, and O(log slices) elsewhere. A returned
// *Slice is valid until the next Insert or Delete. Do not change its Start.
type Tree[P any] struct {
	few  []Slice[P] // all the slices, unless there are pages
	more *more[P]
}

// TreeIn returns an empty tree that uses storage until it outgrows it. If you have many small trees, embed an
// array beside each one: that saves each tree an allocation and a cache miss.
func TreeIn[P any](storage []Slice[P]) Tree[P] { return Tree[P]{few: storage[:0]} }

// more is the state that only a large tree needs.
type more[P any] struct {
	pages  pages[P]
	shared *shared[P] // nil until a range is read
}

func (t *Tree[P]) grown() *more[P] {
	if t.more == nil {
		t.more = new(more[P])
	}
	return t.more
}

func (t *Tree[P]) paged() bool { return t.more != nil && t.more.pages.head != nil }

// Len returns the number of slices.
func (t *Tree[P]) Len() int {
	if t.paged() {
		return t.more.pages.slices
	}
	return len(t.few)
}

// First returns the earliest slice, or nil.
func (t *Tree[P]) First() *Slice[P] {
	switch {
	case len(t.few) > 0:
		return &t.few[0]
	case t.paged():
		return &t.more.pages.head.slices[0]
	}
	return nil
}

// Last returns the latest slice, or nil.
func (t *Tree[P]) Last() *Slice[P] {
	switch {
	case len(t.few) > 0:
		return &t.few[len(t.few)-1]
	case t.paged():
		return t.more.pages.tail.last()
	}
	return nil
}

// near returns the sorted list in which a slice that starts at the given time belongs, and its page if there are
// pages.
func (t *Tree[P]) near(at eventtime.Time) ([]Slice[P], *page[P]) {
	if !t.paged() {
		return t.few, nil
	}
	p := t.more.pages.find(at)
	return p.slices, p
}

// upTo returns how many of the slices start at or before a time.
func upTo[P any](list []Slice[P], at eventtime.Time) int {
	const recent = 4 // most searches end among the last few
	lo, hi := 0, len(list)
	for ; hi > 0 && hi > len(list)-recent; hi-- {
		if list[hi-1].Start <= at {
			return hi
		}
	}
	for lo < hi {
		if mid := int(uint(lo+hi) / 2); list[mid].Start <= at {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// before returns how many of the slices start before a time.
func before[P any](list []Slice[P], at eventtime.Time) int {
	if len(list) == 0 || list[0].Start >= at {
		return 0
	}
	return upTo(list, at-1)
}

// Floor returns the last slice that starts at or before a time, or nil.
func (t *Tree[P]) Floor(at eventtime.Time) *Slice[P] {
	list, p := t.near(at)
	if n := upTo(list, at); n > 0 {
		return &list[n-1]
	}
	if p != nil && p.prev != nil {
		return p.prev.last()
	}
	return nil
}

// Ceil returns the first slice that starts at or after a time, or nil.
func (t *Tree[P]) Ceil(at eventtime.Time) *Slice[P] {
	list, p := t.near(at)
	if n := before(list, at); n < len(list) {
		return &list[n]
	}
	if p != nil && p.next != nil {
		return &p.next.slices[0]
	}
	return nil
}

// In yields the slices that start in span, in order. Do not call Insert or Delete during the iteration.
func (t *Tree[P]) In(span eventtime.Interval) iter.Seq[*Slice[P]] {
	return func(yield func(*Slice[P]) bool) {
		list, p := t.near(span.Start)
		for i := before(list, span.Start); ; i++ {
			if i == len(list) {
				if p == nil || p.next == nil {
					return
				}
				p, list, i = p.next, p.next.slices, 0
			}
			if list[i].Start >= span.End || !yield(&list[i]) {
				return
			}
		}
	}
}

// Insert adds a slice and returns it. No other slice may have the same start. The partial must be empty; if you
// then add to it, see [Tree.Touch].
func (t *Tree[P]) Insert(start eventtime.Time, partial P) *Slice[P] {
	s := Slice[P]{start, partial}
	if t.more != nil && t.more.shared != nil {
		t.more.shared.insert(s)
	}
	if len(t.few) == pageSize {
		t.grown().pages.open(t.few)
		t.few = nil
	}
	if t.paged() {
		return t.more.pages.insert(s)
	}
	return insert(&t.few, s)
}

func insert[P any](list *[]Slice[P], s Slice[P]) *Slice[P] {
	i := upTo(*list, s.Start)
	*list = append(*list, s)
	copy((*list)[i+1:], (*list)[i:])
	(*list)[i] = s
	return &(*list)[i]
}

// Delete removes the slice that begins at start, if there is one, and releases the cached partials that include
// it. The slice's own Partial is for the caller to free.
func (t *Tree[P]) Delete(start eventtime.Time) {
	list, p := t.near(start)
	i := before(list, start)
	if i == len(list) || list[i].Start != start {
		return
	}
	if t.more != nil && t.more.shared != nil {
		t.more.shared.delete(start)
	}
	if list = slices.Delete(list, i, i+1); p != nil {
		list = t.more.pages.shrunk(p, list)
	}
	t.few = list
}
