package rolling

import (
	"math"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/base/quantile"
)

// NewTwoHeaps returns a window that computes [aggregate.Median]. It keeps the lower half of the
// values in one heap, and the upper half in another. An insert or an evict costs O(log n), and a
// query O(1). An evicted value is removed from its heap at once, so memory is O(n) for any data.
func NewTwoHeaps[T aggregate.Number](cfg Config) (Window[T, float64], error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	w := new(twoHeaps)
	w.lower, w.upper = half{sign: -1, places: &w.places}, half{sign: 1, places: &w.places}
	w.bounds = newBounds(cfg, w.Evict)
	return typedHeaps[T]{w}, nil
}

// typedHeaps converts values to float64 on insert. That preserves their order, and the median is a
// float64 anyway.
type typedHeaps[T aggregate.Number] struct{ *twoHeaps }

func (w typedHeaps[T]) Insert(t eventtime.Time, v T) error { return w.insert(t, float64(v)) }

type twoHeaps struct {
	bounds
	lower, upper half // lower has as many values as upper, or one more
	// places says where each value is: its index in a heap, plus one, times that
	// heap's sign. A NaN is in neither, and has 0.
	places fifo.Queue[int32]
}

func (w *twoHeaps) insert(t eventtime.Time, v float64) error {
	if err := w.admit(t); err != nil {
		return err
	}
	w.places.Push(0)
	switch e := (entry{v + 0, w.tail}); { // -0 becomes 0
	case math.IsNaN(v):
	case len(w.lower.heap) == 0 || v <= w.lower.top():
		w.lower.push(e)
	default:
		w.upper.push(e)
	}
	w.tail++
	w.balance()
	return nil
}

func (w *twoHeaps) Evict() bool {
	if w.head == w.tail {
		return false
	}
	w.head++
	if place := int(w.places.Pop()); place < 0 {
		w.lower.remove(-place - 1)
	} else if place > 0 {
		w.upper.remove(place - 1)
	}
	w.balance()
	return true
}

func (w *twoHeaps) balance() {
	if excess := len(w.lower.heap) - len(w.upper.heap); excess > 1 {
		w.upper.push(w.lower.remove(0))
	} else if excess < 0 {
		w.lower.push(w.upper.remove(0))
	}
}

func (w *twoHeaps) Query() (float64, error) {
	switch n := len(w.lower.heap) + len(w.upper.heap); {
	case n == 0 || n < w.Len():
		return math.NaN(), nil
	case n%2 == 1:
		return w.lower.top(), nil
	}
	return quantile.Between(w.lower.top(), w.upper.top(), 0.5), nil
}

type entry struct {
	value    float64
	position int64
}

// half is a min-heap of values multiplied by sign. It does not use container/heap, which would
// allocate for each value.
type half struct {
	heap   []entry
	sign   int32
	places *fifo.Queue[int32]
}

func (h *half) top() float64 { return h.heap[0].value * float64(h.sign) }

func (h *half) push(e entry) {
	e.value *= float64(h.sign)
	h.heap = append(h.heap, e)
	h.settle(len(h.heap)-1, e)
}

func (h *half) remove(i int) entry {
	last := len(h.heap) - 1
	removed, moved := h.heap[i], h.heap[last]
	if h.heap = h.heap[:last]; i < last {
		h.settle(i, moved)
	}
	if last < cap(h.heap)/4 && last > minCapacity {
		h.heap = slices.Clone(h.heap)
	}
	removed.value *= float64(h.sign)
	return removed
}

// settle fills the hole at i, by moving it up or down to where e belongs.
func (h *half) settle(i int, e entry) {
	for ; i > 0 && e.value < h.heap[(i-1)/2].value; i = (i - 1) / 2 {
		h.put(i, h.heap[(i-1)/2])
	}
	for child := 2*i + 1; child < len(h.heap); i, child = child, 2*child+1 {
		if child+1 < len(h.heap) && h.heap[child+1].value < h.heap[child].value {
			child++
		}
		if h.heap[child].value >= e.value {
			break
		}
		h.put(i, h.heap[child])
	}
	h.put(i, e)
}

func (h *half) put(i int, e entry) {
	h.heap[i], *h.places.At(e.position) = e, int32(i+1)*h.sign
}
