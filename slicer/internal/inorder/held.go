package inorder

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// held is an event whose rank can still change, or a marker.
type held struct {
	t       eventtime.Time
	arrival uint64 // 0 for a marker, which goes before the events at its time
	gap     time.Duration
	// The event is in leaf for the slices of ranks, and in twin for windows with fixed edges.
	// Either may be NoSlot.
	leaf, twin column.Slot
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
	h := held{t: t, arrival: w.Arrivals, gap: to.Gap, closes: to.Closes, counted: w.Ranks()}
	if len(w.InOrder) > 0 {
		h.leaf = w.alloc()
		to.Slots = append(to.Slots, h.leaf)
	}
	if h.leaf == layout.NoSlot || w.SlotsHeld() > 1 {
		h.twin = w.alloc()
		to.Slots = append(to.Slots, h.twin)
	}
	w.enqueue(id, h)
}

// Mark takes a marker that is ahead of the horizon.
func (w *Windows) Mark(id keys.ID, t eventtime.Time) { w.enqueue(id, held{t: t}) }

func (w *Windows) enqueue(id keys.ID, h held) {
	w.open(id).held.push(h)
	w.Keys.Change(id)
	w.visitAt(id, w.ExpiresAt(w.releasedAt(h.t)))
}

// releasedAt returns the horizon at which an event is released. A later arrival of the same
// instant ranks after it, so count windows need not wait for that. The others would gain nothing.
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

// heldQueue is a binary heap. Package container/heap would allocate for each event.
type heldQueue []held

func (q *heldQueue) push(h held) {
	heap := append(*q, h)
	i := len(heap) - 1
	for ; i > 0 && h.before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], *q = h, heap
}

func (q *heldQueue) pop() held {
	heap := *q
	first, last, n := heap[0], heap[len(heap)-1], len(heap)-1
	i := 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&last) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], *q = last, heap[:n]
	return first
}
