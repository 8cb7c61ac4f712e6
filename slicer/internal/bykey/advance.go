package bykey

import (
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// round is the working state of one advance. State.Agenda has all its results but the
// fixed windows that it completes: those come in order from the sweep, which merges the agenda in.
type round struct {
	popped  []timers.Timer
	visited []keys.ID
	ending  []int32
	swept   layout.Due
	id      [1]keys.ID
	view    [1]column.Slot
}

// List implements layout.Layout.
func (l *Layout) List() {
	if l.ListCorrections(); l.Gathers {
		l.withholdRetractions()
	}
	l.ordered.List() // first, since it may give the fixed windows events
	l.takeVisits()
	for _, id := range l.round.visited {
		l.list(id)
	}
	l.Release(l.releaseSession)
	l.emitRetractions()
}

func (l *Layout) emitRetractions() {
	l.Retracted.Sort()
	for i := range l.Retracted {
		l.round.id[0] = l.Retracted[i].Key
		l.Host.Deliver(&l.Retracted[i], l.round.id[:], nil)
	}
	l.Retracted = l.Retracted[:0]
}

// Close implements layout.Layout.
func (l *Layout) Close() bool { return l.sweep() && l.emitListedUpTo(eventtime.MaxTime) }

// Expire implements layout.Layout.
func (l *Layout) Expire() eventtime.Time {
	l.round.visited = l.ordered.Expire(l.round.visited)
	for _, id := range l.round.visited {
		if !l.isLive(id) {
			continue
		}
		l.open(id)
		l.Keys.Change(id) // again, since a checkpoint may have come in a pause
		if l.expire(id); l.isLive(id) {
			l.mergeOld(id)
			l.learn(id)
		}
	}
	return min(l.ClosesAt(min(l.wakes.Next(), l.closings.Next())), l.visits.Next(), l.ordered.NextDue())
}

// takeVisits finds the keys that have something due.
// Each loop starts to fetch what the next one needs, so that the waits for memory overlap.
func (l *Layout) takeVisits() {
	a, closed := &l.round, l.Closed()
	a.popped, a.visited = a.popped[:0], a.visited[:0]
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
			simd.Claim(unsafe.Slice(c.key, 1))
			a.visited = append(a.visited, timer.ID)
		}
	}
}

// list lists a key's results that the sweep does not find, and sets its timer again.
func (l *Layout) list(id keys.ID) {
	k := l.open(id)
	l.Keys.Change(id)
	l.listSessions(id)
	if k.hasGaps() {
		l.listEmpty(id)
	}
}

// emitListedUpTo emits what is listed and ends by a time, unless it has to pause.
func (l *Layout) emitListedUpTo(end eventtime.Time) bool {
	for w := l.Agenda.First(); w != nil && w.StatedEnd() <= end; w = l.Agenda.First() {
		if l.Pausing {
			return false
		}
		l.emit(l.TakeFirst())
	}
	return true
}

// emitListedBefore emits what is listed and goes before limit.
func (l *Layout) emitListedBefore(limit *layout.Due) {
	for w := l.Agenda.First(); w != nil && w.Compare(limit) <= 0; w = l.Agenda.First() {
		l.emit(l.TakeFirst())
	}
}

func (l *Layout) emit(w *layout.Due) {
	a, d := &l.round, l.All[w.Index]
	r := reader{index: w.Index, slides: d.Slides(), recurs: w.Kind == layout.Correction || w.Kind == layout.Early}
	switch a.id[0] = w.Key; {
	case d.InOrder:
		a.view[0] = l.ordered.View(w)
	case w.Empty:
		a.view[0] = l.read(&l.key(w.Key).slices, r, eventtime.Interval{})
	default:
		a.view[0] = l.read(&l.key(w.Key).slices, r, w.Interval)
	}
	if l.Links != nil {
		l.frame(w, a.view[0])
	}
	l.Host.Deliver(w, a.id[:], a.view[:])
}

// listHolding opens a key, and lists its fixed windows as early, unless they lack the events that are held.
func (l *Layout) listHolding(id keys.ID, after eventtime.Time) {
	if k := l.open(id); !l.Rules.Series {
		layout.ListHolding(l.State, &k.slices.Tree, id, after)
	}
}

// Early implements layout.Layout.
func (l *Layout) Early() bool {
	for id := range l.Keys.Each {
		l.listHolding(id, l.Swept)
		l.eachSession(id, l.Swept, func(d *layout.Definition, list *sessionList, s *session) { l.show(id, d, list, s, layout.Early) })
	}
	l.emitRetractions()
	return l.ShowListed(l.emit)
}

// Peek implements layout.Layout.
func (l *Layout) Peek(id keys.ID) {
	l.listHolding(id, l.Horizon())
	l.eachSession(id, l.Horizon(), func(d *layout.Definition, _ *sessionList, s *session) {
		if isWhole(d, s) {
			l.Agenda.Listed.Add(id, d, boundsOf(s), layout.Early)
		}
	})
	l.PeekListed(l.emit)
}
