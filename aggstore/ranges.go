package aggstore

import "github.com/tidemark/tidemark/eventtime"

// Merger creates and frees partials: merges of neighbouring slices, which a [Tree] caches so that ranges can share
// them. The tree copies each slice's Partial into that cache. So P must be a handle that does not change when the
// slice takes an event, such as a pointer or an index.
type Merger[P any] interface {
	// Merge returns a new partial that combines two or more parts, which are in time order. It must not retain the
	// parts slice.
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

// trivial handles a span with at most one slice, and reports whether it has. A tree whose ranges are all that
// small thus never builds the cache of partials. Once the cache exists, only an empty span counts as trivial.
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

// Parts appends to parts O(log slices) partials, in time order. Merging them gives the aggregate of the slices
// that start in span. They belong to the tree, and are valid until it next changes. Pass the same Merger in every
// call on one tree.
//
// The grouping of the merges depends only on span and on the starts of the slices in it, not on other slices or
// earlier calls. So floating-point results repeat exactly.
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

// Slide is like [Tree.Parts], for a range that moves along a little at each call, as a sliding window does. It
// appends at most two partials, and costs O(1) merges, amortised.
//
// The tree remembers the last range of each reader, so give each moving range its own small number, from 0. The
// partials are valid until that reader's next call.
func (t *Tree[P]) Slide(m Merger[P], reader int, span eventtime.Interval, parts []P) []P {
	parts, done := t.trivial(span, parts)
	if done {
		return parts
	}
	return t.share(m).slide(reader, span, parts)
}

// Shares reports whether a cached partial may include the slice that begins at start. If so, call [Tree.Touch] or
// [Tree.Mend] after you change that slice, or the next read will be stale.
func (t *Tree[P]) Shares(start eventtime.Time) bool {
	return t.more != nil && t.more.shared != nil && start <= t.more.shared.upTo
}

// Touch tells the tree that the slice that begins at start has changed. It releases the O(log slices) cached
// partials that include the slice, and a later read rebuilds them.
func (t *Tree[P]) Touch(start eventtime.Time) {
	if t.Shares(start) {
		t.more.shared.spoil(ordinal(start))
	}
}

// Mend is an alternative to [Tree.Touch], for partials that are cheaper to repair than to rebuild. It calls redo
// for each cached partial that includes the slice, smallest first, with the parts that the partial was merged
// from.
func (t *Tree[P]) Mend(start eventtime.Time, redo func(partial P, parts []P)) {
	if t.Shares(start) {
		t.more.shared.mend(ordinal(start), redo)
	}
}

// Forget releases the cached partials that cover the time from, or any later time. The slices remain.
// Forget(eventtime.MinTime) drops the whole cache.
func (t *Tree[P]) Forget(from eventtime.Time) {
	if t.more == nil || t.more.shared == nil {
		return
	}
	if t.more.shared.forget(from); from == eventtime.MinTime {
		t.more.shared = nil
	}
}
