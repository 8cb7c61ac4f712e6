package store

import (
	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Index keeps any number of series, whose payloads share one array.
type Index struct {
	arena
	len        int
	spareNodes *btree.FreeListG[entry]
	sparePages []*page
	spareForks []*node
}

// NewIndex returns an index whose slots are those of payload.
func NewIndex(payload column.Array) *Index {
	return &Index{arena: arena{payload: payload}, spareNodes: btree.NewFreeListG[entry](btree.DefaultFreeListSize)}
}

// Series is a set of slices with distinct starts. The zero value is empty.
type Series struct {
	only run   // all the slices, unless there are pages
	tree *tree // nil until there are pages or cursors
}

func (s *Series) paged() bool { return s.only.size == 0 && s.tree != nil && s.tree.head != nil }

// Empty reports whether s has no slices.
func (s *Series) Empty() bool { return s.only.size == 0 && !s.paged() }

func (s *Series) runOf(p *page) *run {
	if p == nil {
		return &s.only
	}
	return &p.run
}

// Pos is the place of a slice. It holds until the series gains or loses one.
// The zero value is no slice.
type Pos struct {
	page *page
	Slot column.Slot
}

// OK reports whether there is a slice at p.
func (p Pos) OK() bool { return p.Slot != none }

// Len returns the number of slices in all series.
func (x *Index) Len() int { return x.len }

// Start returns the start of the slice at p, or eventtime.MaxTime if there is none.
func (x *Index) Start(p Pos) eventtime.Time {
	if !p.OK() {
		return eventtime.MaxTime
	}
	return x.starts[p.Slot]
}

// atOrAfter turns a slot in [r.begin(), r.end()] into a place.
func atOrAfter(p *page, r *run, slot column.Slot) Pos {
	switch {
	case slot < r.end():
		return Pos{p, slot}
	case p != nil && p.next != nil:
		return Pos{p.next, p.next.begin()}
	}
	return Pos{}
}

// before returns the place that precedes a slot in [r.begin(), r.end()].
func before(p *page, r *run, slot column.Slot) Pos {
	switch {
	case slot > r.begin():
		return Pos{p, slot - 1}
	case p != nil && p.prev != nil:
		return Pos{p.prev, p.prev.end() - 1}
	}
	return Pos{}
}

// First returns the earliest slice.
func (s *Series) First() Pos {
	if s.paged() {
		return Pos{s.tree.head, s.tree.head.begin()}
	}
	return Pos{Slot: s.only.begin()}
}

// Last returns the latest slice.
func (s *Series) Last() Pos {
	if s.paged() {
		return Pos{s.tree.tail, s.tree.tail.end() - 1}
	}
	return before(nil, &s.only, s.only.end())
}

// Ends returns the first and the last slot of a series without pages, for Warm.
func (s *Series) Ends() (first, last column.Slot) { return s.only.begin(), max(s.only.end()-1, none) }

// Next returns the slice after the one at p.
func (s *Series) Next(p Pos) Pos { return atOrAfter(p.page, s.runOf(p.page), p.Slot+1) }

// Prev returns the slice before the one at p.
func (s *Series) Prev(p Pos) Pos { return before(p.page, s.runOf(p.page), p.Slot) }

func (s *Series) runFor(t eventtime.Time) (*page, *run) {
	if !s.paged() {
		return nil, &s.only
	}
	p := s.tree.pageFor(t, s.tree.recent)
	s.tree.recent = p
	return p, &p.run
}

// Floor returns the last slice that starts at or before t, which is not eventtime.MaxTime.
func (x *Index) Floor(s *Series, t eventtime.Time) Pos {
	p, r := s.runFor(t)
	return before(p, r, x.seek(r, r.end(), t+1))
}

// Recent touches and returns the last slice that starts in [start, t], if the
// last page of s has one. With mayOpen, a series without pages gets one at
// start, unless that would be its first.
func (x *Index) Recent(s *Series, start, t eventtime.Time, mayOpen bool) (column.Slot, bool) {
	at, r := Pos{}, &s.only
	if s.paged() {
		at.page, r = s.tree.tail, &s.tree.tail.run
	}
	for at.Slot = r.end() - 1; at.Slot >= r.begin(); at.Slot-- {
		switch found := x.starts[at.Slot]; {
		case found > t:
		case found >= start:
			at.Touch()
			return at.Slot, true
		case mayOpen && at.page == nil && r.len() < pageSize:
			x.len++
			return x.open(r, uint8(at.Slot+1-r.begin()), start), true
		default:
			return none, false
		}
	}
	return none, false
}

// Ceil returns the first slice that starts at or after t.
func (x *Index) Ceil(s *Series, t eventtime.Time) Pos {
	p, r := s.runFor(t)
	return atOrAfter(p, r, x.seek(r, r.end(), t))
}

// Insert adds an empty slice at a start that s does not have yet.
func (x *Index) Insert(s *Series, start eventtime.Time) Pos {
	p, r := s.runFor(start)
	if r.len() == pageSize {
		p = x.split(s, p, start)
		r = &p.run
	}
	x.len++
	i := uint8(x.seek(r, r.end(), start) - r.begin())
	if p != nil && (i < r.len() || r.hi == r.size) {
		x.dropPartials(p)
	}
	at := Pos{p, x.open(r, i, start)}
	if p != nil {
		x.widen(p, start)
		p.touch(at.Slot)
	}
	return at
}

// Remove deletes the slice at a place, and returns the place of the next.
func (x *Index) Remove(s *Series, at Pos) Pos {
	p, r, start := at.page, s.runOf(at.page), x.starts[at.Slot]
	first := at.Slot == r.begin() && (p == nil || p.prev == nil)
	x.len--
	switch {
	case p == nil:
	case first && r.len() > 1:
		p.trim()
	default:
		x.dropPartials(p)
	}
	if x.close(r, at.Slot); p != nil && r.len() == 0 {
		x.removePage(s, p)
	}
	if first {
		return s.First()
	}
	x.moves++
	return x.Ceil(s, start)
}
