package inorder

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// held is an event whose rank can still change, or a marker. It is buffered until the horizon reaches it.
type held struct {
	t       eventtime.Time
	arrival uint64 // 0 for a marker, which goes before the events at its time
	gap     time.Duration
	// leaf holds the event's value for this package's windows. twin holds it for the fixed windows, under a series
	// function. Either may be NoSlot.
	leaf, twin column.Slot
	id         keys.ID
	closes     bool
	counted    bool // it came while there was a count or marker definition
}

// SlotsHeld returns how many slots an event takes while it is held.
func (w *Windows) SlotsHeld() int {
	if len(w.InOrder) > 0 && w.Rules.Series && len(w.Fixed) > 0 {
		return 2
	}
	return 1
}

// Hold takes an event that is not behind the horizon, and appends the slots for its value.
func (w *Windows) Hold(id keys.ID, t eventtime.Time, to *layout.Placement) {
	w.Arrivals++
	h := held{id: id, t: t, arrival: w.Arrivals, gap: to.Gap, closes: to.Closes, counted: w.Ranks()}
	if len(w.InOrder) > 0 {
		h.leaf = w.alloc()
		to.Slots = append(to.Slots, h.leaf)
	}
	if h.leaf == layout.NoSlot || w.SlotsHeld() > 1 {
		h.twin = w.alloc()
		to.Slots = append(to.Slots, h.twin)
	}
	w.enqueue(h)
}

// Mark takes a marker that is ahead of the horizon.
func (w *Windows) Mark(id keys.ID, t eventtime.Time) { w.enqueue(held{id: id, t: t}) }

// enqueue buffers an event. It avoids reading the key's state if it can, since that is usually a cache miss.
func (w *Windows) enqueue(h held) {
	if int(h.id) >= len(w.waiting) || w.waiting[h.id] == 0 {
		w.open(h.id)
	}
	w.waiting[h.id]++
	w.queueOf(h.id).push(h)
	w.Keys.Change(h.id)
	w.DueAt(w.dueAt(&h))
}

// queueOf returns the queue that has the events of a key, which may be keys.None.
func (w *Windows) queueOf(id keys.ID) *heldQueue {
	if w.PerKey && w.Has(id) {
		return w.byKey[id].held
	}
	return &w.held
}

func (w *Windows) queues(yield func(*heldQueue) bool) {
	if !w.PerKey {
		yield(&w.held)
		return
	}
	for _, k := range w.each {
		if !yield(k.held) {
			return
		}
	}
}

func (w *Windows) eachHeld(yield func(*held) bool) {
	for queue := range w.queues {
		for h := range queue.each {
			if !yield(h) {
				return
			}
		}
	}
}

// dueAt returns the watermark at which an event is released.
func (w *Windows) dueAt(h *held) eventtime.Time { return w.ExpiresAt(w.releasedAt(h.t)) }

// releasedAt returns the horizon at which an event at t is released. With count or marker windows that is t
// itself, since a later arrival with the same timestamp ranks after it anyway. The other windows need all events
// of that timestamp, so they would gain nothing by it.
func (w *Windows) releasedAt(t eventtime.Time) eventtime.Time {
	if w.Ranks() {
		return t
	}
	return t + 1
}

// alloc returns a leaf, which counts as a slice.
func (w *Windows) alloc() column.Slot {
	w.Slices++
	return w.Pool.Alloc(0)
}

func (w *Windows) free(leaf column.Slot) {
	if leaf != layout.NoSlot {
		w.Slices--
		w.Pool.Release(leaf)
	}
}

func (h *held) isMarker() bool { return h.arrival == 0 }

func (h *held) before(other *held) bool {
	return h.t < other.t || h.t == other.t && h.arrival < other.arrival
}

func (h *held) compare(other *held) int {
	return cmp.Or(cmp.Compare(h.t, other.t), cmp.Compare(h.arrival, other.arrival))
}
