package column

import "github.com/tidemark/tidemark/eventtime"

// Count returns the recipe of a count of values.
func Count[V any]() Recipe[V, int64] {
	r := Sum[int64]()
	return Recipe[V, int64]{Name: "count", Layout: r.Layout, Properties: r.Properties, New: func() Column[V, int64] { return new(count[V]) }}
}

// count is a sum of ones.
type count[V any] struct{ int64Sum }

func (c *count[V]) Add(slot Slot, _ eventtime.Time, _ V) { c.At[slot]++ }

func (c *count[V]) AddEach(slots []Slot, _ []eventtime.Time, _ []V) {
	counts := c.At
	for _, slot := range slots {
		counts[slot]++
	}
}

func (c *count[V]) AddAll(slot Slot, _ []eventtime.Time, values []V) {
	c.At[slot] += int64(len(values))
}

func (c *count[V]) Remove(slot Slot, _ V) { c.At[slot]-- }
