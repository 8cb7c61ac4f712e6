package inorder

import "github.com/tidemark/tidemark/internal/base/fifo"

// heldQueue is a priority queue of held events, by timestamp and arrival. Most events arrive in order, and go into
// a ring. The rest go into a binary heap, written out here because container/heap would allocate for each.
type heldQueue struct {
	ring fifo.Queue[held]
	heap []held
}

func (q *heldQueue) push(h held) {
	r := &q.ring
	switch {
	case r.Len() == 0 || !h.before(r.At(r.Tail-1)):
		r.Push(h)
	case r.Len() == 1 || !h.before(r.At(r.Tail-2)): // otherwise one far-ahead event would send all that follow to the heap
		last := r.At(r.Tail - 1)
		q.pushHeap(*last)
		*last = h
	default:
		q.pushHeap(h)
	}
}

// first returns the earliest event, or nil if the queue is empty.
func (q *heldQueue) first() (h *held) {
	if q.ring.Len() > 0 {
		h = q.ring.At(q.ring.Head)
	}
	if len(q.heap) > 0 && (h == nil || q.heap[0].before(h)) {
		return &q.heap[0]
	}
	return h
}

// drop removes what first has just returned.
func (q *heldQueue) drop(first *held) {
	if len(q.heap) > 0 && first == &q.heap[0] {
		q.dropHeap()
	} else {
		q.ring.Pop()
	}
}

// each yields the events in no particular order.
func (q *heldQueue) each(yield func(*held) bool) {
	for p := q.ring.Head; p < q.ring.Tail; p++ {
		if !yield(q.ring.At(p)) {
			return
		}
	}
	for i := range q.heap {
		if !yield(&q.heap[i]) {
			return
		}
	}
}

func (q *heldQueue) pushHeap(h held) {
	q.heap = append(q.heap, h)
	heap, i := q.heap, len(q.heap)-1
	for ; i > 0 && h.before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = h
}

func (q *heldQueue) dropHeap() {
	heap, n, i := q.heap, len(q.heap)-1, 0
	last := heap[n]
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&last) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], q.heap = last, heap[:n]
}
