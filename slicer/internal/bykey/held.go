package bykey

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// held is an event whose rank can still change, or a marker.
type held struct {
	t       eventtime.Time
	arrival uint64 // 0 for a marker, which goes before the events at its time
	slot    column.Slot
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
