package bykey

import (
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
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
	for _, id := range l.round.visited {
		l.open(id)
		l.Keys.Change(id) // again, since a checkpoint may have come in a pause
		l.trimRanks(id)
		if l.expire(id); l.isLive(id) {
			l.mergeOld(id)
			l.learn(id)
		}
	}
	return min(l.ClosesAt(min(l.wakes.Next(), l.closings.Next())), l.visits.Next())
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
	if k.ranked() != nil {
		l.listRanked(id)
	}
	if k.hasGaps() {
		l.listEmpty(id)
	}
}

// emitListedUpTo emits what is listed and ends by a time, unless it has to pause.
func (l *Layout) emitListedUpTo(end eventtime.Time) bool {
	for w := l.Agenda.First(); w != nil && w.End <= end; w = l.Agenda.First() {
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
	k, d := l.key(w.Key), l.All[w.Index]
	series, span, r := &k.slices, w.Interval, reader{index: w.Index, slides: d.Slides()}
	switch {
	case w.Empty:
		span = eventtime.Interval{}
	case d.Shape.Kind == shape.Count || d.Shape.Kind == shape.Marker:
		series, span = &k.ranked().slices, w.Ranks
	default:
		r.recurs = w.Kind == layout.Correction || w.Kind == layout.Early
	}
	a := &l.round
	a.id[0], a.view[0] = w.Key, l.read(series, r, span)
	l.Host.Deliver(w, a.id[:], a.view[:])
}

// Early implements layout.Layout.
func (l *Layout) Early() bool {
	for id := range l.Keys.Each {
		layout.ListHolding(l.State, &l.open(id).slices.Tree, id, l.Swept)
		l.eachSession(id, l.Swept, func(d *layout.Definition, list *sessionList, s *session) { l.show(id, d, list, s, layout.Early) })
	}
	l.emitRetractions()
	return l.ShowListed(l.emit)
}

// Peek implements layout.Layout.
func (l *Layout) Peek(id keys.ID) {
	layout.ListHolding(l.State, &l.open(id).slices.Tree, id, l.Horizon())
	l.eachSession(id, l.Horizon(), func(d *layout.Definition, _ *sessionList, s *session) {
		if isWhole(d, s) {
			l.Agenda.Listed.Add(id, d, boundsOf(s), layout.Early)
		}
	})
	l.PeekListed(l.emit)
}
