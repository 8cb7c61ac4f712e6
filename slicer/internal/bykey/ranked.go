package bykey

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// rank is an event's place in its key's order. A series takes it for a time.
type rank = eventtime.Time

// ranked is a key's state for count and marker windows. Events are held until
// the horizon passes them. Then they come out in order, into slices of ranks
// that all these definitions share.
type ranked struct {
	held   heldQueue
	slices series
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

// hold returns the slot in which an event waits for its rank.
func (l *Layout) hold(id keys.ID, t eventtime.Time) column.Slot {
	l.Arrivals++
	slot := l.heldSlot()
	l.enqueue(id, held{t, l.Arrivals, slot})
	return slot
}

// heldSlot returns a leaf that is in no series yet. It counts as a slice.
func (l *Layout) heldSlot() column.Slot {
	l.Slices++
	return l.Pool.Alloc(0)
}

func (l *Layout) releaseHeld(slot column.Slot) {
	l.Slices--
	l.Pool.Release(slot)
}

func (l *Layout) enqueue(id keys.ID, h held) {
	x := l.key(id).ensureExtra()
	if x.ranked == nil {
		x.ranked = newRanked()
	}
	x.ranked.held.push(h)
	l.Keys.Change(id)
	l.visitAt(id, l.ExpiresAt(h.t))
}

// Mark holds a marker, at a valid time of a job with a marker window. It returns
// the key's number, which is new if the marker made it live.
func (l *Layout) Mark(id keys.ID, t eventtime.Time) (keys.ID, layout.Outcome, error) {
	if t <= l.Horizon() {
		return id, layout.Dropped, nil
	}
	if err := l.CheckLimits(id, 1); err != nil {
		return id, layout.Rejected, err
	}
	if !l.isLive(id) {
		id = l.admit()
	}
	if l.enqueue(id, held{t: t}); t < l.Watermark {
		return id, layout.Late, nil
	}
	return id, layout.OnTime, nil
}

// listRanked releases the events that the horizon has passed, and lists the
// windows that they finish.
func (l *Layout) listRanked(id keys.ID) {
	r, horizon := l.key(id).extra.ranked, l.Horizon()
	for len(r.held) > 0 && r.held[0].t <= horizon {
		h := r.held.pop()
		if l.evictsAt(r) <= h.t {
			l.evict(id, r)
		}
		if r.lastSeen = h.t; h.isMarker() {
			l.cutAtMarker(id, r, h.t)
		} else {
			l.release(id, r, h)
		}
	}
	if l.evictsAt(r) <= horizon {
		l.evict(id, r)
	}
}

func (l *Layout) evictsAt(r *ranked) eventtime.Time {
	if l.EvictAfter == 0 || r.lastSeen == eventtime.MinTime {
		return eventtime.MaxTime
	}
	return layout.Later(r.lastSeen, l.EvictAfter)
}

func (l *Layout) release(id keys.ID, r *ranked, h held) {
	if d := l.Marker; d != nil && r.markedAt == eventtime.MinTime && d.Since == eventtime.MinTime {
		r.markedAt, r.markedRank = h.t, r.count
	}
	last := r.slices.Last()
	if r.count >= r.nextEdge || last == nil {
		last = l.insert(&r.slices, r.count)
		r.firsts = append(r.firsts, firstEvent{r.count, h.t})
		r.nextEdge = eventtime.MaxTime
		for _, d := range l.Counts {
			r.nextEdge = min(r.nextEdge, r.origin+d.Shape.Bin(r.count-r.origin).End)
		}
	}
	r.slices.Touch(last.Start) // no view has it, since no window that ends in it was read
	l.Pool.Absorb(last.Partial, h.slot)
	l.releaseHeld(h.slot)
	r.count, r.lastEvent = r.count+1, h.t
	if h.t <= l.countsSince {
		for _, d := range l.Counts {
			if h.t <= d.Since {
				r.exclude(d)
			}
		}
	}
	if r.count < r.nextEdge {
		return
	}
	for _, d := range l.Counts {
		if w := r.unfinished(d, r.count-1); w.End == r.count {
			l.listCount(id, r, d, w, layout.Complete)
		}
	}
}

// exclude keeps the events released so far out of d's windows.
func (r *ranked) exclude(d *layout.Definition) {
	for len(r.older) <= int(d.Index) {
		r.older = append(r.older, 0)
	}
	r.older[d.Index] = r.count
}

// unfinished returns the ranks of d's first window that the events before n do not finish.
func (r *ranked) unfinished(d *layout.Definition, n rank) eventtime.Interval {
	from := r.origin
	if int(d.Index) < len(r.older) {
		from = max(from, r.older[d.Index])
	}
	w, _ := d.Shape.After(max(n, from+d.Shape.Size-1) - r.origin)
	return eventtime.Interval{Start: r.origin + w.Start, End: r.origin + w.End}
}

func (l *Layout) listCount(id keys.ID, r *ranked, d *layout.Definition, ranks eventtime.Interval, kind layout.Kind) {
	i, found := slices.BinarySearchFunc(r.firsts, ranks.Start, func(f firstEvent, at rank) int { return cmp.Compare(f.rank, at) })
	if found {
		w := l.Agenda.Listed.Add(id, d, eventtime.Interval{Start: r.firsts[i].t, End: r.lastEvent}, kind)
		w.Ranks, w.Seq = ranks, int64((ranks.Start-r.origin)/d.Shape.Slide)
	}
}

func (l *Layout) cutAtMarker(id keys.ID, r *ranked, t eventtime.Time) {
	if l.Marker != nil && t > l.Marker.Since {
		l.listMarked(id, r, t, layout.Complete)
		r.markedAt, r.markedRank, r.nextEdge = t, r.count, r.count
	}
}

func (l *Layout) listMarked(id keys.ID, r *ranked, end eventtime.Time, kind layout.Kind) {
	if r.markedAt != eventtime.MinTime && r.markedRank < r.count {
		w := l.Agenda.Listed.Add(id, l.Marker, eventtime.Interval{Start: r.markedAt, End: end}, kind)
		w.Ranks = eventtime.Interval{Start: r.markedRank, End: r.count}
	}
}

// evict lists what is unfinished, and starts the key's ranks afresh.
func (l *Layout) evict(id keys.ID, r *ranked) {
	for _, d := range l.Counts {
		w := r.unfinished(d, r.count)
		unreported := w.Start
		if w != r.unfinished(d, 0) {
			unreported = max(w.Start, w.End-d.Shape.Slide)
		}
		if unreported < r.count {
			l.listCount(id, r, d, eventtime.Interval{Start: w.Start, End: r.count}, layout.Partial)
		}
	}
	l.listMarked(id, r, r.lastEvent+1, layout.Partial)
	r.origin, r.nextEdge = r.count, r.count
	r.lastEvent, r.lastSeen, r.markedAt = eventtime.MinTime, eventtime.MinTime, eventtime.MinTime
}

// trimRanks frees the slices of ranks that no window needs, and sets the key's timer.
func (l *Layout) trimRanks(id keys.ID) {
	r := l.key(id).ranked()
	if r == nil {
		return
	}
	counted, marked := r.count, r.count
	for _, d := range l.Counts {
		counted = min(counted, r.unfinished(d, r.count).Start)
	}
	if r.markedAt != eventtime.MinTime {
		marked = r.markedRank
	}
	for next := r.slices.First(); next != nil && next.Start < counted; {
		s := *next
		if s.Start < marked {
			l.drop(&r.slices, s)
		} else if s.Start > marked {
			l.coalesce(&r.slices, s)
		}
		next = r.slices.Ceil(s.Start + 1)
	}
	for len(r.firsts) > 0 && r.firsts[0].rank < counted {
		r.firsts = r.firsts[1:]
	}
	switch {
	case len(r.held) > 0:
		l.visitAt(id, l.ExpiresAt(min(r.held[0].t, l.evictsAt(r))))
	case r.lastSeen != eventtime.MinTime:
		l.visitAt(id, l.ExpiresAt(l.evictsAt(r)))
	default:
		l.key(id).extra.ranked = nil
	}
}

// removeRanks forgets what a key holds for a removed definition.
func (l *Layout) removeRanks(id keys.ID) {
	r := l.key(id).extra.ranked
	if r == nil {
		return
	}
	l.unshare(&r.slices)
	if l.Marker == nil {
		r.markedAt = eventtime.MinTime
	}
	if !l.Ranks() {
		for _, h := range r.held {
			if !h.isMarker() {
				l.releaseHeld(h.slot)
			}
		}
		r.held, r.lastSeen = nil, eventtime.MinTime
	}
	l.trimRanks(id)
}
