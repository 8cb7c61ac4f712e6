package slicer

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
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
	for w, ok := e.windowAfter(d, after); ok && w.End <= upTo; {
		switch {
		case w.End > expired && e.store.Has(&k.slices, w):
			run = 0
		case run < limit:
			run++
			empty := e.newDue(id, d, w, Complete)
			if empty.empty = true; w.End <= e.agenda.wasClosed && !e.config.Final {
				empty.kind = Correction
			}
			e.list(empty)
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
