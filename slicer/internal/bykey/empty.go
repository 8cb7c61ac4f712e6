package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// gapState finds one key's empty windows of one fixed definition. All its
// times are window ends.
type gapState struct {
	used        bool
	first, last eventtime.Time // of the windows that have taken an event
	// The windows that end in [doneFrom, doneTo] have been looked at, if done.
	done             bool
	doneFrom, doneTo eventtime.Time
	inARow           int // empty windows in a row, up to doneTo
}

func (x *extra) removeGaps(index int) {
	if index < len(x.gaps) {
		x.gaps[index] = gapState{}
	}
	if !slices.ContainsFunc(x.gaps, func(g gapState) bool { return g.used }) {
		x.gaps = nil
	}
}

// noteTaken records which windows take a new slice.
func (l *Layout) noteTaken(id keys.ID, slice, horizon eventtime.Time) {
	for _, d := range l.Fixed {
		w, ok := d.After(max(slice, horizon))
		if !ok || !w.Contains(slice) {
			continue
		}
		x := l.key(id).ensureExtra()
		for len(x.gaps) <= int(d.Index) {
			x.gaps = append(x.gaps, gapState{})
		}
		g, last := &x.gaps[d.Index], d.Windows.Bin(slice).LastEnd
		if !g.used {
			g.used, g.first, g.last = true, w.End, last
		}
		g.first, g.last = min(g.first, w.End), max(g.last, last)
		l.visitAt(id, nextAdvance)
	}
}

// listEmpty lists the closed, empty windows that have come to lie between two others.
func (l *Layout) listEmpty(id keys.ID) {
	x, next := l.key(id).extra, eventtime.MaxTime
	for index := range x.gaps {
		g, d := &x.gaps[index], l.All[index]
		if !g.used {
			continue
		}
		upTo := min(g.last, l.Closed())
		if !g.done {
			if upTo < g.first {
				next = min(next, g.first)
				continue
			}
			g.done, g.doneFrom, g.doneTo = true, g.first, g.first-1
		}
		if g.first < g.doneFrom {
			l.listEmptyBetween(id, d, g.first-1, g.doneFrom-1, 0)
		}
		g.inARow = l.listEmptyBetween(id, d, g.doneTo, upTo, g.inARow)
		g.doneFrom, g.doneTo = g.first, upTo
		if w, ok := d.After(upTo); ok && upTo < g.last {
			next = min(next, w.End)
		}
	}
	if l.Watermark == eventtime.MaxTime {
		x.gaps = nil
	} else {
		l.visitAt(id, l.ClosesAt(next))
	}
}

// listEmptyBetween lists the empty windows that end in (after, upTo], given
// how many came in a row so far. It returns that number at upTo.
func (l *Layout) listEmptyBetween(id keys.ID, d *layout.Definition, after, upTo eventtime.Time, inARow int) int {
	k, limit, expired := l.key(id), l.EmptyWindows, l.Before.Horizon
	var current *layout.Due
	for w, ok := d.After(after); ok && w.End <= upTo; {
		switch {
		case w.End > expired && k.slices.has(w):
			inARow = 0
		case inARow < limit:
			if inARow == 0 || current == nil {
				current = l.Agenda.Listed.Add(id, d, w, layout.Complete)
			}
			current.Until, current.Empty = w.End, true
			inARow++
		default:
			if inARow == limit {
				inARow++
				l.EmptyGapsCut++
			}
			w, ok = layout.NextHolding(&k.slices.Tree, d, max(w.End, expired))
			continue
		}
		w, ok = d.Windows.Next(w)
	}
	return inARow
}
