package rolling

import (
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fifo"
)

// maxLen keeps every slot of a window's column within an int32.
const maxLen = 1 << 29

// bounds is the part that all windows share: which values are in, and when they must go.
type bounds struct {
	// The window holds the positions in [head, tail), which count the inserts.
	head, tail int64
	// Below this length an insert needs no admit. One comparison thus covers both bounds.
	free int64

	cfg   Config
	evict func() bool
	now   eventtime.Time
	times fifo.Queue[eventtime.Time] // with an age: of the values, and of some already evicted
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
		return fmt.Errorf("%w: its time is %v, and the window is at %v", ErrOutOfOrder, t, b.now)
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

// Advance moves time on, as [Window] says.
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
