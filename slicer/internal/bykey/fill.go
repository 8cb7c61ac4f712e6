package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Under a fill or a series function, an empty window takes its value from its neighbours.
// Results are then final, so a key's windows of one definition come once each, and in order.

// memo is what the function remembers of a window that is not empty.
type memo struct {
	start eventtime.Time
	slot  column.Slot
}

func (l *Layout) remember(m *memo, d *layout.Definition, w eventtime.Interval, view column.Slot) {
	l.Vacate(&m.slot)
	l.Frame.Window, l.Frame.Empty, m.start = d.Shape.Stated(w), false, w.Start
	l.Links.Remember(l.Occupy(&m.slot), view)
}

// frame precedes the result of a view, for a function with links.
func (l *Layout) frame(w *layout.Due, view column.Slot) {
	d := l.All[w.Index]
	if l.EmptyWindows > 0 && l.Rules.Final() && d.Shape.Fixed() && w.Kind != layout.Early {
		l.Keys.Change(w.Key)
		if g := l.key(w.Key).gapsOf(d); w.Empty {
			l.frameEmpty(l.key(w.Key), g, w, view)
		} else {
			l.remember(&g.previous, d, w.Interval, view)
		}
	}
	l.Frame.Window, l.Frame.Empty = d.Shape.Stated(w.Interval), w.Empty
}

func (l *Layout) frameEmpty(k *key, g *gapState, w *layout.Due, view column.Slot) {
	if d := l.All[w.Index]; l.Rules.Fill == column.FillBetween && (g.next.slot == layout.NoSlot || g.next.start <= g.previous.start) {
		next, _ := layout.NextHolding(&k.slices.Tree, d, max(w.End, l.Before.Horizon))
		l.remember(&g.next, d, next, l.read(&k.slices, reader{index: d.Index}, next))
		l.Accs.Clear(view, view+1)
	}
	l.Links.Follow(view, g.previous.slot)
	l.Frame.Previous, l.Frame.Next = g.previous.slot, g.next.slot
	l.Frame.Share = column.Seconds(g.previous.start, w.Start) / column.Seconds(g.previous.start, g.next.start)
}
