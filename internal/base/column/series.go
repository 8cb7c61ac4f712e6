package column

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// series is the column of a function that looks at a key's earlier event. Each
// event has a leaf to itself until Follow. From then on accumulators merge as any do.
type series[V, A, R any] struct {
	Slab[A]
	viewless
	seriesOps[V, A, R]
	codec codec.Of[A]
	frame *Frame
}

// seriesOps is such a function. The zero A is empty.
type seriesOps[V, A, R any] struct {
	set    func(leaf *A, t eventtime.Time, v V)
	follow func(leaf, earlier *A, lasts time.Duration)
	merge  func(into, later *A)
	result func(a *A, window eventtime.Interval) R
}

func (o seriesOps[V, A, R]) recipe(name string, accs codec.Of[A]) Recipe[V, R] {
	return Recipe[V, R]{
		Name: name, Layout: accs.Layout, Properties: Properties{Associative: true, SizePreserving: true}, Rules: Rules{Timed: true, Series: true},
		New: func() Column[V, R] { return &series[V, A, R]{seriesOps: o, codec: accs} },
	}
}

func (c *series[V, A, R]) Links() Links             { return Links{c} }
func (c *series[V, A, R]) Watch(frame *Frame)       { c.frame = frame }
func (c *series[V, A, R]) Remember(memo, view Slot) { c.Follow(memo, view) }

func (c *series[V, A, R]) Patch(_, _ Slot, _ eventtime.Time) bool { return false }

func (c *series[V, A, R]) Follow(leaf, earlier Slot) {
	c.follow(&c.At[leaf], &c.At[earlier], c.frame.Lasts)
}

func (c *series[V, A, R]) Add(slot Slot, t eventtime.Time, v V) { c.set(&c.At[slot], t, v) }

func (c *series[V, A, R]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	addEach(c, slots, times, values)
}

func (c *series[V, A, R]) AddAll(slot Slot, times []eventtime.Time, values []V) {
	addAll(c, slot, times, values)
}

func (c *series[V, A, R]) Absorb(dst, src Slot) {
	c.merge(&c.At[dst], &c.At[src])
	c.At[src] = c.Empty
}

func (c *series[V, A, R]) Fold(dst Slot, srcs []Slot) {
	c.At[dst] = c.Empty
	for _, src := range srcs {
		c.merge(&c.At[dst], &c.At[src])
	}
}

func (c *series[V, A, R]) Merge(dst, a, b Slot, n int) {
	into, first, second := c.Sides(dst, a, b, n)
	copy(into, first)
	for i := range into {
		c.merge(&into[i], &second[i])
	}
}

func (c *series[V, A, R]) Result(view Slot) (R, error) {
	return c.result(&c.At[view], c.frame.Window), nil
}

func (c *series[V, A, R]) Results(views []Slot, into []R) bool { return resultEach(c, views, into) }
func (c *series[V, A, R]) Encode(e *codec.Encoder, leaf Slot)  { c.codec.Encode(e, &c.At[leaf]) }
func (c *series[V, A, R]) Decode(d *codec.Decoder, leaf Slot)  { c.codec.Decode(d, &c.At[leaf]) }

// Seconds returns the time from start to end, which may be centuries, or 0 if end is not later.
func Seconds(start, end eventtime.Time) float64 {
	if end <= start {
		return 0
	}
	return float64(uint64(end-start)) / 1e9
}

// lapse returns when a value from t is forgotten.
func lapse(t eventtime.Time, lasts time.Duration) eventtime.Time {
	if lasts == eventtime.Forever {
		return eventtime.MaxTime
	}
	return t.Add(lasts)
}
