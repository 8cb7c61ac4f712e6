package aggstore

import "github.com/tidemark/tidemark/eventtime"

// Merger makes and frees the partial aggregates that a [Tree] shares between
// ranges. A tree that has one copies each slice's Partial, so that must be a
// handle which stays the same, such as a pointer or an index.
type Merger[P any] interface {
	// Merge returns a new partial of two or more parts, which are in order of
	// time. It must not keep the list.
	Merge(parts []P) P
	// Release frees a partial that Merge returned.
	Release(P)
}

func (t *Tree[P]) share(m Merger[P]) *shared[P] {
	more := t.grown()
	if more.shared == nil {
		more.shared = newShared(m)
		for s := range t.In(eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}) {
			more.shared.insert(*s)
		}
	}
	return more.shared
}

// trivial appends the slice of a span that has at most one, unless the tree
// shares partials anyway. So one whose ranges are all single slices never does.
func (t *Tree[P]) trivial(span eventtime.Interval, parts []P) ([]P, bool) {
	if t.more != nil && t.more.shared != nil {
		return parts, span.Start >= span.End
	}
	given := len(parts)
	for s := range t.In(span) {
		if len(parts) > given {
			return parts[:given], false
		}
		parts = append(parts, s.Partial)
	}
	return parts, true
}

// Parts appends O(log slices) partials, whose merge is that of the slices that
// start in span. They are the tree's, and hold until it is next changed. Every
// call on a tree must give the same merger.
//
// Which slices are merged with which depends on their starts and on span alone,
// not on other slices or earlier calls. So floating-point results repeat exactly.
func (t *Tree[P]) Parts(m Merger[P], span eventtime.Interval, parts []P) []P {
	parts, done := t.trivial(span, parts)
	if done {
		return parts
	}
	s := t.share(m)
	for _, b := range s.cover(span) {
		parts = append(parts, s.partialOf(b))
	}
	return parts
}

// Slide is [Tree.Parts] for a series of ranges that slide, which the small number
// reader names. It appends at most two partials, which hold until the reader's
// next call, and costs O(1) merges, amortised.
func (t *Tree[P]) Slide(m Merger[P], reader int, span eventtime.Interval, parts []P) []P {
	parts, done := t.trivial(span, parts)
	if done {
		return parts
	}
	return t.share(m).slide(reader, span, parts)
}

// Shares reports whether a shared partial may include the slice at a start. If
// so, a change to that slice needs [Tree.Touch] or [Tree.Mend] before the next read.
func (t *Tree[P]) Shares(start eventtime.Time) bool {
	return t.more != nil && t.more.shared != nil && start <= t.more.shared.upTo
}

// Touch releases the O(log slices) shared partials that include the slice at a start.
func (t *Tree[P]) Touch(start eventtime.Time) {
	if t.Shares(start) {
		t.more.shared.spoil(ordinal(start))
	}
}

// Mend is [Tree.Touch] for partials that are cheaper to put right than to make
// again. It gives redo each with the parts that it is the merge of, the smallest first.
func (t *Tree[P]) Mend(start eventtime.Time, redo func(partial P, parts []P)) {
	if t.Shares(start) {
		t.more.shared.mend(ordinal(start), redo)
	}
}

// Forget releases the shared partials that reach from or later.
func (t *Tree[P]) Forget(from eventtime.Time) {
	if t.more == nil || t.more.shared == nil {
		return
	}
	if t.more.shared.forget(from); from == eventtime.MinTime {
		t.more.shared = nil
	}
}
