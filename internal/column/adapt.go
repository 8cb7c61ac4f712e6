package column

import "github.com/tidemark/tidemark/eventtime"

// Over returns r applied to the values that get finds in events. An event for
// which get returns false is skipped.
func Over[E, V, R any](get func(E) (V, bool), r Recipe[V, R]) Recipe[E, R] {
	return derive(r, func(c Column[V, R]) Column[E, R] { return &projected[E, V, R]{c, get} })
}

// Then returns r with convert applied to its result.
func Then[V, R, S any](r Recipe[V, R], convert func(R) S) Recipe[V, S] {
	return derive(r, func(c Column[V, R]) Column[V, S] { return &converted[V, R, S]{c, convert} })
}

func derive[V, R, W, S any](r Recipe[V, R], wrap func(Column[V, R]) Column[W, S]) Recipe[W, S] {
	return Recipe[W, S]{r.Name, r.Layout, r.Err, r.Properties, r.Needs, func() Column[W, S] { return wrap(r.New()) }}
}

type projected[E, V, R any] struct {
	Column[V, R]
	get func(E) (V, bool)
}

func (c *projected[E, V, R]) Add(slot Slot, t eventtime.Time, e E) {
	if v, ok := c.get(e); ok {
		c.Column.Add(slot, t, v)
	}
}

func (c *projected[E, V, R]) AddEach(slots []Slot, times []eventtime.Time, events []E) {
	addEach(c, slots, times, events)
}

func (c *projected[E, V, R]) AddRun(slot Slot, times []eventtime.Time, events []E) {
	addRun(c, slot, times, events)
}

type converted[V, R, S any] struct {
	Column[V, R]
	convert func(R) S
}

func (c *converted[V, R, S]) Result(view Slot) (S, error) {
	r, err := c.Column.Result(view)
	return c.convert(r), err
}
