package column

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Over returns r applied to the values that get finds in events. An event for
// which get returns false is skipped.
func Over[E, V, R any](get func(E) (V, bool), r Recipe[V, R]) Recipe[E, R] {
	return OverEach(get, func(events []E, values []V, rows []uint8) (n int) {
		for i := range events {
			if v, ok := get(events[i]); ok {
				values[n], rows[n] = v, uint8(i)
				n++
			}
		}
		return n
	}, r)
}

// GetEach does the work of a get for up to 256 events. It stores the n values that it finds, and the positions of their events.
type GetEach[E, V any] func(events []E, values []V, rows []uint8) (n int)

// OverEach is Over with a loop of the caller's, for events that are too large to be passed to a function one by one.
func OverEach[E, V, R any](get func(E) (V, bool), getEach GetEach[E, V], r Recipe[V, R]) Recipe[E, R] {
	over := derive(r, func(c Column[V, R]) Column[E, R] { return &projected[E, V, R]{Column: c, get: get, getEach: getEach} })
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
	then := derive(r, func(c Column[V, R]) Column[V, S] {
		return &assembled[V, S]{c, &converter[R, S]{inner: c, convert: convert}}
	})
	then.Contests, then.Describe = r.Contests, r.Describe
	return then
}

func derive[V, R, W, S any](r Recipe[V, R], wrap func(Column[V, R]) Column[W, S]) Recipe[W, S] {
	derived := retyped[W, S](r)
	derived.New = func() Column[W, S] { return wrap(r.New()) }
	derived.Bare = func() Column[W, S] { return wrap(r.NewBare()) }
	return derived
}

// retyped returns the fields of r that do not depend on its types.
func retyped[W, S, V, R any](r Recipe[V, R]) Recipe[W, S] {
	return Recipe[W, S]{Name: r.Name, Layout: r.Layout, Err: r.Err, Properties: r.Properties, Needs: r.Needs, Bulky: r.Bulky, Rules: r.Rules}
}

// batchSize is how many values a projected column gathers for the loops of the
// column under it. It bounds the buffers, and keeps them in the cache.
const batchSize = 256

type projected[E, V, R any] struct {
	Column[V, R]
	get     func(E) (V, bool)
	getEach GetEach[E, V]
	batch   *batch[V] // made on first use
}

type batch[V any] struct {
	slots  [batchSize]Slot
	times  [batchSize]eventtime.Time
	values [batchSize]V
	rows   [batchSize]uint8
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
		b, n := c.gather(events[lo:hi])
		c.Column.AddEach(selected(&b.slots, slots[lo:hi], b.rows[:n]), selected(&b.times, times[lo:hi], b.rows[:n]), b.values[:n])
	}
}

func (c *projected[E, V, R]) AddAll(slot Slot, times []eventtime.Time, events []E) {
	for lo := 0; lo < len(events); lo += batchSize {
		hi := min(lo+batchSize, len(events))
		b, n := c.gather(events[lo:hi])
		c.Column.AddAll(slot, selected(&b.times, times[lo:hi], b.rows[:n]), b.values[:n])
	}
}

// gather fills the batch's values and rows, for the n events that have a value.
func (c *projected[E, V, R]) gather(events []E) (b *batch[V], n int) {
	if c.batch == nil {
		c.batch = new(batch[V])
	}
	return c.batch, c.getEach(events, c.batch.values[:], c.batch.rows[:])
}

// selected returns some rows of a column, in a buffer unless they are all.
func selected[T any](buffer *[batchSize]T, from []T, rows []uint8) []T {
	if len(rows) == len(from) {
		return from
	}
	for i, row := range rows {
		buffer[uint8(i)] = from[row]
	}
	return buffer[:len(rows)]
}

// assembled is a column with another output. It does not name the former result type, so many functions share its code.
type assembled[V, S any] struct {
	Input[V]
	output[S]
}

func (c *assembled[V, S]) Remove(slot Slot, v V) { c.Input.(Remover[V]).Remove(slot, v) }

type converter[R, S any] struct {
	inner   output[R]
	convert func(R) S
	results []R
}

func (c *converter[R, S]) Result(view Slot) (S, error) {
	r, err := c.inner.Result(view)
	return c.convert(r), err
}

func (c *converter[R, S]) Results(views []Slot, into []S) bool {
	if !resultsIn(&c.results, c.inner, views) {
		return false
	}
	for i, r := range c.results {
		into[i] = c.convert(r)
	}
	return true
}

// resultsIn is Results into a buffer, which it sizes.
func resultsIn[R any](buffer *[]R, c output[R], views []Slot) bool {
	*buffer = slices.Grow((*buffer)[:0], len(views))[:len(views)]
	return c.Results(views, *buffer)
}
