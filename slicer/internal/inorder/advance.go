package inorder

import (
	"slices"
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

const (
	unset       = eventtime.MinTime
	nextAdvance = eventtime.MinTime + 1
)

// visitAt only ever moves a key's timer earlier. The visit works out the next.
func (w *Windows) visitAt(id keys.ID, at eventtime.Time) {
	e := &w.byKey[id]
	if at = max(at, nextAdvance); e.dueAt != unset && e.dueAt <= at {
		return
	}
	e.dueAt = at
	if w.timers.Push(at, id); w.timers.Len() > 2*len(w.byKey)+64 {
		w.resetTimers()
	}
	w.DueAt(at)
}

// resetTimers rids the queue of the timers that were moved earlier since.
func (w *Windows) resetTimers() {
	w.timers.Reset()
	for id, e := range w.byKey {
		if e.dueAt != unset {
			w.timers.Push(e.dueAt, keys.ID(id))
		}
	}
}

// Resume follows the decoding of the keys, and sets their timers.
func (w *Windows) Resume() {
	for id := range w.each {
		if w.visitAt(id, nextAdvance); w.Stage == layout.Closing {
			w.visited = append(w.visited, id)
		}
	}
}

// List releases the events that the horizon has reached, and lists the windows that are then final.
func (w *Windows) List() {
	w.visited = w.visited[:0]
	for w.timers.Due(w.Watermark) {
		timer := w.timers.Pop()
		if e := &w.byKey[timer.ID]; e.dueAt == timer.At {
			e.dueAt, w.visited = unset, append(w.visited, timer.ID)
			simd.Claim(unsafe.Slice(e.key, 1))
		}
	}
	slices.Sort(w.visited) // which leaves the agenda little to sort
	horizon := w.Horizon()
	for _, id := range w.visited {
		w.Keys.Change(id)
		w.list(id, w.byKey[id].key, horizon)
	}
}

func (w *Windows) list(id keys.ID, k *key, horizon eventtime.Time) {
	for len(k.held) > 0 && w.releasedAt(k.held[0].t) <= horizon {
		h := k.held.pop()
		w.listFinal(id, k, h.t)
		if h.isMarker() {
			w.cutAtMarker(id, k, h.t)
		} else {
			w.release(id, k, &h)
		}
	}
	w.listFinal(id, k, horizon)
}

// listFinal lists the windows that no event from t on can change.
func (w *Windows) listFinal(id keys.ID, k *key, t eventtime.Time) {
	if k.trails && k.instant < t {
		w.listTrailing(id, k)
	}
	w.listSessions(id, k, t)
	if k.lastSeen != never && w.lapse(k.lastSeen) <= t {
		w.evict(id, k)
	}
}

// lapse returns the horizon at which a key that was last seen at t is evicted.
func (w *Windows) lapse(t eventtime.Time) eventtime.Time { return layout.Later(t, w.Frame.Lasts) }

func (w *Windows) release(id keys.ID, k *key, h *held) {
	if w.Rules.Series {
		w.follow(k, h)
	}
	if h.twin != layout.NoSlot {
		w.pass(id, h.t, h.twin)
		w.free(h.twin)
	}
	if h.leaf != layout.NoSlot {
		w.rank(id, k, h)
	}
	k.instant = h.t
}

// follow shows an event to the series functions, after the key's last.
func (w *Windows) follow(k *key, h *held) {
	if k.memory == layout.NoSlot {
		k.memory = w.Pool.Alloc(0)
	}
	if h.leaf != layout.NoSlot {
		w.Links.Follow(h.leaf, k.memory)
	}
	if h.twin != layout.NoSlot {
		w.Links.Follow(h.twin, k.memory)
	}
	w.Links.Follow(k.memory, max(h.leaf, h.twin))
}

// rank puts an event into the last slice, or into a new one if any window starts or has ended before it.
func (w *Windows) rank(id keys.ID, k *key, h *held) {
	opens := w.joinSessions(k, h)
	if k.trails = len(w.Trailing) > 0; k.trails && h.t != k.instant {
		opens = true
	}
	if h.counted {
		w.openMarked(k, h.t)
	} else if k.origin++; len(w.Counts) > 0 {
		opens = true
	}
	if opens || k.count >= k.nextEdge || k.slices.Len() == 0 {
		k.slices.Push(slice{k.count, h.t, h.leaf})
		k.nextEdge = w.nextCountEdge(k)
	} else {
		w.Pool.Absorb(k.slices.At(k.slices.Tail-1).leaf, h.leaf)
		w.free(h.leaf)
	}
	k.count++
	w.listCounts(id, k, h)
}

// Expire ends an advance, and appends the keys that have nothing here any more.
func (w *Windows) Expire(gone []keys.ID) []keys.ID {
	for _, id := range w.visited {
		w.Keys.Change(id) // again, since a checkpoint may have come in a pause
		if w.trim(id); !w.Has(id) {
			gone = append(gone, id)
		}
	}
	w.visited = w.visited[:0]
	return gone
}

// NextDue returns the least watermark at which there may be more to do.
func (w *Windows) NextDue() eventtime.Time { return w.timers.Next() }
