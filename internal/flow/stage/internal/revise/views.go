package revise

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// view is an accumulator that slices are added to and removed from as its span moves. Functions
// such as the median use one.
type view struct {
	slot  column.Slot
	index int // of the definition
	span  eventtime.Interval
}

// maxViews is the limit for each definition. It bounds the number of copies of a key's values.
const maxViews = 64

// viewOf returns a view of span, normally by sliding the nearest view that overlaps it. If recurs
// is set, the window is being corrected and probably will be again, so it gets its own view. A view
// of an expired window is reused if possible, because a new view has to add all the values.
func (t *tree) viewOf(index int, span eventtime.Interval, recurs bool) column.Slot {
	distance := func(v *view) float64 {
		return float64(v.span.Start.Sub(span.Start).Abs()) + float64(v.span.End.Sub(span.End).Abs())
	}
	var nearest, spent *view
	count := 0
	for i := range t.views {
		v := &t.views[i]
		if v.index != index {
			continue
		}
		if count++; nearest == nil || distance(v) < distance(nearest) {
			nearest = v
		}
		if v.span.End <= t.horizon && (spent == nil || distance(v) < distance(spent)) {
			spent = v
		}
	}
	switch {
	case nearest != nil && (nearest.span == span || !recurs && overlap(nearest.span, span)):
	case spent != nil:
		nearest = spent
	case count < maxViews:
		t.views = append(t.views, view{slot: t.pool.Alloc(0), index: index})
		nearest = &t.views[len(t.views)-1]
	}
	t.slide(nearest, span)
	return nearest.slot
}

func overlap(a, b eventtime.Interval) bool { return max(a.Start, b.Start) < min(a.End, b.End) }

func (t *tree) slide(v *view, to eventtime.Interval) {
	follow := func(start, end eventtime.Time, apply func(view, leaf column.Slot) int) {
		each(t.root, eventtime.Interval{Start: start, End: end}, func(s *slice) { apply(v.slot, s.leaf) })
	}
	from := v.span
	if v.span = to; !overlap(from, to) {
		t.accs.Clear(v.slot, v.slot+1)
		follow(to.Start, to.End, t.accs.Enter)
		return
	}
	follow(from.Start, to.Start, t.accs.Leave)
	follow(to.End, from.End, t.accs.Leave)
	follow(to.Start, from.Start, t.accs.Enter)
	follow(from.End, to.End, t.accs.Enter)
}

func (t *tree) inViews(s *slice, apply func(view, leaf column.Slot) int) {
	for _, v := range t.views {
		if v.span.Contains(s.Time) {
			apply(v.slot, s.leaf)
		}
	}
}

// joinInViews updates the views before the values of s are moved to into.
func (t *tree) joinInViews(into, s *slice) {
	for _, v := range t.views {
		switch hasInto, hasOwn := v.span.Contains(into.Time), v.span.Contains(s.Time); {
		case hasOwn && !hasInto:
			t.accs.Leave(v.slot, s.leaf)
		case hasInto && !hasOwn:
			t.accs.Enter(v.slot, s.leaf)
		}
	}
}

func (t *tree) dropViews() {
	for _, v := range t.views {
		t.pool.Release(v.slot)
	}
}
