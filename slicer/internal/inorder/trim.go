package inorder

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// trim frees what no window of a key needs, and sets its timer or forgets it.
func (w *Windows) trim(id keys.ID) {
	k, horizon := w.byKey[id], w.Horizon()
	next, waits := eventtime.MaxTime, false // the horizon at which there is more to do
	await := func(t eventtime.Time) { next, waits = min(next, t), true }

	fine := k.slices.Tail // slices from here on must stay separate, since a window may start at any of them
	for _, d := range w.Counts {
		r := &k.lanes[d.Lane].roller
		head := k.fromRank(r.head, k.unfinished(d, k.count).Start)
		w.evictTo(k, r, head)
		fine = min(fine, head)
	}
	for _, d := range w.Trailing {
		r, head := &k.lanes[d.Lane].roller, k.slices.Tail
		if end := k.instant.Add(d.Length()); end > horizon {
			head = k.afterTime(r.head, k.instant.Add(-d.Length()))
			await(end)
		}
		w.evictTo(k, r, head)
		fine = min(fine, head)
	}
	w.compact(k, fine)

	if until := w.remembersUntil(k, horizon); until > horizon {
		await(until)
	} else if k.lastSeen == never {
		w.Vacate(&k.memory)
	}
	for _, d := range w.HeldSessions {
		if l := &k.lanes[d.Lane]; l.start != never {
			await(l.end)
		}
	}
	if k.trails {
		await(k.instant + 1)
	}
	if k.lastSeen != never {
		await(w.lapse(k.lastSeen))
	}
	if waits {
		w.visitAt(id, w.ExpiresAt(next))
	} else if w.waiting[id] == 0 {
		w.forget(id)
	}
}

// remembersUntil returns the horizon up to which a series function needs a key's last value. The value is valid
// until EvictAfter has passed. But a window that starts before then may get its first event later, and still needs
// it.
func (w *Windows) remembersUntil(k *key, horizon eventtime.Time) eventtime.Time {
	if k.memory == layout.NoSlot {
		return never
	}
	lapse := w.lapse(k.instant)
	if lapse > horizon {
		return lapse
	}
	last := lapse - 1 // the latest start of such a window
	if w.ClosedRight {
		last = lapse
	}
	until := w.NeededUntil(min(last, w.Valid.End-1))
	for _, d := range w.Zoned {
		until = max(until, last.Add(d.Reach()))
	}
	for _, d := range w.Trailing {
		until = max(until, lapse.Add(d.Length()))
	}
	return until
}

// compact merges the slices before a position, so that one remains for each start of an open session or marker
// window. It frees those before the first such start.
func (w *Windows) compact(k *key, before int64) {
	q := &k.slices
	for q.Head < before && !w.startsOpen(k, q.At(q.Head).first) {
		w.free(q.Pop().leaf)
	}
	kept := min(q.Head+1, before)
	for p := kept; p < before; p++ {
		if s := *q.At(p); w.startsOpen(k, s.first) {
			*q.At(kept), kept = s, kept+1
		} else {
			w.Pool.Absorb(q.At(kept-1).leaf, s.leaf)
			w.free(s.leaf)
		}
	}
	// The later slices must keep their positions, so close the gap by moving the earlier ones up.
	if gap := before - kept; gap > 0 {
		for p := kept - 1; p >= q.Head; p-- {
			*q.At(p + gap) = *q.At(p)
		}
		for range gap {
			q.Pop()
		}
	}
}

func (w *Windows) startsOpen(k *key, first rank) bool {
	for i := range k.lanes {
		if l := &k.lanes[i]; l.start != never && l.first == first {
			return true
		}
	}
	return false
}
