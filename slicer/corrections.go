package slicer

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/grid"
)

// touch is a cell in which a key has had an event for a window that was closed.
type touch struct {
	key keyID
	at  eventtime.Time
}

// touchLog holds the touches since the last advance.
type touchLog struct {
	entries  []touch
	distinct int // how many there were when duplicates were last removed
}

func (l *touchLog) compact() {
	slices.SortFunc(l.entries, func(a, b touch) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Compare(a.at, b.at)
	})
	l.entries = slices.Compact(l.entries)
	l.distinct = len(l.entries)
}

func (e *engine) touch(id keyID, at eventtime.Time) {
	l := &e.touched
	if n := len(l.entries); n > 0 && l.entries[n-1] == (touch{id, at}) {
		return
	}
	if l.entries = append(l.entries, touch{id, at}); len(l.entries) > 4*l.distinct+4096 {
		l.compact()
	}
	e.nextDue = eventtime.MinTime
}

// listCorrections lists each closed, unexpired fixed window that was touched, once.
func (e *engine) listCorrections() {
	if len(e.touched.entries) == 0 {
		return
	}
	e.touched.compact()
	for rest := e.touched.entries; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].key == rest[0].key {
			n++
		}
		e.grid.EachWithEdge(rest[0].at, e.agenda.wasClosed, func(ws *grid.Windows) { e.listTouched(e.defs[ws.Index], rest[:n]) })
		rest = rest[n:]
	}
	e.touched = touchLog{entries: e.touched.entries[:0]}
}

// listTouched lists d's corrections for one key's touches, which are in time order.
func (e *engine) listTouched(d *definition, touches []touch) {
	w, ok := e.windowAfter(d, max(touches[0].at, e.agenda.wasHorizon))
	for ok && w.End <= e.agenda.wasClosed && len(touches) > 0 {
		switch t := touches[0]; {
		case t.at < w.Start:
			touches = touches[1:]
		case t.at >= w.End:
			w, ok = e.windowAfter(d, t.at)
		default:
			e.list(e.newDue(t.key, d, w, Correction))
			w, ok = d.windows.Next(w)
		}
	}
}
