package slicer

import (
	"container/heap"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/store"
)

// gapState finds one key's empty windows of one fixed definition. All its
// times are window ends.
type gapState struct {
	used        bool
	first, last eventtime.Time // of the windows that have taken an event
	// The windows that end in [doneFrom, doneTo] have been looked at, if done.
	done             bool
	doneFrom, doneTo eventtime.Time
	run              int // empty windows in a row, up to doneTo
}

func (x *keyExtra) removeGaps(index int) {
	if index < len(x.gaps) {
		x.gaps[index] = gapState{}
	}
	if !slices.ContainsFunc(x.gaps, func(g gapState) bool { return g.used }) {
		x.gaps = nil
	}
}

// noteTaken records which windows take a new slice.
func (e *engine) noteTaken(id keyID, slice, horizon eventtime.Time) {
	for _, d := range e.fixedDefs {
		w, ok := e.windowAfter(d, max(slice, horizon))
		if !ok || !w.Contains(slice) {
			continue
		}
		x := e.keys[id].ensureExtra()
		for len(x.gaps) <= int(d.index) {
			x.gaps = append(x.gaps, gapState{})
		}
		g, last := &x.gaps[d.index], d.windows.Cell(slice).LastEnd
		if !g.used {
			g.used, g.first, g.last = true, w.End, last
		}
		g.first, g.last = min(g.first, w.End), max(g.last, last)
		e.schedule(visitTimer, id, nextAdvance)
	}
}

// listEmpty lists the closed, empty windows that have come to lie between two others.
func (e *engine) listEmpty(id keyID) {
	x, next := e.keys[id].extra, eventtime.MaxTime
	for index := range x.gaps {
		g, d := &x.gaps[index], e.defs[index]
		if !g.used {
			continue
		}
		upTo := min(g.last, e.closed())
		if !g.done {
			if upTo < g.first {
				next = min(next, g.first)
				continue
			}
			g.done, g.doneFrom, g.doneTo = true, g.first, g.first-1
		}
		if g.first < g.doneFrom {
			e.listEmptyBetween(id, d, g.first-1, g.doneFrom-1, 0)
		}
		g.run = e.listEmptyBetween(id, d, g.doneTo, upTo, g.run)
		g.doneFrom, g.doneTo = g.first, upTo
		if w, ok := e.windowAfter(d, upTo); ok && upTo < g.last {
			next = min(next, w.End)
		}
	}
	if e.watermark == eventtime.MaxTime {
		x.gaps = nil
		e.schedule(expiryTimer, id, nextAdvance)
	} else {
		e.schedule(visitTimer, id, e.closesAt(next))
	}
}

// listEmptyBetween lists the empty windows that end in (after, upTo], given
// the run of them so far. It returns the run at upTo.
func (e *engine) listEmptyBetween(id keyID, d *definition, after, upTo eventtime.Time, run int) int {
	k, limit, expired := &e.keys[id], e.config.EmptyWindows, e.agenda.wasHorizon
	var current *emptyRun
	for w, ok := e.windowAfter(d, after); ok && w.End <= upTo; {
		switch {
		case w.End > expired && e.store.Has(&k.slices, w):
			run = 0
		case run < limit:
			if run == 0 || current == nil {
				current = &emptyRun{due: e.newDue(id, d, w, Complete)}
				heap.Push(&e.agenda.emptyRuns, current)
			}
			current.left++
			run++
		default:
			if run == limit {
				run++
				e.emptyGapsCut++
			}
			w, ok = e.nextHolding(k, d, max(w.End, expired))
			continue
		}
		w, ok = d.windows.Next(w)
	}
	return run
}

// emptyRun stands for some empty windows in a row, so that an advance needs
// memory for each gap and not for each window.
type emptyRun struct {
	due  // the next of them
	left int
}

// emptyRuns is a heap, in the order of emission.
type emptyRuns []*emptyRun

func (h emptyRuns) Len() int           { return len(h) }
func (h emptyRuns) Less(i, j int) bool { return compareDue(&h[i].due, &h[j].due) < 0 }
func (h emptyRuns) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *emptyRuns) Push(run any)      { *h = append(*h, run.(*emptyRun)) }

func (h *emptyRuns) Pop() any {
	run := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return run
}

// emitEmpty emits the first of the empty windows that are listed.
func (e *engine) emitEmpty() {
	runs := &e.agenda.emptyRuns
	run := (*runs)[0]
	run.empty, run.kind = true, Complete
	if run.End <= e.agenda.wasClosed && !e.config.Final {
		run.kind = Correction
	}
	e.owner.deliver(&run.due, e.store.Read(new(store.Series), store.Once, run.Interval).View)
	if run.left--; run.left == 0 {
		heap.Pop(runs)
	} else {
		run.Interval, _ = e.defs[run.index].windows.Next(run.Interval)
		heap.Fix(runs, 0)
	}
}
