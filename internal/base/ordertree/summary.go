package ordertree

import "cmp"

// Summaries stores aggregates for the nodes of one tree. The tree identifies them by numbers from 1 upwards, which
// it reuses.
type Summaries[T cmp.Ordered] interface {
	// OfValues sets summary id to the aggregate of values.
	OfValues(id int32, values []T)
	// OfSummaries sets summary id to the merge of parts.
	OfSummaries(id int32, parts []int32)
}

// mark is the summary of a node. Changes only flag it as stale, so a tree that
// nobody summarises pays nothing.
type mark struct {
	id    int32
	fresh bool
}

type marks struct {
	last int32
	free []int32
}

func (m *marks) take() (id int32) {
	if n := len(m.free); n > 0 {
		id, m.free = m.free[n-1], m.free[:n-1]
		return id
	}
	m.last++
	return m.last
}

func (m *marks) release(old mark) {
	if old.id != 0 {
		m.free = append(m.free, old.id)
	}
}

// Lowest describes the count lowest values in O(log n) items. In ascending order, they are the values of the
// summaries that it appends to ids, followed by rest. It recomputes any of those summaries that are stale.
func (t *Tree[T]) Lowest(count int, s Summaries[T], ids []int32) (_ []int32, rest []T) {
	n := &t.root
	for n.children != nil {
		i := 0
		for ; i < len(n.sizes)-1 && count >= n.sizes[i]; i++ {
			count -= n.sizes[i]
			ids = t.summarize(&n.children[i], s, ids)
		}
		n = &n.children[i]
	}
	return ids, n.keys[:count]
}

// summarize appends the fresh summary of n to ids.
func (t *Tree[T]) summarize(n *node[T], s Summaries[T], ids []int32) []int32 {
	if n.mark.id == 0 {
		n.mark.id = t.marks.take()
	}
	switch {
	case n.mark.fresh:
	case n.children == nil:
		s.OfValues(n.mark.id, n.keys)
	default:
		start := len(ids)
		for i := range n.children {
			ids = t.summarize(&n.children[i], s, ids)
		}
		s.OfSummaries(n.mark.id, ids[start:])
		ids = ids[:start]
	}
	n.mark.fresh = true
	return append(ids, n.mark.id)
}
