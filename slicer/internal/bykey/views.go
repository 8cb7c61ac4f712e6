package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// views caches the views of one key. They serve functions such as the median, whose accumulators are too big to
// merge for each window. A view is one accumulator that values enter and leave as the window moves.
//
// Corrections go back to earlier windows, and moving one view to and fro would cost a whole slice of values for
// each late event. So once such moves have cost as much as a new view would, the definition gets another. A window
// that is often corrected ends up with its own view, which takes only the late events. When that window expires,
// the view is reused for a newer one.
type views struct {
	all      []view
	furthest []eventtime.Time // by definition index: the greatest end read
	wasted   int              // values moved to reread a window, since the last view was added
}

type view struct {
	slot   column.Slot
	index  int32 // of the definition
	span   eventtime.Interval
	values int
}

const (
	// maxViews is the most views for one definition. It bounds the copies of a key's values.
	maxViews = 64
	// cheapMove is how many values a move may take without counting as wasted.
	cheapMove = 16
)

func (l *Layout) viewOf(s *series, r reader, span eventtime.Interval) column.Slot {
	if !r.slides && !r.recurs || !s.has(span) {
		l.Accs.Clear(l.Scratch, l.Scratch+1)
		l.follow(s, span, l.Scratch, l.Accs.Enter)
		return l.Scratch
	}
	if s.views == nil {
		s.views = new(views)
	}
	vs := s.views
	for len(vs.furthest) <= int(r.index) {
		vs.furthest = append(vs.furthest, eventtime.MinTime)
	}
	again := span.End <= vs.furthest[r.index]
	vs.furthest[r.index] = max(vs.furthest[r.index], span.End)

	v, spent, count := vs.nearest(r.index, span, l.Before.Horizon)
	wasteful := v != nil && again && v.span != span
	switch {
	case wasteful && spent != nil:
		v, wasteful = spent, false
	case v == nil || wasteful && vs.wasted > v.values && count < maxViews:
		vs.all = append(vs.all, view{slot: l.Pool.Alloc(0), index: r.index})
		v, vs.wasted, wasteful = &vs.all[len(vs.all)-1], 0, false
	}
	if moved := l.slide(s, v, span); wasteful {
		vs.wasted += max(moved-cheapMove, 0)
	}
	return v.slot
}

// nearest returns the definition's view that is cheapest to move to span, any of its views whose window has
// expired, and the number of its views.
func (vs *views) nearest(index int32, span eventtime.Interval, horizon eventtime.Time) (nearest, spent *view, count int) {
	distance := func(v *view) float64 {
		return float64(v.span.Start.Sub(span.Start).Abs()) + float64(v.span.End.Sub(span.End).Abs())
	}
	for i := range vs.all {
		v := &vs.all[i]
		if v.index != index {
			continue
		}
		if count++; nearest == nil || distance(v) < distance(nearest) {
			nearest = v
		}
		if v.span.End <= horizon {
			spent = v
		}
	}
	return nearest, spent, count
}

// slide moves a view to span, and returns how many values entered or left it.
func (l *Layout) slide(s *series, v *view, span eventtime.Interval) int {
	old := v.span
	if v.span = span; old.End <= span.Start || span.End <= old.Start || old.Start == old.End {
		l.Accs.Clear(v.slot, v.slot+1)
		v.values = l.follow(s, span, v.slot, l.Accs.Enter)
		return v.values
	}
	left := l.follow(s, eventtime.Interval{Start: old.Start, End: span.Start}, v.slot, l.Accs.Leave) +
		l.follow(s, eventtime.Interval{Start: span.End, End: old.End}, v.slot, l.Accs.Leave)
	entered := l.follow(s, eventtime.Interval{Start: span.Start, End: old.Start}, v.slot, l.Accs.Enter) +
		l.follow(s, eventtime.Interval{Start: old.End, End: span.End}, v.slot, l.Accs.Enter)
	v.values += entered - left
	return left + entered
}

func (l *Layout) follow(s *series, span eventtime.Interval, view column.Slot, apply func(view, leaf column.Slot) int) (values int) {
	if span.Start < span.End {
		for slice := range s.In(span) {
			values += apply(view, slice.Partial)
		}
	}
	return values
}

// take appends the slots of the views that cover the slice at start, since they need its new event too.
func (vs *views) take(slots []column.Slot, start eventtime.Time) []column.Slot {
	for i := 0; vs != nil && i < len(vs.all); i++ {
		if v := &vs.all[i]; v.span.Contains(start) {
			slots, v.values = append(slots, v.slot), v.values+1
		}
	}
	return slots
}

// lower adjusts the views' spans when a slice's start moves back, so that each still covers the same slices.
func (vs *views) lower(from, to eventtime.Time) {
	for i := 0; vs != nil && i < len(vs.all); i++ {
		switch v := &vs.all[i]; {
		case v.span.Contains(from):
			v.span.Start = min(v.span.Start, to)
		case v.span.Contains(to):
			v.span.End = to
		}
	}
}

// leaveViews removes an expiring slice from the views, and frees any view that has no other slice.
func (l *Layout) leaveViews(s *series, gone slice) {
	for i := 0; s.views != nil && i < len(s.views.all); i++ {
		v := &s.views.all[i]
		if !v.span.Contains(gone.Start) {
			continue
		}
		if s.startFrom(v.span.Start) < gone.Start || s.startFrom(gone.Start+1) < v.span.End {
			v.values -= l.Accs.Leave(v.slot, gone.Partial)
			continue
		}
		l.Pool.Release(v.slot)
		s.views.all = slices.Delete(s.views.all, i, i+1)
		i--
	}
}

// joinInViews updates the views before later is merged into earlier.
func (l *Layout) joinInViews(s *series, earlier, later slice) {
	for i := 0; s.views != nil && i < len(s.views.all); i++ {
		switch v := &s.views.all[i]; {
		case v.span.Contains(later.Start) && !v.span.Contains(earlier.Start):
			v.values -= l.Accs.Leave(v.slot, later.Partial)
		case v.span.Contains(earlier.Start) && !v.span.Contains(later.Start):
			v.values += l.Accs.Enter(v.slot, later.Partial)
		}
	}
}

func (l *Layout) releaseViews(s *series) {
	for i := 0; s.views != nil && i < len(s.views.all); i++ {
		l.Pool.Release(s.views.all[i].slot)
	}
	s.views = nil
}
