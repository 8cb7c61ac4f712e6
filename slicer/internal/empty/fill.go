package empty

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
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

// Remember precedes the results of a window that is not empty.
func (w *Windows) Remember(due *layout.Due, ids []keys.ID, views []column.Slot) {
	if d := w.All[due.Index]; w.fromNeighbours() && d.Shape.Fixed() && due.Kind != layout.Early {
		for i, id := range ids {
			w.Keys.Change(id)
			w.remember(&w.track(id, d.Index).previous, d, due.Interval, views[i])
		}
	}
}

// View returns that of an empty window.
func (w *Windows) View(due *layout.Due) column.Slot {
	d, tr := w.All[due.Index], w.track(due.Key, due.Index)
	if w.Rules.Fill == column.FillBetween && (tr.next.slot == layout.NoSlot || tr.next.start <= tr.previous.start) {
		if next, ok := w.slices.NextHolding(due.Key, d, max(due.End, w.Before.Horizon)); ok {
			w.remember(&tr.next, d, next, w.slices.View(&layout.Due{Interval: next, Key: due.Key, Index: due.Index}))
		}
	}
	if w.Accs.Clear(w.Scratch, w.Scratch+1); w.fromNeighbours() {
		w.Links.Follow(w.Scratch, tr.previous.slot)
		w.Frame.Previous, w.Frame.Next = tr.previous.slot, tr.next.slot
		w.Frame.Share = column.Seconds(tr.previous.start, due.Start) / column.Seconds(tr.previous.start, tr.next.start)
	}
	return w.Scratch
}
