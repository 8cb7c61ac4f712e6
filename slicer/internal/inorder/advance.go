package inorder

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

const nextAdvance = eventtime.MinTime

func (w *Windows) visitAt(id keys.ID, at eventtime.Time) { w.VisitAt(&w.visits, id, at) }

// Resume sets the timers after a restore.
func (w *Windows) Resume() {
	for id := range w.Concerned {
		if !w.Has(id) {
			continue
		}
		if w.visitAt(id, nextAdvance); w.Stage == layout.Closing {
			w.visit(id)
		}
	}
}

func (w *Windows) visit(id keys.ID) *key {
	k := w.byKey[id]
	if !k.visited {
		k.visited, w.visited = true, append(w.visited, id)
		w.Keys.Change(id)
	}
	return k
}

// List releases the events that the horizon has reached, and lists the windows that are then final.
func (w *Windows) List() {
	horizon := w.Horizon()
	if w.Has(w.Focus) {
		w.visit(w.Focus)
	}
	for w.takeReleased(horizon) {
		w.warmReleased()
		for i := range w.released {
			h := &w.released[i]
			k := w.visit(h.id)
			w.waiting[h.id]--
			if w.listFinal(h.id, k, h.t); h.isMarker() {
				w.cutAtMarker(h.id, k, h.t)
			} else {
				w.release(h.id, k, h)
			}
		}
	}
	for w.takeTimers() {
		w.warm(w.ids)
		for _, id := range w.ids {
			w.visit(id)
		}
	}
	// Sort by ID among keys whose last events have the same timestamp. Trailing windows are then listed almost in
	// order, which makes sorting the agenda cheap.
	for rest := w.visited; len(rest) > 0; {
		n, instant := 1, w.byKey[rest[0]].instant
		for n < len(rest) && w.byKey[rest[n]].instant == instant {
			n++
		}
		slices.Sort(rest[:n])
		for _, id := range rest[:n] {
			w.listFinal(id, w.byKey[id], horizon)
		}
		rest = rest[n:]
	}
}

func (w *Windows) takeReleased(horizon eventtime.Time) bool {
	w.released, w.ids = w.released[:0], w.ids[:0]
	queue := w.queueOf(w.Focus)
	for h := queue.first(); h != nil && w.releasedAt(h.t) <= horizon && len(w.ids) < atOnce; h = queue.first() {
		w.released, w.ids = append(w.released, *h), append(w.ids, h.id)
		queue.drop(h)
	}
	return len(w.ids) > 0
}

func (w *Windows) takeTimers() bool {
	for w.ids = w.ids[:0]; len(w.ids) < atOnce; {
		timer, ok := w.visits.Ring(w.Watermark)
		if !ok {
			break
		}
		w.ids = append(w.ids, timer.ID)
	}
	return len(w.ids) > 0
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
		w.fixed.Settle(id, h.t, h.twin)
		w.free(h.twin)
	}
	if h.leaf != layout.NoSlot {
		w.rank(id, k, h)
	}
	k.instant = h.t
}

// follow passes an event to the series functions, together with the key's previous event.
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
	w.Whole.Follow(h.id, h.arrival, k.memory)
	w.Links.Follow(k.memory, max(h.leaf, h.twin))
}

// rank gives an event the next rank. The event joins the last slice, or starts a new one if any window has an edge
// before it.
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
	for i, id := range w.visited {
		if i%atOnce == 0 && len(w.visited) > cached {
			w.warm(w.visited[i:min(i+atOnce, len(w.visited))])
		}
		w.Keys.Change(id) // again, since a checkpoint may have been written while the advance was paused
		w.byKey[id].visited = false
		if w.trim(id); !w.Has(id) {
			gone = append(gone, id)
		}
	}
	w.visited = w.visited[:0]
	return gone
}

// NextDue returns the least watermark at which there may be more to do.
func (w *Windows) NextDue() eventtime.Time {
	if h := w.queueOf(w.Focus).first(); h != nil {
		return min(w.dueAt(h), w.visits.Next())
	}
	return w.visits.Next()
}
