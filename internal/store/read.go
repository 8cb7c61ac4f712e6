package store

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Once is the reader of a range that is not one of a sliding sequence.
const Once = -1

// cursor is what one reader of a series remembers from its last range.
type cursor struct {
	first, last Pos // hints, which may be stale

	// middle is the partial of the pages between those with the bounds inner,
	// as of the tree's edit count.
	middle column.Slot
	inner  eventtime.Interval
	edits  uint64

	view   column.Slot // follows the slices that start in viewed
	viewed eventtime.Interval
}

// Reading is the aggregate of a range, and where the slices round its end start.
type Reading struct {
	// View is valid until the store is next used.
	View column.Slot
	// Last is the start of the range's last slice, or eventtime.MinTime if it has none.
	Last eventtime.Time
	// Following is the start of the first slice after the range, or eventtime.MaxTime.
	Following eventtime.Time
}

// Read aggregates the slices that start in span, with O(log slices) merges. A
// reader is a small number that names a sequence of ranges: while they slide,
// each costs O(1) merges, amortised.
//
// The order of the merges depends on the pages alone, never on what is cached,
// so floating-point results repeat exactly.
func (st *Store) Read(s *Series, reader int, span eventtime.Interval) Reading {
	if s.paged() || st.needs.Views {
		return st.readLarge(s, reader, span)
	}
	r := &s.only
	lo, hi := st.seek(r, r.begin(), span.Start), st.seek(r, r.end(), span.End)
	st.accs.FoldRun(st.scratch, lo, hi)
	reading := Reading{st.scratch, eventtime.MinTime, eventtime.MaxTime}
	if lo < hi {
		reading.Last = st.starts[hi-1]
	}
	if hi < r.end() {
		reading.Following = st.starts[hi]
	}
	return reading
}

func (st *Store) readLarge(s *Series, reader int, span eventtime.Interval) Reading {
	c := new(cursor)
	if reader != Once && !s.Empty() {
		c = s.cursor(reader)
	} else {
		reader = Once
	}
	p, r, slot := st.seekFrom(s, &c.first, span.Start)
	first := atOrAfter(p, r, slot)
	p, r, slot = st.seekFrom(s, &c.last, span.End)
	last := before(p, r, slot)

	reading := Reading{st.scratch, eventtime.MinTime, st.Start(atOrAfter(p, r, slot))}
	if st.Start(first) >= span.End {
		st.accs.Clear(st.scratch, st.scratch+1)
		return reading
	}
	reading.Last = st.starts[last.Slot]
	switch {
	case !st.needs.Views:
	case reader == Once:
		st.accs.Clear(st.scratch, st.scratch+1)
		st.each(s, span, st.scratch, st.accs.Enter)
	default:
		reading.View = st.slide(s, c, span)
	}
	st.fold(reading.View, s, c, first, last)
	if reader == Once {
		st.release(&c.middle, 1)
	}
	return reading
}

func (s *Series) cursor(reader int) *cursor {
	tr := s.ensureTree()
	for len(tr.cursors) <= reader {
		tr.cursors = append(tr.cursors, cursor{})
	}
	return &tr.cursors[reader]
}

// seekFrom finds where t falls, starting from hint, which it updates.
func (st *Store) seekFrom(s *Series, hint *Pos, t eventtime.Time) (*page, *run, column.Slot) {
	r := &s.only
	if !s.paged() {
		hint.page = nil
	} else {
		if p := hint.page; p == nil || p.tree != s.tree || !p.covers(t) {
			p = s.tree.pageFor(t, p)
			*hint = Pos{p, p.begin()}
		}
		r = &hint.page.run
	}
	hint.Slot = st.seek(r, hint.Slot, t)
	return hint.page, r, hint.Slot
}

func (st *Store) fold(dst column.Slot, s *Series, c *cursor, first, last Pos) {
	if first.page == last.page {
		st.accs.FoldRun(dst, first.Slot, last.Slot+1)
		return
	}
	hasMiddle := first.page.next != last.page && !st.needs.Leaves
	if hasMiddle {
		st.refreshMiddle(c, first.page, last.page)
	}
	parts := st.parts[:0]
	if st.needs.Leaves {
		for at := first; at != last; at = s.Next(at) {
			parts = append(parts, at.Slot)
		}
		parts = append(parts, last.Slot)
	} else {
		if parts = append(parts, st.suffix(first.page, first.Slot)); hasMiddle {
			parts = append(parts, c.middle)
		}
		parts = append(parts, st.prefix(last.page, last.Slot))
	}
	st.accs.Fold(dst, parts)
	st.parts = parts
}

func (st *Store) refreshMiddle(c *cursor, first, last *page) {
	tr, inner := first.tree, eventtime.Interval{Start: first.next.from, End: last.from}
	if c.middle != none && c.inner == inner && c.edits == tr.edits {
		return
	}
	st.parts = st.gather(st.parts[:0], tr.root, ordinal(inner.Start), ordinal(inner.End-1))
	st.accs.Fold(st.ensure(&c.middle, 1), st.parts)
	c.inner, c.edits = inner, tr.edits
}

// Forget frees what a reader remembers of s.
func (x *Index) Forget(s *Series, reader int) {
	if s.tree != nil && reader < len(s.tree.cursors) {
		c := &s.tree.cursors[reader]
		x.release(&c.middle, 1)
		x.release(&c.view, 1)
		*c = cursor{}
	}
}

func (x *Index) forgetAll(s *Series) {
	for reader := 0; s.tree != nil && reader < len(s.tree.cursors); reader++ {
		x.Forget(s, reader)
	}
}
