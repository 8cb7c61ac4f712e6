package column

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Over returns r applied to the values that get finds in events. An event for
// which get returns false is skipped.
func Over[E, V, R any](get func(E) (V, bool), r Recipe[V, R]) Recipe[E, R] {
	over := derive(r, func(c Column[V, R]) Column[E, R] { return &projected[E, V, R]{Column: c, get: get} })
	for _, beats := range r.Contests {
		over.Contests = append(over.Contests, func(newer, older E) bool {
			a, hasNewer := get(newer)
			b, hasOlder := get(older)
			return !hasOlder || hasNewer && beats(a, b)
		})
	}
	if r.Describe != nil {
		over.Describe = func(e E, into *Note) error {
			if v, ok := get(e); ok {
				return r.Describe(v, into)
			}
			return nil
		}
	}
	return over
}

// Then returns r with convert applied to its result.
func Then[V, R, S any](r Recipe[V, R], convert func(R) S) Recipe[V, S] {
	then := derive(r, func(c Column[V, R]) Column[V, S] { return &converted[V, R, S]{Input: c, inner: c, convert: convert} })
	then.Contests, then.Describe = r.Contests, r.Describe
	return then
}

func derive[V, R, W, S any](r Recipe[V, R], wrap func(Column[V, R]) Column[W, S]) Recipe[W, S] {
	return Recipe[W, S]{
		Name: r.Name, Layout: r.Layout, Err: r.Err, Properties: r.Properties, Needs: r.Needs, Bulky: r.Bulky, Rules: r.Rules,
		New:  func() Column[W, S] { return wrap(r.New()) },
		Bare: func() Column[W, S] { return wrap(r.NewBare()) },
	}
}

// batchSize is how many values a projected column gathers for the loops of the
// column under it. It bounds the buffers, and keeps them in the cache.
const batchSize = 256

type projected[E, V, R any] struct {
	Column[V, R]
	get   func(E) (V, bool)
	batch *batch[V] // made on first use
}

type batch[V any] struct {
	slots  [batchSize]Slot
	times  [batchSize]eventtime.Time
	values [batchSize]V
}

func (c *projected[E, V, R]) Add(slot Slot, t eventtime.Time, e E) {
	if v, ok := c.get(e); ok {
		c.Column.Add(slot, t, v)
	}
}

func (c *projected[E, V, R]) Remove(slot Slot, e E) {
	if v, ok := c.get(e); ok {
		c.Column.(Remover[V]).Remove(slot, v)
	}
}

func (c *projected[E, V, R]) AddEach(slots []Slot, times []eventtime.Time, events []E) {
	for lo := 0; lo < len(slots); lo += batchSize {
		hi := min(lo+batchSize, len(slots))
		b, n := c.gather(slots[lo:hi], times[lo:hi], events[lo:hi])
		c.Column.AddEach(b.slots[:n], b.times[:n], b.values[:n])
	}
}

func (c *projected[E, V, R]) AddAll(slot Slot, times []eventtime.Time, events []E) {
	for lo := 0; lo < len(events); lo += batchSize {
		hi := min(lo+batchSize, len(events))
		b, n := c.gather(nil, times[lo:hi], events[lo:hi])
		c.Column.AddAll(slot, b.times[:n], b.values[:n])
	}
}

// gather fills the batch with the n events that have a value, and their slots if given.
func (c *projected[E, V, R]) gather(slots []Slot, times []eventtime.Time, events []E) (b *batch[V], n int) {
	if c.batch == nil {
		c.batch = new(batch[V])
	}
	b = c.batch
	for i := range events {
		if v, ok := c.get(events[i]); ok {
			if b.times[n], b.values[n] = times[i], v; slots != nil {
				b.slots[n] = slots[i]
			}
			n++
		}
	}
	return b, n
}

type converted[V, R, S any] struct {
	Input[V]
	inner   Column[V, R]
	convert func(R) S
	results []R
}

func (c *converted[V, R, S]) Remove(slot Slot, v V) { c.inner.(Remover[V]).Remove(slot, v) }

func (c *converted[V, R, S]) Result(view Slot) (S, error) {
	r, err := c.inner.Result(view)
	return c.convert(r), err
}

func (c *converted[V, R, S]) Results(views []Slot, into []S) bool {
	if !resultsIn(&c.results, c.inner, views) {
		return false
	}
	for i, r := range c.results {
		into[i] = c.convert(r)
	}
	return true
}

// resultsIn is Results into a buffer, which it sizes.
func resultsIn[V, R any](buffer *[]R, c Column[V, R], views []Slot) bool {
	*buffer = slices.Grow((*buffer)[:0], len(views))[:len(views)]
	return c.Results(views, *buffer)
}
