package store

import (
	"math/bits"

	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

const treeDegree = 16

// tree holds the pages of a series that has outgrown one run: two or more.
type tree struct {
	pages              *btree.BTreeG[entry] // the index of record; the links below are shortcuts
	head, tail, recent *page
	shortcuts          []*page // by time>>shift
	shift              uint8
	root               *node
	edits              uint64 // changes when the total of any run of inner pages may have
	cursors            []cursor
}

type entry struct {
	from eventtime.Time
	page *page
}

// page is a run whose slices start in [from, next.from).
type page struct {
	run
	from       eventtime.Time
	prev, next *page
	tree       *tree

	// Blocks parallel to the run, of partials from its start and to its end.
	prefixes, suffixes column.Slot
	// Prefixes are right below offset prefixEnd, and suffixes from suffixBegin on.
	prefixEnd, suffixBegin uint8
	total                  node
}

func (p *page) covers(t eventtime.Time) bool {
	return (p.from <= t || p.prev == nil) && (p.next == nil || t < p.next.from)
}

// pageFor returns the page that a slice starting at t belongs in. The hint may
// be nil, or stale.
func (tr *tree) pageFor(t eventtime.Time, hint *page) *page {
	if p := tr.near(t, hint); p != nil {
		return p
	}
	if t >= tr.tail.from {
		return tr.tail
	}
	shortcut := tr.shortcut(t)
	if p := tr.near(t, *shortcut); p != nil {
		return p
	}
	found := tr.head
	tr.pages.DescendLessOrEqual(entry{from: t}, func(e entry) bool {
		found = e.page
		return false
	})
	*shortcut = found
	return found
}

// near returns the page for t if that is p or a neighbour.
func (tr *tree) near(t eventtime.Time, p *page) *page {
	switch {
	case p == nil || p.tree != tr:
		return nil
	case t < p.from && p.prev != nil:
		p = p.prev
	case p.next != nil && t >= p.next.from:
		p = p.next
	}
	if p.covers(t) {
		return p
	}
	return nil
}

// shortcut returns the entry for t in a table of pages by time, which spares
// most descents of the B-tree when the pages are about evenly spaced.
func (tr *tree) shortcut(t eventtime.Time) **page {
	if n := tr.pages.Len(); len(tr.shortcuts) < 2*n {
		tr.shortcuts = make([]*page, 4<<bits.Len(uint(n-1)))
		spacing := uint64(tr.tail.from-tr.head.next.from) / uint64(max(n-2, 1))
		tr.shift = uint8(bits.Len64(spacing|1) - 1)
	}
	return &tr.shortcuts[int(t>>tr.shift)&(len(tr.shortcuts)-1)]
}

func (s *Series) ensureTree() *tree {
	if s.tree == nil {
		s.tree = new(tree)
	}
	return s.tree
}

// split makes room for start in a full run, and returns the page it belongs in.
func (x *Index) split(s *Series, p *page, start eventtime.Time) *page {
	if p == nil {
		p = x.addPage(s.ensureTree(), nil, eventtime.MinTime, s.only)
		s.only = run{}
	}
	upper := run{base: x.alloc(pageSize), size: pageSize}
	if p.next == nil && start > x.starts[p.end()-1] {
		return x.addPage(p.tree, p, start, upper) // input in order leaves full pages
	}
	x.dropPartials(p)
	p.hi -= pageSize / 2
	upper.hi = pageSize / 2
	x.move(upper.base, p.end(), pageSize/2)
	if next := x.addPage(p.tree, p, x.starts[upper.base], upper); start >= next.from {
		return next
	}
	return p
}

// widen lets the head page hold a slice from before its lower bound.
func (x *Index) widen(p *page, start eventtime.Time) {
	if start < p.from {
		x.unlist(p)
		p.from = eventtime.MinTime
		x.list(p)
	}
}

func (x *Index) addPage(tr *tree, prev *page, from eventtime.Time, r run) *page {
	if tr.pages == nil {
		tr.pages = btree.NewWithFreeListG(treeDegree, func(a, b entry) bool { return a.from < b.from }, x.spareNodes)
	}
	p := reuse(&x.sparePages)
	*p = page{run: r, from: from, prev: prev, tree: tr, suffixBegin: pageSize}
	p.total.page = p
	if prev != nil {
		p.next, prev.next = prev.next, p
	} else {
		tr.head = p
	}
	if p.next != nil {
		p.next.prev = p
	} else {
		tr.tail = p
	}
	x.list(p)
	return p
}

// removePage removes an emptied page. A series that is left with one page
// becomes a plain run again.
func (x *Index) removePage(s *Series, p *page) {
	x.unlinkPage(p)
	if last := s.tree.head; last == s.tree.tail {
		x.dropPartials(last)
		s.only = last.run
		x.unlinkPage(last)
		s.tree.edits++
	}
}

func (x *Index) unlinkPage(p *page) {
	x.unlist(p)
	x.release(&p.total.slot, 1)
	if p.prev != nil {
		p.prev.next = p.next
	} else {
		p.tree.head = p.next
	}
	if p.next != nil {
		p.next.prev = p.prev
	} else {
		p.tree.tail = p.prev
	}
	*p = page{}
	x.sparePages = append(x.sparePages, p)
}

func (x *Index) list(p *page) {
	p.tree.pages.ReplaceOrInsert(entry{p.from, p})
	x.graft(p)
	p.edited()
}

func (x *Index) unlist(p *page) {
	p.tree.pages.Delete(entry{from: p.from})
	x.prune(p)
	if p.prev != nil {
		p.tree.edits++ // without the tail, an inner page becomes an outer one
	}
}

// edited notes a change to p. The outer pages, where nearly all changes fall,
// are never strictly inside a range, so no cursor has cached their totals.
func (p *page) edited() {
	if p.prev != nil && p.next != nil {
		p.tree.edits++
	}
}

func reuse[T any](spare *[]*T) *T {
	n := len(*spare)
	if n == 0 {
		return new(T)
	}
	item := (*spare)[n-1]
	*spare = (*spare)[:n-1]
	return item
}
