package revise

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// store is what the trees of all keys share.
type store struct {
	accs  column.Accumulators
	pool  *column.Pool
	needs column.Needs
	// fewSlices is the size of the smallest subtree that keeps a partial.
	fewSlices int32
	// scratch is a temporary slot. As a slice's partial, it means that there is none.
	scratch column.Slot
	parts   []column.Slot
	slices  int
	horizon eventtime.Time
}

func newStore(accs column.Accumulators, needs column.Needs, bulky bool) store {
	s := store{accs: accs, pool: column.NewPool(accs), needs: needs, fewSlices: 8, horizon: eventtime.MinTime}
	if s.scratch = s.pool.Alloc(0); bulky {
		s.fewSlices = 256
	}
	return s
}

// tree holds a key's slices in order. It is a treap whose priorities are derived from the places.
// So its shape, and with it the order of merges, does not depend on the order of earlier changes. A
// change costs O(log slices) merges.
type tree struct {
	*store
	root  *slice
	views []view
}

// slice is one event, or several that are settled. Its Place is that of the first.
type slice struct {
	Place
	last    eventtime.Time
	leaf    column.Slot
	settled bool

	left, right *slice
	size        int32
	partial     column.Slot // of the subtree, if it has been asked for
}

func (p Place) before(other Place) bool {
	return p.Time < other.Time || p.Time == other.Time && p.Number < other.Number
}

// priority is a permutation of the numbers that looks random.
func (p Place) priority() uint64 {
	const odd = 0x9e3779b97f4a7c15
	x := p.Number * odd
	x = (x ^ x>>32) * odd
	return x ^ x>>29
}

func (t *tree) find(at Place) *slice {
	s := t.root
	for s != nil && s.Place != at {
		s = *s.towards(at)
	}
	return s
}

func (s *slice) towards(at Place) **slice {
	if at.before(s.Place) {
		return &s.left
	}
	return &s.right
}

// previous returns the last slice before a place, or nil.
func (t *tree) previous(at Place) (found *slice) {
	for s := t.root; s != nil; {
		if s.before(at) {
			found, s = s, s.right
		} else {
			s = s.left
		}
	}
	return found
}

// from returns the first slice that is not before a place, or nil.
func (t *tree) from(at Place) (found *slice) {
	for s := t.root; s != nil; {
		if s.before(at) {
			s = s.right
		} else {
			found, s = s, s.left
		}
	}
	return found
}

func (t *tree) first() *slice { return t.from(Place{Time: eventtime.MinTime}) }

func (t *tree) has(span eventtime.Interval) bool {
	s := t.from(Place{Time: span.Start})
	return s != nil && s.Time < span.End
}

// changed drops a subtree's partial, and recomputes its size.
func (t *tree) changed(s *slice) *slice {
	if s.partial != t.scratch {
		t.pool.Release(s.partial)
	}
	if s.partial, s.size = t.scratch, 1; s.left != nil {
		s.size += s.left.size
	}
	if s.right != nil {
		s.size += s.right.size
	}
	return s
}

func (t *tree) insert(s *slice) {
	t.slices++
	t.inViews(s, t.accs.Enter)
	s.partial = t.scratch
	t.root = t.with(t.root, s)
}

func (t *tree) with(root, s *slice) *slice {
	if root == nil || s.priority() > root.priority() {
		s.left, s.right = t.split(root, s.Place)
		return t.changed(s)
	}
	side := root.towards(s.Place)
	*side = t.with(*side, s)
	return t.changed(root)
}

func (t *tree) split(root *slice, at Place) (before, after *slice) {
	switch {
	case root == nil:
		return nil, nil
	case root.before(at):
		root.right, after = t.split(root.right, at)
		return t.changed(root), after
	}
	before, root.left = t.split(root.left, at)
	return before, t.changed(root)
}

func (t *tree) remove(s *slice) {
	t.slices--
	t.inViews(s, t.accs.Leave)
	t.pool.Release(s.leaf)
	t.root = t.without(t.root, s)
}

func (t *tree) without(root, s *slice) *slice {
	if root == s {
		t.changed(s)
		return t.join(s.left, s.right)
	}
	side := root.towards(s.Place)
	*side = t.without(*side, s)
	return t.changed(root)
}

func (t *tree) join(before, after *slice) *slice {
	switch {
	case before == nil:
		return after
	case after == nil:
		return before
	case before.priority() > after.priority():
		before.right = t.join(before.right, after)
		return t.changed(before)
	}
	after.left = t.join(before, after.left)
	return t.changed(after)
}

// absorb moves a slice into the one before it.
func (t *tree) absorb(into, s *slice) {
	t.joinInViews(into, s)
	t.pool.Absorb(into.leaf, s.leaf)
	into.last = s.last
	t.remove(s)
	for above := t.root; above != into; above = *above.towards(into.Place) {
		t.changed(above)
	}
	t.changed(into)
}

// each visits the slices of a subtree that start in a span, in order.
func each(root *slice, span eventtime.Interval, visit func(*slice)) {
	for ; root != nil; root = root.right {
		if root.Time >= span.Start {
			if each(root.left, span, visit); root.Time >= span.End {
				return
			}
			visit(root)
		}
	}
}

// read returns a slot with the aggregate of a definition's window. It is valid until the tree is
// next used.
func (t *tree) read(index int, span eventtime.Interval, recurs bool) column.Slot {
	into := t.scratch
	if t.needs.Views {
		into = t.viewOf(index, span, recurs)
	}
	t.parts = t.parts[:0]
	t.gather(t.root, span, false, false)
	t.accs.Fold(into, t.parts)
	return into
}

// gather appends the slots that cover span in a subtree. The flags say whether the subtree is known
// to start, and to end, inside span.
func (t *tree) gather(s *slice, span eventtime.Interval, startsInside, endsInside bool) {
	switch {
	case s == nil:
	case s.Time < span.Start:
		t.gather(s.right, span, startsInside, endsInside)
	case s.Time >= span.End:
		t.gather(s.left, span, startsInside, endsInside)
	case startsInside && endsInside && s.partial != t.scratch:
		t.parts = append(t.parts, s.partial)
	default:
		own := len(t.parts)
		t.gather(s.left, span, startsInside, true)
		t.parts = append(t.parts, s.leaf)
		t.gather(s.right, span, true, endsInside)
		if startsInside && endsInside && s.size >= t.fewSlices && !t.needs.Leaves {
			s.partial = t.pool.Merge(t.parts[own:])
			t.parts = append(t.parts[:own], s.partial)
		}
	}
}
