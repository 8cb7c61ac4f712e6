package revise

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// CloseTo emits the retractions, the corrections, and the windows that end by closed. If it returns
// false, the output is full, and the call must be repeated before any other change.
//
// It calls completing with the end of each window that completes. The caller settles events only at
// those times, so that the order of float additions does not depend on where the advances fall.
func (w *Windows[K, V, R]) CloseTo(closed eventtime.Time, completing func(end eventtime.Time)) (done bool) {
	w.round++
	w.retract()
	for next, ok := w.agenda.Min(); ok && next.End <= closed; next, ok = w.agenda.Min() {
		if w.full() {
			return false
		}
		w.unlist(next)
		if next.End <= w.closed {
			w.show(next, slicer.Correction)
			continue
		}
		completing(next.End)
		if next.group.has(next.Interval) {
			w.show(next, slicer.Complete)
			w.listNext(next)
		}
	}
	w.closed = closed
	return true
}

// retract emits the sessions whose bounds are gone, and the complete windows that have lost their last event.
func (w *Windows[K, V, R]) retract() {
	w.agenda.Ascend(func(next due[K]) bool {
		if next.End <= w.closed && !next.group.has(next.Interval) {
			w.retracted = append(w.retracted, next)
		}
		return next.End <= w.closed
	})
	slices.SortFunc(w.retracted, due[K].compare)
	for _, gone := range w.retracted {
		if w.definitions[gone.index].Fixed() {
			w.unlist(gone)
		}
		w.emit(w.resultOf(gone, slicer.Retract))
	}
	w.retracted = nil
}

func (w *Windows[K, V, R]) resultOf(window due[K], kind slicer.Kind) slicer.Result[K, R] {
	d := w.definitions[window.index]
	stated := d.Stated(window.Interval)
	return slicer.Result[K, R]{Key: window.group.key, Window: d.window, Index: window.index, Start: stated.Start, End: stated.End, Kind: kind}
}

func (w *Windows[K, V, R]) show(window due[K], kind slicer.Kind) {
	g, fixed, r := window.group, w.definitions[window.index].Fixed(), w.resultOf(window, kind)
	if !fixed {
		sessions := g.sessions[window.index]
		sessions[sessionAfter(sessions, window.Start)].shown = true
		w.groupLedger.Put(g.key, false)
	}
	r.Value, r.Err = w.column.Result(g.read(window.index, window.Interval, fixed && kind == slicer.Correction))
	w.emit(r)
}

func (w *Windows[K, V, R]) listNext(completed due[K]) {
	if d := w.definitions[completed.index]; d.Fixed() {
		if next, ok := d.Next(completed.Interval); ok && completed.group.has(next) {
			w.list(due[K]{next, completed.index, completed.group})
		}
	}
}

// Reopen marks every window that ends after horizon as incomplete again. No delta may be saved
// afterwards.
func (w *Windows[K, V, R]) Reopen(horizon eventtime.Time) {
	w.closed, w.round, w.retracted = horizon, w.round+1, nil
	w.agenda.Clear(false)
	for _, g := range w.groups {
		each(g.root, eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}, func(s *slice) { w.listFixed(g, s.Time) })
		for index, sessions := range g.sessions {
			for _, s := range sessions {
				w.list(due[K]{s.Interval, index, g})
			}
		}
	}
}
