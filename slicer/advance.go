package slicer

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// due is a result without its value.
type due struct {
	eventtime.Interval
	birth uint64
	seq   int64
	ranks eventtime.Interval // of a count or marker window
	key   keyID
	index int32
	kind  Kind
	empty bool
}

func compareDue(a, b *due) int {
	switch {
	case a.End != b.End:
		return cmp.Compare(a.End, b.End)
	case a.index != b.index:
		return cmp.Compare(a.index, b.index)
	case a.birth != b.birth:
		return cmp.Compare(a.birth, b.birth)
	}
	return cmp.Compare(a.seq, b.seq)
}

func (e *engine) newDue(id keyID, d *definition, w eventtime.Interval, kind Kind) due {
	return due{Interval: w, birth: e.keys[id].birth, key: id, index: d.index, kind: kind}
}

// agenda is the working state of one advance.
type agenda struct {
	// Where closed and horizon stood before it.
	wasClosed, wasHorizon eventtime.Time
	// listed has all results but the fixed windows that this advance completes:
	// those come in order from the sweep, which merges the list in.
	listed    []due
	next      int
	emptyRuns emptyRuns

	keys   []keyID
	defs   []int32
	swept  due
	popped [groupSize]timers.Timer
}

func (e *engine) list(w due) {
	a := &e.agenda
	if len(a.listed) == cap(a.listed) {
		a.listed = slices.Grow(a.listed, 2*len(a.listed)) // append's steps would copy a long list many times
	}
	a.listed = append(a.listed, w)
}

func sortDue(list []due) { slices.SortFunc(list, func(a, b due) int { return compareDue(&a, &b) }) }

func (e *engine) advance(w eventtime.Time) {
	a := &e.agenda
	a.wasClosed, a.wasHorizon = e.closed(), e.horizon()
	e.watermark = w

	e.listCorrections()
	a.keys = a.keys[:0]
	e.handleDue(visitTimer, w, func(e *engine, t timers.Timer) { e.agenda.keys = append(e.agenda.keys, t.ID) })
	for _, id := range a.keys {
		e.visit(id)
	}
	sortDue(a.listed)
	sortDue(e.retracted)

	for i := range e.retracted {
		e.owner.deliver(&e.retracted[i], 0)
	}
	e.retracted = e.retracted[:0]
	e.sweep()
	e.emitListed()

	if e.ranks {
		for _, id := range a.keys {
			e.trimRanks(id)
		}
	}
	e.handleDue(expiryTimer, w, func(e *engine, t timers.Timer) { e.expire(t.ID) })
	e.shrink()
}

// visit lists a key's results that the sweep does not find, and sets its timer again.
func (e *engine) visit(id keyID) {
	x := e.keys[id].ensureExtra()
	if len(x.sessions.lists) > 0 {
		e.listSessions(id)
	}
	if x.ranked != nil {
		e.listRanked(id)
	}
	if x.gaps != nil {
		e.listEmpty(id)
	}
}

func (a *agenda) hasListed() bool { return a.next < len(a.listed) || len(a.emptyRuns) > 0 }

// emitListedBefore emits what is listed and goes before limit, or all of it if limit is nil.
func (e *engine) emitListedBefore(limit *due) {
	for a := &e.agenda; a.hasListed(); {
		var first *due
		if a.next < len(a.listed) {
			first = &a.listed[a.next]
		}
		empty := len(a.emptyRuns) > 0 && (first == nil || compareDue(&a.emptyRuns[0].due, first) < 0)
		if empty {
			first = &a.emptyRuns[0].due
		}
		switch {
		case limit != nil && compareDue(first, limit) > 0:
			return
		case empty:
			e.emitEmpty()
		default:
			a.next++
			e.emitDue(first)
		}
	}
}

// emitListed emits what is left of the list, and empties it.
func (e *engine) emitListed() {
	e.emitListedBefore(nil)
	e.agenda.listed, e.agenda.next = e.agenda.listed[:0], 0
}

func (e *engine) emitDue(w *due) {
	k := &e.keys[w.key]
	series, span := &k.slices, w.Interval
	if w.ranks.End > w.ranks.Start {
		series, span = &k.extra.ranked.slices, w.ranks
	}
	e.owner.deliver(w, e.store.Read(series, e.defs[w.index].reader, span).View)
}

func (e *engine) advanceEarly(w eventtime.Time) {
	e.advance(w)
	e.eachKey(func(id keyID, k *keyState) {
		for _, d := range e.fixedDefs {
			for w, ok := e.nextHolding(k, d, e.closed()); ok; w, ok = e.nextHolding(k, d, w.End) {
				e.list(e.newDue(id, d, w, Early))
			}
		}
		if k.extra != nil {
			e.listOpenSessions(id)
		}
	})
	sortDue(e.agenda.listed)
	e.emitListed()
	e.hot.invalidate() // slices that routes lead to are now in partials
}
