package bytime

import (
	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Query implements layout.Layout.
func (l *Layout) Query(id keys.ID, span eventtime.Interval) (column.Slot, eventtime.Interval) {
	l.mend()
	if !l.Has(id) {
		id = l.Keys.Top() // an ID that no stripe has
	}
	covered := layout.Cover(span, l.RetainedFrom(), func(t eventtime.Time) (eventtime.Interval, bool) {
		slice := l.slices.Floor(t)
		if slice == nil || !l.has(slice.Partial, id) {
			return eventtime.Interval{}, false
		}
		return eventtime.Interval{Start: slice.Start, End: l.Bounds(slice.Start, l.Grid.At(slice.Start)).End}, true
	})
	// Stop at the newest event: a partial that covered the future would keep the next slices off the fast path.
	view := l.viewOf(id, eventtime.Interval{Start: covered.Start, End: min(covered.End, l.Furthest()+1)})
	if l.Watermark < l.Valid.End && l.slices.Shares(l.Grid.At(max(l.Watermark, l.Valid.Start)).Start) {
		l.routes.reset(l.Grid.Width())
	}
	return view, covered
}

// Peek implements layout.Layout. It builds a temporary tree for the one key, because the cost of the shared
// partials is proportional to all keys.
func (l *Layout) Peek(id keys.ID) {
	var own aggstore.Tree[column.Slot]
	defer own.Forget(eventtime.MinTime)
	for slice := range l.slices.In(allTime) {
		if slot, found := l.stripes.find(&l.stripes.all[slice.Partial], id); found {
			own.Insert(slice.Start, slot)
		}
	}
	layout.ListHolding(l.State, &own, id, l.Horizon(), layout.Early)
	l.PeekListed(func(w *layout.Due) {
		if l.All[w.Index].Slides() {
			l.slots = own.Slide(l.Pool, int(w.Index), w.Interval, l.slots[:0])
		} else {
			l.slots = own.Parts(l.Pool, w.Interval, l.slots[:0])
		}
		l.Accs.Fold(l.Scratch, l.slots)
		l.rows.ids[0], l.rows.views[0] = id, l.Scratch
		l.Whole.Deliver(w, l.rows.ids[:1], l.rows.views[:1])
	})
}

// View implements layout.Layout.
func (l *Layout) View(w *layout.Due) column.Slot { return l.viewOf(w.Key, w.Interval) }

// NextHolding implements layout.Layout.
func (l *Layout) NextHolding(id keys.ID, d *layout.Definition, t eventtime.Time) (eventtime.Interval, bool) {
	w, ok := d.After(t)
	for slice := range l.slices.In(eventtime.Interval{Start: w.Start, End: eventtime.MaxTime}) {
		if ok && l.has(slice.Partial, id) {
			if w, ok = d.After(max(t, slice.Start)); ok && w.Contains(slice.Start) {
				return w, true
			}
		}
	}
	return w, false
}

// EachSlice implements layout.Layout.
func (l *Layout) EachSlice(visit func(keys.ID, eventtime.Time)) {
	for slice := range l.slices.In(eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}) {
		for id := range l.stripes.each(slice.Partial) {
			visit(id, slice.Start)
		}
	}
}

// viewOf returns the aggregate of one key's slices in span, with O(log slices) merges.
func (l *Layout) viewOf(id keys.ID, span eventtime.Interval) column.Slot {
	l.parts = l.slices.Parts(&l.stripes, span, l.parts[:0])
	l.slots = l.stripes.slotsOf(l.slots[:0], id, l.parts)
	l.Accs.Fold(l.Scratch, l.slots)
	return l.Scratch
}

// mend repairs the cached partials over the slices that have changed, only for the keys that changed them.
func (l *Layout) mend() {
	for _, touch := range l.unmended.Take() {
		l.slices.Mend(touch.At, func(partial stripeID, parts []stripeID) {
			slot, _ := l.stripes.ensure(&l.stripes.all[partial], touch.Key)
			l.slots = l.stripes.slotsOf(l.slots[:0], touch.Key, parts)
			l.Accs.Fold(slot, l.slots)
		})
	}
}
