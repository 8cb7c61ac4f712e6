package aggstore

import "github.com/tidemark/tidemark/eventtime"

const pageSize = 32

// page holds the slices that start in [from, next.from). It is never empty.
type page[P any] struct {
	from       eventtime.Time
	slices     []Slice[P]
	prev, next *page[P]
}

func (p *page[P]) start() eventtime.Time { return p.from }

func (p *page[P]) last() *Slice[P] { return &p.slices[len(p.slices)-1] }

func (p *page[P]) covers(at eventtime.Time) bool {
	return p.from <= at && (p.next == nil || at < p.next.from)
}

// pages are two or more, or none.
type pages[P any] struct {
	// index has every page but the head, which takes all earlier times.
	index              index
	head, tail, recent *page[P]
	spare              *page[P]
	slices             int
}

// open starts with one full page, which an insertion is about to split.
func (ps *pages[P]) open(full []Slice[P]) {
	if ps.index == nil {
		ps.index = newIndex()
	}
	p := &page[P]{from: eventtime.MinTime, slices: full}
	ps.head, ps.tail, ps.recent, ps.slices = p, p, p, len(full)
}

// find returns the page in which a slice that starts at a time belongs.
func (ps *pages[P]) find(at eventtime.Time) *page[P] {
	switch p := ps.recent; {
	case at >= ps.tail.from:
		return ps.tail
	case p.covers(at):
	case ps.head.covers(at):
		return ps.head
	case p.next != nil && p.next.covers(at):
		ps.recent = p.next
	default:
		ps.recent = ps.index.floor(at).(*page[P])
	}
	return ps.recent
}

func (ps *pages[P]) insert(s Slice[P]) *Slice[P] {
	p := ps.find(s.Start)
	if len(p.slices) == pageSize {
		keep, from := pageSize/2, p.slices[pageSize/2].Start
		if p == ps.tail && s.Start > p.last().Start {
			keep, from = pageSize, s.Start // input in order leaves full pages
		}
		if next := ps.split(p, keep, from); s.Start >= from {
			p = next
		}
	}
	ps.slices++
	return insert(&p.slices, s)
}

// split moves all but so many of p's slices to a new page after it.
func (ps *pages[P]) split(p *page[P], keep int, from eventtime.Time) *page[P] {
	next := ps.spare
	if ps.spare = nil; next == nil {
		next = &page[P]{slices: make([]Slice[P], 0, pageSize)}
	}
	*next = page[P]{from: from, slices: append(next.slices, p.slices[keep:]...), prev: p, next: p.next}
	if p.slices, p.next = p.slices[:keep], next; next.next != nil {
		next.next.prev = next
	} else {
		ps.tail = next
	}
	ps.index.insert(next)
	return next
}

// shrunk takes the slices that a deletion has left in p. If only one page
// remains, it gives up that page's slices.
func (ps *pages[P]) shrunk(p *page[P], left []Slice[P]) (all []Slice[P]) {
	ps.slices--
	if p.slices = left; len(left) > 0 {
		return nil
	}
	if p == ps.head {
		ps.index.delete(p.next.from)
		ps.head, p.next.from = p.next, eventtime.MinTime
	} else {
		ps.index.delete(p.from)
		p.prev.next = p.next
	}
	if p == ps.tail {
		ps.tail = p.prev
	} else {
		p.next.prev = p.prev
	}
	p.prev, p.next = nil, nil
	if ps.spare, ps.recent = p, ps.head; ps.head == ps.tail {
		all = ps.head.slices
		ps.head, ps.tail, ps.recent = nil, nil, nil
	}
	return all
}
