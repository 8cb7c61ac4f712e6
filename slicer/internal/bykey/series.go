package bykey

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

type slice = aggstore.Slice[column.Slot]

var allTime = eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}

// series is one key's slices.
type series struct {
	aggstore.Tree[column.Slot]
	views *views // nil unless the function needs them
}

// startFrom returns the start of the first slice from t on, or eventtime.MaxTime.
func (s *series) startFrom(t eventtime.Time) eventtime.Time {
	if next := s.Ceil(t); next != nil {
		return next.Start
	}
	return eventtime.MaxTime
}

// has reports whether a slice starts in span.
func (s *series) has(span eventtime.Interval) bool { return s.startFrom(span.Start) < span.End }

func (l *Layout) insert(s *series, start eventtime.Time) *slice {
	l.Slices++
	return s.Insert(start, l.Pool.Alloc(0))
}

// drop deletes a slice, and its events.
func (l *Layout) drop(s *series, gone slice) {
	l.leaveViews(s, gone)
	l.discard(s, gone)
	if s.Len() == 0 {
		l.unshare(s)
	}
}

func (l *Layout) discard(s *series, gone slice) {
	s.Delete(gone.Start)
	l.Pool.Release(gone.Partial)
	l.Slices--
}

// coalesce merges a slice into the one before it.
func (l *Layout) coalesce(s *series, later slice) {
	earlier := *s.Floor(later.Start - 1)
	l.Pool.Settle()
	l.joinInViews(s, earlier, later)
	s.Touch(earlier.Start)
	l.Pool.Absorb(earlier.Partial, later.Partial)
	l.discard(s, later)
}

// lower moves the start of a slice back. The new start must be after that of the slice before it.
func (l *Layout) lower(s *series, moved slice, start eventtime.Time) *slice {
	s.views.lower(moved.Start, start)
	s.Delete(moved.Start)
	return s.Insert(start, moved.Partial)
}

// unshare frees the cached partials and views of a series. Reads rebuild them.
func (l *Layout) unshare(s *series) {
	s.Forget(eventtime.MinTime)
	l.releaseViews(s)
}

// reader describes how a range relates to other reads, so that read can choose what to cache.
type reader struct {
	index int32 // of the definition
	// slides says that the range overlaps the previous one, and recurs that it may be read again.
	slides, recurs bool
	// scattered says that the key is read after each of its events. By then its partials would have left the CPU
	// cache.
	scattered bool
}

// read returns a view of the slices that start in span. It is valid until the series is next used.
func (l *Layout) read(s *series, r reader, span eventtime.Interval) column.Slot {
	view := l.Scratch
	if l.Needs.Views {
		if view = l.viewOf(s, r, span); l.Needs.OnlyViews {
			return view
		}
	}
	fewSlices := 6 // merging this many is as quick as using cached partials
	if r.scattered && !l.Bulky && s.Len() <= 128 {
		fewSlices = s.Len()
	}
	l.parts = l.parts[:0]
	for slice := range s.In(span) {
		if l.parts = append(l.parts, slice.Partial); len(l.parts) > fewSlices && !l.Needs.Leaves {
			break
		}
	}
	switch {
	case len(l.parts) <= fewSlices || l.Needs.Leaves:
	case r.slides:
		l.parts = s.Slide(l.Pool, int(r.index), span, l.parts[:0])
	default:
		l.parts = s.Parts(l.Pool, span, l.parts[:0])
	}
	l.Accs.Fold(view, l.parts)
	return view
}
