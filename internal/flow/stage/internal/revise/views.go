package revise

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// view is an accumulator that follows the slices of a span, for a function like the median.
type view struct {
	slot  column.Slot
	index int // of the definition
	span  eventtime.Interval
}

// maxViews for each definition bounds the copies of a key's values.
const maxViews = 64

// viewOf moves the nearest view that overlaps a span there. A window that is corrected is likely to be so
// again, and gets its own instead: one whose window has expired if there is any, since a new one costs all its values.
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

// joinInViews precedes the move of a slice's values into another.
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
