package slicer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/store"
)

// rank is an event's place in its key's order. The store takes it for a time.
type rank = eventtime.Time

// ranked is a key's state for count and marker windows. Events are held until
// the horizon passes them. Then they come out in order, into slices of ranks
// that all these definitions share.
type ranked struct {
	held   heldQueue
	slices store.Series
	firsts []firstEvent // of the slices, in order

	count    rank // of the events released, which is the rank of the next
	origin   rank // what count was at the last eviction; count windows start from it
	nextEdge rank // where the next slice starts
	// older counts, by the index of a count definition that was added while
	// running, the ranks up to the last event that it cannot have seen.
	older []rank

	// The times of the last event released, and of the last event or marker:
	// eventtime.MinTime if there has been none since the last eviction.
	lastEvent, lastSeen eventtime.Time
	// Where the open marker window starts: eventtime.MinTime if there is none.
	markedAt   eventtime.Time
	markedRank rank
}

type firstEvent struct {
	rank rank
	t    eventtime.Time
}

func newRanked() *ranked {
	return &ranked{lastEvent: eventtime.MinTime, lastSeen: eventtime.MinTime, markedAt: eventtime.MinTime}
}

func (e *engine) hold(id keyID, t eventtime.Time, slot column.Slot) {
	e.arrivals++
	e.enqueue(id, held{t, e.arrivals, slot})
}

func (e *engine) enqueue(id keyID, h held) {
	x := e.keys[id].ensureExtra()
	if x.ranked == nil {
		x.ranked = newRanked()
	}
	x.ranked.held.push(h)
	e.schedule(visitTimer, id, e.expiresAt(h.t))
}

// mark holds a marker, and returns the key's id, which may be new.
func (e *engine) mark(id keyID, t eventtime.Time) (Outcome, keyID, error) {
	switch {
	case e.busy || !e.valid.Contains(t):
		return Rejected, id, e.refusal(t)
	case e.markerDef == nil:
		return Rejected, id, fmt.Errorf("%w: there is no marker window", ErrConfig)
	case t <= e.horizon():
		return Dropped, id, nil
	}
	if err := e.checkLimits(id, t, nil, false, true); err != nil {
		return Rejected, id, err
	}
	if id == noKey {
		id = e.newKey()
	}
	if e.enqueue(id, held{t: t}); t < e.watermark {
		return Late, id, nil
	}
	return OnTime, id, nil
}

// listRanked releases the events that the horizon has passed, and lists the
// windows that they finish.
func (e *engine) listRanked(id keyID) {
	r, horizon := e.keys[id].extra.ranked, e.horizon()
	for len(r.held) > 0 && r.held[0].t <= horizon {
		h := r.held.pop()
		if e.evictsAt(r) <= h.t {
			e.evict(id, r)
		}
		if r.lastSeen = h.t; h.isMarker() {
			e.cutAtMarker(id, r, h.t)
		} else {
			e.release(id, r, h)
		}
	}
	if e.evictsAt(r) <= horizon {
		e.evict(id, r)
	}
}

func (e *engine) evictsAt(r *ranked) eventtime.Time {
	if e.config.EvictAfter == 0 || r.lastSeen == eventtime.MinTime {
		return eventtime.MaxTime
	}
	return later(r.lastSeen, e.config.EvictAfter)
}

func (e *engine) release(id keyID, r *ranked, h held) {
	if d := e.markerDef; d != nil && r.markedAt == eventtime.MinTime && d.since == eventtime.MinTime {
		r.markedAt, r.markedRank = h.t, r.count
	}
	at := r.slices.Last()
	if r.count >= r.nextEdge || !at.OK() {
		at = e.store.Insert(&r.slices, r.count)
		r.firsts = append(r.firsts, firstEvent{r.count, h.t})
		r.nextEdge = eventtime.MaxTime
		for _, d := range e.countDefs {
			r.nextEdge = min(r.nextEdge, r.origin+d.shape.Cell(r.count-r.origin).End)
		}
	}
	e.store.Settle(h.slot, at)
	r.count, r.lastEvent = r.count+1, h.t
	if h.t <= e.countsSince {
		for _, d := range e.countDefs {
			if h.t <= d.since {
				r.exclude(d)
			}
		}
	}
	if r.count < r.nextEdge {
		return
	}
	for _, d := range e.countDefs {
		if w := r.unfinished(d, r.count-1); w.End == r.count {
			e.listCount(id, r, d, w, Complete)
		}
	}
}

