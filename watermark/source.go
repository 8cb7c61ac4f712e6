package watermark

import (
	"container/list"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/marks"
)

// source is what a tracker knows of one partition, device or other origin.
type source struct {
	name  string
	front eventtime.Time // its largest event time
	mark  eventtime.Time // its own watermark
	delay time.Duration  // how far that is to be behind front; Forever if event times do not move it
	// A source whose clock stays far ahead holds the watermark back only as far as that time, its
	// claim. It has had so many such events in a row, since the stream's front was at strayedAt.
	claim, strayedAt eventtime.Time
	strays           int
	rank             eventtime.Time // its place in the heap, which may lag behind holds
	heard            bool           // since the last poll
	heardAt          time.Duration  // the uptime at the poll after it was last heard
	place            int            // in the heap of awaited sources, or idle
	queued           *list.Element  // in the tracker's bySilence, or nil
	// An adaptive delay follows the disorder, between these bounds.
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

// holds returns the time at which the source holds the watermark back.
func (src *source) holds() eventtime.Time { return max(src.mark, src.claim) }

// reached is where the source's event time stood when it fell silent.
func (src *source) reached() eventtime.Time {
	if src.mark == eventtime.MinTime {
		return src.front
	}
	return src.mark
}

// sourceHeap has the source with the least rank on top.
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

// sinkTop is heap.Fix for the top, at a third of the cost. With several sources it is most of the work.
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
