package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// round is the working state of one advance. State.Agenda has all its results except the fixed windows that it
// completes. Sweep produces those in order, and interleaves the agenda with them.
type round struct {
	popped  []timers.Timer
	visited []keys.ID
	ending  []int32
	swept   layout.Due
}

// List implements layout.Part.
func (l *Layout) List() {
	if l.Gathers && l.hasOthers {
		l.withholdRetractions()
	}
	l.ordered.List() // first, since it may release events into the fixed windows
	l.takeVisits()
	for _, id := range l.round.visited {
		k := l.open(id)
		l.Keys.Change(id)
		if l.listSessions(id); l.PerKey && l.hasFixed {
			layout.ListHolding(l.State, &k.slices.Tree, id, l.Before.Closed, layout.Complete)
		}
	}
}

// Expire implements layout.Part.
func (l *Layout) Expire() eventtime.Time {
	l.round.visited = l.ordered.Expire(l.round.visited)
	for _, id := range l.round.visited {
		if !l.Has(id) {
			continue
		}
		l.open(id)
		l.Keys.Change(id) // again, since a checkpoint may have been written while the advance was paused
		if l.expire(id); l.Has(id) {
			l.mergeOld(id)
			l.learn(id)
		}
	}
	return min(l.ClosesAt(min(l.wakes.Next(), l.closings.Next())), l.visits.Next(), l.ordered.NextDue())
}

// takeVisits collects the keys that have something due in round.visited. Each loop prefetches what the next one
// reads, so that cache misses overlap.
func (l *Layout) takeVisits() {
	a, closed := &l.round, l.Closed()
	if a.popped, a.visited = a.popped[:0], a.visited[:0]; l.PerKey {
		if l.Has(l.Focus) {
			a.visited = append(a.visited, l.Focus)
		}
		return
	}
	for l.visits.Due(l.Watermark) {
		timer := l.visits.Pop()
		a.popped, a.visited = append(a.popped, timer), append(a.visited, timer.ID)
	}
	l.Warm(a.visited)
	a.visited = a.visited[:0]
	for _, timer := range a.popped {
		switch c := &l.shortcuts[timer.ID]; {
		case !fired(timer, &c.visitAt):
		case c.alone && c.within.End > closed:
			l.visitAt(timer.ID, l.ClosesAt(c.within.End))
		default:
			l.claim(timer.ID)
			a.visited = append(a.visited, timer.ID)
		}
	}
	l.Whole.WarmKeys(a.visited)
}

// View implements layout.Layout.
func (l *Layout) View(w *layout.Due) column.Slot {
	d := l.All[w.Index]
	if d.InOrder {
		return l.ordered.View(w)
	}
	r := reader{index: w.Index, slides: d.Slides(), recurs: w.Kind == layout.Correction || w.Kind == layout.Early}
	return l.read(&l.key(w.Key).slices, r, w.Interval)
}

// listHolding opens a key, and lists its fixed windows as early results. Under a series function it lists none,
// because they lack the events that are still held.
func (l *Layout) listHolding(id keys.ID, after eventtime.Time) {
	if k := l.open(id); l.hasFixed && !l.Rules.Series {
		layout.ListHolding(l.State, &k.slices.Tree, id, after, layout.Early)
	}
}

// ListEarly implements layout.Layout.
func (l *Layout) ListEarly() {
	for id := range l.Concerned {
		if !l.Has(id) {
			continue
		}
		l.listHolding(id, l.Swept)
		l.eachSession(id, l.Swept, func(d *layout.Definition, list *sessionList, s *session) { l.show(id, d, list, s, layout.Early) })
	}
}

// Peek implements layout.Layout.
func (l *Layout) Peek(id keys.ID) {
	l.listHolding(id, l.Horizon())
	l.eachSession(id, l.Horizon(), func(d *layout.Definition, _ *sessionList, s *session) {
		if isWhole(d, s) {
			l.Agenda.Listed.Add(id, d, boundsOf(s), layout.Early)
		}
	})
	l.PeekListed(l.Whole.Emit)
}
