package rolling

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
)

// maxLen keeps every slot of a window's column within an int32.
const maxLen = 1 << 29

// bounds is embedded in every window. It tracks which values are in the window, and evicts them by
// count or age.
type bounds struct {
	// Each insert gets the next position. The window holds the positions in [head, tail).
	head, tail int64
	// free is the length below which an insert can skip makeRoom. It lets one comparison cover both
	// the count and the age.
	free int64

	cfg   Config
	evict func() bool
	now   eventtime.Time
	times fifo.Queue[eventtime.Time] // only with Config.Age: the values' times, preceded by some of evicted values
}

func newBounds(cfg Config, evict func() bool) bounds {
	b := bounds{free: maxLen, cfg: cfg, evict: evict, now: eventtime.MinTime}
	switch {
	case cfg.Age > 0:
		b.free = 0
	case cfg.Count > 0:
		b.free = min(b.free, int64(cfg.Count))
	}
	return b
}

func (*bounds) sealed() {}

// Len returns the number of values.
func (b *bounds) Len() int { return int(b.tail - b.head) }

// admit makes room for a value at time t.
func (b *bounds) admit(t eventtime.Time) error {
	if b.tail-b.head < b.free {
		return nil
	}
	return b.makeRoom(t)
}

func (b *bounds) makeRoom(t eventtime.Time) error {
	if b.cfg.Age > 0 && t < b.now {
		return fmt.Errorf("%w: its time is %v, but the window has already reached %v", ErrOutOfOrder, t, b.now)
	}
	if b.Len() == maxLen && b.cfg.Count != maxLen {
		return fmt.Errorf("%w: a window holds at most %d values", ErrRange, maxLen)
	}
	if b.Advance(t); b.cfg.Count > 0 && b.Len() == b.cfg.Count {
		b.evict()
	}
	if b.cfg.Age > 0 {
		b.times.Push(t)
	}
	return nil
}

// Advance implements [Window].
func (b *bounds) Advance(t eventtime.Time) {
	if b.cfg.Age == 0 || t < b.now {
		return
	}
	b.now = t
	for b.times.Len() > b.Len() {
		b.times.Pop()
	}
	for b.Len() > 0 && b.now.Sub(*b.times.At(b.head)) >= b.cfg.Age && b.cfg.Age != eventtime.Forever {
		b.times.Pop()
		b.evict()
	}
}
