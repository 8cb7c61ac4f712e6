package store

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// node holds the partial of all pages in an aligned power-of-two stretch of
// time. That is B-Int's idea, on a binary trie instead of an array: a stretch
// with pages in only one half has no node, so gaps cost nothing and a late
// page moves no other.
type node struct {
	lo, hi   uint64 // the stretch, inclusive
	parent   *node
	children [2]*node
	page     *page // of a leaf
	slot     column.Slot
	fresh    bool // and so are all nodes below
}

func ordinal(t eventtime.Time) uint64 { return uint64(t) ^ 1<<63 }

func (n *node) side(at uint64) int {
	if at > n.lo+(n.hi-n.lo)/2 {
		return 1
	}
	return 0
}

func (n *node) spoil() {
	for ; n != nil && n.fresh; n = n.parent {
		n.fresh = false
	}
}

func (tr *tree) replace(old, with *node) {
	if with.parent = old.parent; with.parent == nil {
		tr.root = with
	} else {
		with.parent.children[with.parent.side(with.lo)] = with
	}
}

func (x *Index) graft(p *page) {
	leaf, at := &p.total, ordinal(p.from)
	leaf.lo, leaf.hi, leaf.parent = at, at, nil
	sibling := p.tree.root
	if sibling == nil {
		p.tree.root = leaf
		return
	}
	for sibling.lo <= at && at <= sibling.hi {
		sibling = sibling.children[sibling.side(at)]
	}
	span := uint64(1)<<bits.Len64(at^sibling.lo) - 1
	fork := reuse(&x.spareForks)
	*fork = node{lo: at &^ span, hi: at | span}
	p.tree.replace(sibling, fork)
	fork.children[fork.side(at)], fork.children[fork.side(sibling.lo)] = leaf, sibling
	leaf.parent, sibling.parent = fork, fork
	fork.parent.spoil()
}

func (x *Index) prune(p *page) {
	fork := p.total.parent
	if fork == nil {
		p.tree.root = nil
		return
	}
	p.tree.replace(fork, fork.children[1-fork.side(p.total.lo)])
	fork.parent.spoil()
	x.release(&fork.slot, 1)
	x.spareForks = append(x.spareForks, fork)
}

// gather appends the fewest partials that make up the pages of n in [lo, hi].
func (st *Store) gather(parts []column.Slot, n *node, lo, hi uint64) []column.Slot {
	switch {
	case n.hi < lo || n.lo > hi:
		return parts
	case lo <= n.lo && n.hi <= hi:
		return append(parts, st.repair(n))
	}
	return st.gather(st.gather(parts, n.children[0], lo, hi), n.children[1], lo, hi)
}

func (st *Store) repair(n *node) column.Slot {
	if n.fresh {
		return n.slot
	}
	if st.ensure(&n.slot, 1); n.page != nil {
		st.accs.FoldRun(n.slot, n.page.begin(), n.page.end())
	} else {
		st.combine(n.slot, st.repair(n.children[0]), st.repair(n.children[1]))
	}
	n.fresh = true
	return n.slot
}
