package rolling

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// pyramid is a binary tree stored flat over a ring buffer. Level k has a slot for each block of 2^k
// positions that starts at a multiple of 2^k. Only blocks that lie entirely in the window are kept
// up to date, and only those are read. So an evict needs no merge, and blocks are read in order
// wherever the ring wraps.
type pyramid[V, R any] struct {
	bounds
	ring[V, R]
	blocks [2 * 32]column.Slot // scratch space for a query: at most two of each level
}

func (w *pyramid[V, R]) init(c column.Column[V, R], cfg Config, evict func() bool) {
	w.ring, w.bounds = newRing(c, 2), newBounds(cfg, evict)
}

// block returns the slot of the block of a level that holds a position.
func (w *pyramid[V, R]) block(level int, position int64) column.Slot {
	slots := 2 * (w.mask + 1)
	return ringStart + column.Slot(slots-slots>>(level&63)+position&w.mask>>(level&63))
}

// Insert implements [Window].
func (w *pyramid[V, R]) Insert(t eventtime.Time, v V) error {
	if err := w.admit(t); err != nil {
		return err
	}
	if w.full(w.head, w.tail) {
		w.rebuild()
	}
	w.tail++
	w.set(w.tail-1, v)
	return nil
}

// Evict removes the oldest value, and reports whether there was one.
func (w *pyramid[V, R]) Evict() bool {
	if w.head == w.tail {
		return false
	}
	if w.head++; w.sparse(w.head, w.tail) {
		w.rebuild()
	}
	return true
}

// Query returns the aggregate of all values in the window.
func (w *pyramid[V, R]) Query() (R, error) { return w.result(w.head, w.tail) }

func (w *pyramid[V, R]) set(position int64, v V) {
	w.col.Set(w.slot(position), v)
	w.mergeAbove(position, w.tail)
}

// mergeAbove recomputes the blocks that hold a position and lie in [head, end).
func (w *pyramid[V, R]) mergeAbove(position, end int64) {
	for level, size := 1, int64(2); ; level, size = level+1, 2*size {
		start := position &^ (size - 1)
		if start+size > end || start < w.head {
			return
		}
		left := w.block(level-1, start)
		w.col.Combine(w.block(level, start), left, left+1)
	}
}

func (w *pyramid[V, R]) rebuild() {
	w.refit(w.head, w.tail)
	for position := w.head; position < w.tail; position++ {
		w.mergeAbove(position, position+1)
	}
}

// result merges the fewest blocks that cover [lo, hi). The blocks grow up to peak, the position in
// the range with the most trailing zero bits, and shrink after it.
func (w *pyramid[V, R]) result(lo, hi int64) (R, error) {
	n, peak := 0, hi&^(1<<bits.Len64(uint64(lo^hi)>>1)-1)
	for rising := uint64(peak - lo); rising != 0; rising &= rising - 1 {
		w.blocks[n] = w.block(bits.TrailingZeros64(rising), peak-int64(rising))
		n++
	}
	n += bits.OnesCount64(uint64(hi - peak))
	for i, falling := n-1, uint64(hi-peak); falling != 0; i, falling = i-1, falling&(falling-1) {
		w.blocks[i] = w.block(bits.TrailingZeros64(falling), peak+int64(falling)-1)
	}
	w.col.Fold(answer, w.blocks[:n])
	return w.col.Result(answer)
}
