package empty

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Under a fill or a series function, an empty window takes its value from its neighbours.
// Results are then final, so a key's windows of one definition come once each, and in order.

// memo is what the function remembers of a window that is not empty.
type memo struct {
	start eventtime.Time
	slot  column.Slot
}

func (w *Windows) remember(m *memo, d *layout.Definition, window eventtime.Interval, view column.Slot) {
	w.Vacate(&m.slot)
	w.Frame.Window, w.Frame.Empty, m.start = d.Shape.Stated(window), false, window.Start
	w.Links.Remember(w.Occupy(&m.slot), view)
}

func (w *Windows) fromNeighbours() bool { return w.Links != nil && w.Rules.Final() }

// Remember stores what later empty windows will need of a non-empty one. Call it before that window is delivered.
func (w *Windows) Remember(due *layout.Due, ids []keys.ID, views []column.Slot) {
	if d := w.All[due.Index]; w.fromNeighbours() && d.Shape.Fixed() && due.Kind != layout.Early {
		for i, id := range ids {
			w.Keys.Change(id)
			previous := &w.track(id, d.Index).previous
			older := *previous
			previous.slot = layout.NoSlot
			w.remember(previous, d, due.Interval, views[i])
			w.Links.Patch(previous.slot, older.slot, older.start)
			w.Vacate(&older.slot)
		}
	}
}

// View returns the slot from which to read an empty window.
func (w *Windows) View(due *layout.Due) column.Slot {
	tr := w.track(due.Key, due.Index)
	if w.Rules.Fill == column.FillBetween && (tr.next.slot == layout.NoSlot || tr.next.start <= tr.previous.start) {
		w.findNext(&tr.next, due)
	}
	if w.Accs.Clear(w.Scratch, w.Scratch+1); w.fromNeighbours() {
		w.Links.Follow(w.Scratch, tr.previous.slot)
		w.Frame.Previous, w.Frame.Next = tr.previous.slot, tr.next.slot
		w.Frame.Starts = column.Starts{PreviousStart: tr.previous.start, Start: due.Start, NextStart: tr.next.start}
	}
	return w.Scratch
}

// findNext stores in next the first non-empty window after due, for a linear fill. Any aggregate that has no value
// there is taken from the following windows, of which it tries at most mostWindows, and only final ones.
func (w *Windows) findNext(next *memo, due *layout.Due) {
	const mostWindows = 100
	d, further := w.All[due.Index], memo{slot: layout.NoSlot}
	defer w.Vacate(&further.slot)
	for n, after, into := 0, max(due.End, w.Before.Horizon), next; n < mostWindows; n, into = n+1, &further {
		window, ok := w.slices.NextHolding(due.Key, d, after)
		if !ok || n > 0 && window.End > w.Closed() {
			return
		}
		w.remember(into, d, window, w.slices.View(&layout.Due{Interval: window, Key: due.Key, Index: due.Index}))
		if after = window.End; !w.Links.Patch(next.slot, further.slot, further.start) {
			return
		}
	}
}
