package aggstore

import (
	"iter"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Slice is a stretch of time, known by its start, and what it holds.
type Slice[P any] struct {
	Start   eventtime.Time
	Partial P
}

// Tree keeps slices in order of start: a few side by side, and more in a B-tree.
// It is the index of the operator and of [Store]. The zero value is empty.
//
// Finding a slice costs O(1) near the last one found or at either end, and
// O(log slices) elsewhere. A pointer to a slice holds until the tree gains or
// loses one, and its Start must not be changed.
type Tree[P any] struct {
	few  []Slice[P] // all the slices, unless there are pages
	more *more[P]
}

// TreeIn returns an empty tree that keeps its first slices in the given storage.
// That spares many small trees an allocation, and a step through memory.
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

// near returns the slices among which one that starts at a time belongs, and their page if any.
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

// In yields the slices that start in span. The tree must not gain or lose one meanwhile.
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

// Insert adds a slice that is still empty, at a start that no other has.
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

// Delete removes the slice at a start, if there is one. With the last slice go all shared partials.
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
