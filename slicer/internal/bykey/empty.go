package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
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

	newest         eventtime.Time // of the events taken, where windows go on in silence
	previous, next memo
}

func (k *key) gapsOf(d *layout.Definition) *gapState {
	x := k.ensureExtra()
	for len(x.gaps) <= int(d.Index) {
		x.gaps = append(x.gaps, gapState{})
	}
	return &x.gaps[d.Index]
}

func (l *Layout) removeGaps(k *key, index int) {
	if !k.hasGaps() {
		return
	}
	if x := k.extra; index < len(x.gaps) {
		l.Vacate(&x.gaps[index].previous.slot)
		l.Vacate(&x.gaps[index].next.slot)
		x.gaps[index] = gapState{}
		if !slices.ContainsFunc(x.gaps, func(g gapState) bool { return g.used }) {
			x.gaps = nil
		}
	}
}

// noteTaken records which windows take an event.
func (l *Layout) noteTaken(id keys.ID, t eventtime.Time) {
	for _, d := range l.Fixed {
		w, ok := d.After(max(t, l.Horizon()))
		if !ok || !w.Contains(t) {
			continue
		}
		g, last := l.key(id).gapsOf(d), d.Windows.Bin(t).LastEnd
		if !g.used || w.End < g.first || last > g.last || l.Silent > 0 && g.last <= l.Closed() {
			l.visitAt(id, nextAdvance)
		}
		if !g.used {
			g.used, g.first, g.last, g.newest = true, w.End, last, t
		}
		if g.first, g.last = min(g.first, w.End), max(g.last, last); l.Silent > 0 {
			g.newest = max(g.newest, t)
		}
	}
}

// listEmpty lists the closed, empty windows that have come to lie between two others, or in a key's silence.
func (l *Layout) listEmpty(id keys.ID) {
	k, next := l.key(id), eventtime.MaxTime
	for index := range k.extra.gaps {
		g, d := &k.extra.gaps[index], l.All[index]
		if !g.used {
			continue
		}
		last := max(g.last, l.silentUntil(d, g))
		upTo := min(last, l.Closed())
		if w, ok := d.After(upTo); ok && upTo < last {
			next = min(next, max(w.End, g.first))
		}
		if !g.done {
			if upTo < g.first {
				continue
			}
			g.done, g.doneFrom, g.doneTo = true, g.first, g.first-1
		}
		if g.first < g.doneFrom {
			l.listEmptyBetween(id, d, g.first-1, g.doneFrom-1, 0)
		}
		if l.Rules.Fill == column.FillBetween {
			upTo = l.lastHolding(k, d, g.doneTo, upTo)
		}
		g.inARow = l.listEmptyBetween(id, d, g.doneTo, upTo, g.inARow)
		g.doneFrom, g.doneTo = g.first, upTo
	}
	l.visitAt(id, l.ClosesAt(next))
}

// silentUntil returns the end of the last window that starts within Silent of a key's
// last event. A flush adds none that start after the stream's last.
func (l *Layout) silentUntil(d *layout.Definition, g *gapState) eventtime.Time {
	if l.Silent == 0 {
		return eventtime.MinTime
	}
	latest := min(layout.Later(g.newest, l.Silent), d.Shape.ValidTimes().End) - 1
	if l.Watermark == eventtime.MaxTime && l.StreamNewest != nil {
		latest = min(latest, max(l.Newest, l.StreamNewest()))
	} else if l.Watermark == eventtime.MaxTime {
		latest = min(latest, l.Newest)
	}
	w, _ := d.Shape.Latest(latest)
	return w.End
}

// lastHolding returns the end of the last window with an event that ends in (after, upTo], or else after.
func (l *Layout) lastHolding(k *key, d *layout.Definition, after, upTo eventtime.Time) eventtime.Time {
	for {
		w, ok := layout.NextHolding(&k.slices.Tree, d, max(after, l.Before.Horizon))
		if !ok || w.End > upTo {
			return after
		}
		after = w.End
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
