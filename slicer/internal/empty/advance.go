package empty

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// schedule sets a key's timer. holes[0] lies before the key's first event and is never emitted, so holes[1] is the
// first that can be due.
func (w *Windows) schedule(id keys.ID) {
	at := eventtime.MaxTime
	for index, tr := range w.tracks[id] {
		if len(tr.holes) < 2 {
			continue
		}
		h := &tr.holes[1]
		if h.awaits != closed {
			if at = min(at, h.awaits); w.Silent == 0 {
				continue
			}
		}
		switch next, ok := w.All[index].After(h.after); {
		case !ok:
		case w.Rules.Fill == column.FillBetween:
			at = min(at, w.ClosesAt(h.before))
		// An event that still waits in recent may extend the Silent period, so a window that has yet to close gets
		// a timer too.
		case h.awaits == closed || next.End > w.Closed() || next.End <= w.silentUntil(w.All[index], h):
			at = min(at, w.ClosesAt(next.End))
		}
	}
	if at < eventtime.MaxTime {
		w.VisitAt(&w.visits, id, at)
	}
}

// List implements layout.Part.
func (w *Windows) List() {
	if w.Watermark == eventtime.MaxTime {
		for id := range w.eachConcerned {
			w.visit(id)
		}
		return
	}
	w.Visits(&w.visits, w.Has, func(id keys.ID) {
		w.visit(id)
		w.schedule(id)
	})
}

func (w *Windows) eachConcerned(yield func(keys.ID) bool) {
	for id := range w.Concerned {
		if w.Has(id) && !yield(id) {
			return
		}
	}
}

func (w *Windows) visit(id keys.ID) {
	w.Keys.Change(id)
	w.catchUp(id)
	for index := range w.tracks[id] {
		tr, d := &w.tracks[id][index], w.All[index]
		for i := 1; i < len(tr.holes) && tr.holes[i].after < w.Closed(); i++ {
			if h := &tr.holes[i]; w.list(id, d, h) {
				tr.holes = slices.Delete(tr.holes, i, i+1)
				i--
			}
		}
		if len(tr.holes) > 1 {
			w.reach(&tr.holes[1])
		}
	}
}

// reach stops a hole's wait for the far-ahead event after it, once the watermark has reached that event. A flush
// does not count as reaching it.
func (w *Windows) reach(h *hole) {
	reached := w.Watermark
	if reached == eventtime.MaxTime {
		reached = w.Newest
	}
	if h.awaits <= reached {
		h.awaits = closed
	}
}

// list lists the windows of a hole that are due, and reports whether the hole is used up.
func (w *Windows) list(id keys.ID, d *layout.Definition, h *hole) (spent bool) {
	upTo := min(h.before-1, w.Closed())
	switch w.reach(h); {
	case h.awaits != closed:
		upTo = min(upTo, w.silentUntil(d, h))
	case w.Rules.Fill == column.FillBetween && h.before > w.Closed():
		return false // a linear fill needs the next non-empty window, which is still open
	}
	var run *layout.Due
	for next, ok := d.After(h.after); ok && next.End <= upTo && h.inARow <= w.EmptyWindows; next, ok = d.Windows.Next(next) {
		if h.inARow++; h.inARow > w.EmptyWindows {
			w.EmptyGapsCut++
			break
		}
		if run == nil {
			run = w.Agenda.Listed.Add(id, d, next, layout.Complete)
		}
		run.Until, run.Empty = next.End, true
	}
	h.after = max(h.after, upTo)
	return !h.hasWindow(d)
}

// silentUntil returns the end of the last window that starts within Silent of the event before a hole. A flush
// adds no window that starts after the newest event of any key.
func (w *Windows) silentUntil(d *layout.Definition, h *hole) eventtime.Time {
	latest := min(layout.Later(h.newest, w.Silent), d.Shape.ValidTimes().End) - 1
	if w.Watermark == eventtime.MaxTime {
		latest = min(latest, w.Newest)
	}
	if w.Silent == 0 || h.newest == eventtime.MinTime || latest < h.newest {
		return eventtime.MinTime
	}
	last, _ := d.Shape.Latest(latest)
	return last.End
}

// Expire implements layout.Part.
func (w *Windows) Expire() eventtime.Time {
	if w.Watermark == eventtime.MaxTime {
		for id := range w.eachConcerned {
			for index := range w.tracks[id] {
				w.drop(id, index)
			}
		}
	}
	return w.visits.Next()
}
