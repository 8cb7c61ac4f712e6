package watermark

import (
	"container/list"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// source is a tracker's state for one partition, device or other origin of events.
type source struct {
	name  string
	front eventtime.Time // its largest event time
	mark  eventtime.Time // its own watermark
	delay time.Duration  // how far mark trails front; Forever if event times do not move it
	// If a source's clock stays far ahead, claim is the watermark that its times would give. The
	// source then holds the stream back only at claim, but cannot move the stream there. strays
	// counts its consecutive far-ahead events, and strayedAt is the stream's newest time when they
	// began.
	claim, strayedAt eventtime.Time
	strays           int
	rank             eventtime.Time // its sort key in the heap, which may lag behind holds()
	heard            bool           // since the last poll
	heardAt          time.Duration  // the uptime at the poll after it was last heard
	place            int            // its index in the heap of awaited sources, or idle
	queued           *list.Element  // in the tracker's bySilence, or nil
	// For the adaptive strategy, disorder measures the delay, and least and most bound it.
	disorder    *marks.Disorder
	least, most time.Duration
}

const idle = -1

func newSource(name string, s Strategy) *source {
	src := &source{name: name, front: eventtime.MinTime, mark: eventtime.MinTime, claim: eventtime.MinTime, rank: eventtime.MinTime, place: idle}
	if src.delay = eventtime.Forever; s.kind == bounded {
		src.delay = s.delay
	} else if s.kind == adaptive {
		src.disorder, src.least, src.most = marks.NewDisorder(s.quantile), s.delay, s.maxDelay
	}
	return src
}

// observe takes an event's time, and returns the watermark that the strategy derives.
func (src *source) observe(at eventtime.Time) eventtime.Time {
	if src.front = max(src.front, at); src.disorder != nil {
		src.adapt(src.front, at)
	}
	return marks.Behind(src.front, src.delay)
}

func (src *source) adapt(front, at eventtime.Time) {
	if src.disorder.Add(front, at) {
		src.delay = min(max(src.disorder.Delay(), src.least), src.most)
	}
}

// holds returns the time beyond which this source does not let the watermark move.
func (src *source) holds() eventtime.Time { return max(src.mark, src.claim) }

// reached returns where the source's event time stood when it went quiet.
func (src *source) reached() eventtime.Time {
	if src.mark == eventtime.MinTime {
		return src.front
	}
	return src.mark
}

// sourceHeap is a min-heap of sources by rank.
type sourceHeap []*source

func (h sourceHeap) Len() int           { return len(h) }
func (h sourceHeap) Less(i, j int) bool { return h[i].rank < h[j].rank }

func (h sourceHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *sourceHeap) Push(item any) {
	src := item.(*source)
	src.place, src.rank = len(*h), src.holds()
	*h = append(*h, src)
}

func (h *sourceHeap) Pop() any {
	last := len(*h) - 1
	src := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	src.place = idle
	return src
}

// sinkTop is heap.Fix(h, 0) at a third of the cost. With several sources, this is most of a
// tracker's work.
func (h sourceHeap) sinkTop() {
	top, place := h[0], 0
	for child := 1; child < len(h); child = 2*place + 1 {
		if child+1 < len(h) && h[child+1].rank < h[child].rank {
			child++
		}
		if h[child].rank >= top.rank {
			break
		}
		h[place], h[child].place, place = h[child], place, child
	}
	h[place], top.place = top, place
}
