package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// agenda is the working state of one advance.
type agenda struct {
	// listed has all results but the fixed windows that this advance completes:
	// those come in order from the sweep, which merges the list in.
	listed layout.List
	next   int
	gaps   gapHeap

	visited []keys.ID
	ending  []int32
	swept   layout.Due
	id      [1]keys.ID
	view    [1]column.Slot
}

// Advance implements layout.Layout.
func (l *Layout) Advance() eventtime.Time {
	a := &l.agenda
	l.ListCorrections(&a.listed)
	l.takeVisits()
	for _, id := range a.visited {
		l.list(id)
	}
	a.listed.Sort()
	l.Retracted.Sort()

	for i := range l.Retracted {
		a.id[0] = l.Retracted[i].Key
		l.Host.Deliver(&l.Retracted[i], a.id[:], nil)
	}
	l.Retracted = l.Retracted[:0]
	l.sweep()
	l.emitListed()

	for _, id := range a.visited {
		l.trimRanks(id)
		if l.expire(id); l.Keys.IsLive(id) {
			l.learn(id)
		}
	}
	return min(l.ClosesAt(min(l.wakes.Next(), l.closings.Next())), l.visits.Next())
}

// takeVisits finds the keys that have something due.
func (l *Layout) takeVisits() {
	visited, closed := l.agenda.visited[:0], l.Closed()
	for l.visits.Due(l.Watermark) {
		timer := l.visits.Pop()
		switch c := &l.shortcuts[timer.ID]; {
		case !fired(timer, &c.visitAt):
		case c.alone && c.within.End > closed:
			l.visitAt(timer.ID, l.ClosesAt(c.within.End))
		default:
			visited = append(visited, timer.ID)
		}
	}
	l.agenda.visited = visited
}

// list lists a key's results that the sweep does not find, and sets its timer again.
func (l *Layout) list(id keys.ID) {
	k := l.open(id)
	l.listSessions(id)
	if k.ranked() != nil {
		l.listRanked(id)
	}
	if k.hasGaps() {
		l.listEmpty(id)
	}
}

func (a *agenda) hasListed() bool { return a.next < len(a.listed) || len(a.gaps) > 0 }

// emitListedBefore emits what is listed and goes before limit, or all of it if limit is nil.
func (l *Layout) emitListedBefore(limit *layout.Due) {
	for a := &l.agenda; a.hasListed(); {
		var first *layout.Due
		if a.next < len(a.listed) {
			first = &a.listed[a.next]
		}
		empty := len(a.gaps) > 0 && (first == nil || a.gaps[0].Compare(first) < 0)
		if empty {
			first = &a.gaps[0].Due
		}
		switch {
		case limit != nil && first.Compare(limit) > 0:
			return
		case empty:
			l.emitEmpty()
		default:
			a.next++
			l.emit(first)
		}
	}
}

// emitListed emits what is left of the list, and empties it.
func (l *Layout) emitListed() {
	l.emitListedBefore(nil)
	l.agenda.listed, l.agenda.next = l.agenda.listed[:0], 0
}

func (l *Layout) emit(w *layout.Due) {
	k, d := &l.keys[w.Key], l.All[w.Index]
	series, span, r := &k.slices, w.Interval, reader{index: w.Index, slides: d.Slides()}
	switch {
	case w.Empty:
		span = eventtime.Interval{}
	case d.Shape.Kind == shape.Count || d.Shape.Kind == shape.Marker:
		series, span = &k.ranked().slices, w.Ranks
	default:
		r.recurs = w.Kind == layout.Correction || w.Kind == layout.Early
	}
	a := &l.agenda
	a.id[0], a.view[0] = w.Key, l.read(series, r, span)
	l.Host.Deliver(w, a.id[:], a.view[:])
}

// Early implements layout.Layout.
func (l *Layout) Early() {
	for id := range l.Keys.Each {
		k := l.open(id)
		for _, d := range l.Fixed {
			for w, ok := nextHolding(k, d, l.Closed()); ok; w, ok = nextHolding(k, d, w.End) {
				l.agenda.listed.Add(id, d, w, layout.Early)
			}
		}
		l.listOpenSessions(id)
	}
	l.agenda.listed.Sort()
	l.emitListed()
}