// exclude keeps the events released so far out of d's windows.
func (r *ranked) exclude(d *definition) {
	for len(r.older) <= int(d.index) {
		r.older = append(r.older, 0)
	}
	r.older[d.index] = r.count
}

// unfinished returns the ranks of d's first window that the events before n do not finish.
func (r *ranked) unfinished(d *definition, n rank) eventtime.Interval {
	from := r.origin
	if int(d.index) < len(r.older) {
		from = max(from, r.older[d.index])
	}
	w, _ := d.shape.After(max(n, from+d.shape.Size-1) - r.origin)
	return eventtime.Interval{Start: r.origin + w.Start, End: r.origin + w.End}
}

func (e *engine) listCount(id keyID, r *ranked, d *definition, ranks eventtime.Interval, kind Kind) {
	i, found := slices.BinarySearchFunc(r.firsts, ranks.Start, func(f firstEvent, at rank) int { return cmp.Compare(f.rank, at) })
	if found {
		w := e.newDue(id, d, eventtime.Interval{Start: r.firsts[i].t, End: r.lastEvent}, kind)
		w.ranks, w.seq = ranks, int64((ranks.Start-r.origin)/d.shape.Slide)
		e.list(w)
	}
}

func (e *engine) cutAtMarker(id keyID, r *ranked, t eventtime.Time) {
	if e.markerDef != nil && t > e.markerDef.since {
		e.listMarked(id, r, t, Complete)
		r.markedAt, r.markedRank, r.nextEdge = t, r.count, r.count
	}
}

func (e *engine) listMarked(id keyID, r *ranked, end eventtime.Time, kind Kind) {
	if r.markedAt != eventtime.MinTime && r.markedRank < r.count {
		w := e.newDue(id, e.markerDef, eventtime.Interval{Start: r.markedAt, End: end}, kind)
		w.ranks = eventtime.Interval{Start: r.markedRank, End: r.count}
		e.list(w)
	}
}

// evict lists what is unfinished, and starts the key's ranks afresh.
func (e *engine) evict(id keyID, r *ranked) {
	for _, d := range e.countDefs {
		w := r.unfinished(d, r.count)
		unreported := w.Start
		if w != r.unfinished(d, 0) {
			unreported = max(w.Start, w.End-d.shape.Slide)
		}
		if unreported < r.count {
			e.listCount(id, r, d, eventtime.Interval{Start: w.Start, End: r.count}, Partial)
		}
	}
	e.listMarked(id, r, r.lastEvent+1, Partial)
	r.origin, r.nextEdge = r.count, r.count
	r.lastEvent, r.lastSeen, r.markedAt = eventtime.MinTime, eventtime.MinTime, eventtime.MinTime
}

// trimRanks frees the slices of ranks that no window needs, and sets the key's timer.
func (e *engine) trimRanks(id keyID) {
	x := e.keys[id].extra
	r := x.ranked
	if r == nil {
		return
	}
	counted, marked := r.count, r.count
	for _, d := range e.countDefs {
		counted = min(counted, r.unfinished(d, r.count).Start)
	}
	if r.markedAt != eventtime.MinTime {
		marked = r.markedRank
	}
	for at := r.slices.First(); e.store.Start(at) < counted; {
		switch start := e.store.Start(at); {
		case start < marked:
			at = e.store.Drop(&r.slices, at)
		case start == marked:
			at = r.slices.Next(at)
		default:
			at = e.store.Coalesce(&r.slices, at)
		}
	}
	for len(r.firsts) > 0 && r.firsts[0].rank < counted {
		r.firsts = r.firsts[1:]
	}
	switch {
	case len(r.held) > 0:
		e.schedule(visitTimer, id, e.expiresAt(min(r.held[0].t, e.evictsAt(r))))
	case r.lastSeen != eventtime.MinTime:
		e.schedule(visitTimer, id, e.expiresAt(e.evictsAt(r)))
	default:
		x.ranked = nil
		e.schedule(expiryTimer, id, nextAdvance)
	}
}

// removeRanks forgets what a key holds for a removed definition.
func (e *engine) removeRanks(id keyID, removed *definition) {
	r := e.keys[id].extra.ranked
	if r == nil {
		return
	}
	e.store.Forget(&r.slices, int(removed.index))
	if e.markerDef == nil {
		r.markedAt = eventtime.MinTime
	}
	if !e.ranks {
		for _, h := range r.held {
			if !h.isMarker() {
				e.store.Discard(h.slot)
			}
		}
		r.held, r.lastSeen = nil, eventtime.MinTime
	}
	e.trimRanks(id)
}
