package bytime

import "github.com/tidemark/tidemark/eventtime"

func (l *Layout) awaitExpiry(neededUntil eventtime.Time) {
	l.expiry = min(l.expiry, l.ExpiresAt(neededUntil))
	l.DueAt(l.expiry)
}

// expire frees the slices that no window needs, and forgets the keys that had no others.
func (l *Layout) expire() {
	l.expiry = eventtime.MaxTime
	for first := l.slices.First(); first != nil; first = l.slices.First() {
		if needed := l.NeededUntil(first.Start); needed > l.Horizon() {
			l.awaitExpiry(needed)
			return
		}
		slice := *first
		for id := range l.stripes.each(slice.Partial) {
			l.Keys.Change(id)
			if l.count(id, -1); l.uses[id] == 0 {
				l.Whole.Abandon(id)
			}
		}
		l.slices.Delete(slice.Start)
		l.stripes.Release(slice.Partial)
		// A slice in a gap between windows expires before it ends, so on-time events could still find its route.
		if end := l.TrailingBin(slice.Start).End; end > l.Watermark {
			l.routes.forget(eventtime.Interval{Start: slice.Start, End: end})
		}
	}
}

// regroup moves each slice in span back to the start that State.Bounds gives for it, and merges it into any slice
// that is already there.
func (l *Layout) regroup(span eventtime.Interval) {
	for next := l.slices.Ceil(span.Start); next != nil && next.Start < span.End; next = l.slices.Ceil(span.Start) {
		slice := *next
		span.Start = slice.Start + 1
		bin := l.TrailingBin(slice.Start)
		start := l.Bounds(slice.Start, bin).Start
		if start == slice.Start || !bin.Covered() && !l.sharedCuts { // a slice that only a removed definition needed is left to expire
			continue
		}
		for id := range l.stripes.each(slice.Partial) {
			l.Keys.Change(id)
		}
		l.slices.Delete(slice.Start)
		if earlier := l.slices.Floor(start); earlier != nil && earlier.Start == start {
			l.absorb(earlier.Partial, slice.Partial)
		} else {
			l.slices.Insert(start, slice.Partial)
		}
		l.slices.Touch(start)
	}
}

// absorb merges later into earlier. The cost depends only on the number of keys in later.
func (l *Layout) absorb(earlier, later stripeID) {
	for id, slot := range l.stripes.each(later) {
		l.Pool.Absorb(l.slotIn(earlier, id), slot)
		l.count(id, -1)
	}
	l.stripes.Release(later)
}
