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

// agenda is the working state of one advance.
type agenda struct {
	// listed has all results but the fixed windows that this advance completes:
	// those come in order from the sweep, which merges the list in.
	listed layout.List
	next   int
	gaps   gapHeap

	popped  []timers.Timer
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
		if l.expire(id); l.isLive(id) {
			l.learn(id)
		}
	}
	return min(l.ClosesAt(min(l.wakes.Next(), l.closings.Next())), l.visits.Next())
}

// takeVisits finds the keys that have something due.
// Each loop starts to fetch what the next one needs, so that the waits for memory overlap.
func (l *Layout) takeVisits() {
	a, closed := &l.agenda, l.Closed()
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
