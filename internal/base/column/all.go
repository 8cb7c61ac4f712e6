package column

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Field is one of several functions that fill a result of type S together.
type Field[V, S any] struct {
	// bind returns a recipe whose Result stores into *target.
	bind func(target *S) Recipe[V, struct{}]
}

// Into returns the field that set stores r's result in.
func Into[V, R, S any](r Recipe[V, R], set func(*S, R)) Field[V, S] {
	return Field[V, S]{func(target *S) Recipe[V, struct{}] {
		return Then(r, func(result R) struct{} {
			set(target, result)
			return struct{}{}
		})
	}}
}

// All returns the recipe that computes every field in one pass. It has the
// properties that all of them have, and each keeps its own kind of column.
func All[V, S any](fields []Field[V, S]) Recipe[V, S] {
	r := Recipe[V, S]{Properties: Properties{true, true, true, true}}
	var names, layouts []string
	selective := true
	for _, field := range fields {
		if field.bind == nil {
			return Recipe[V, S]{Name: "all", Err: errors.New("one of its fields is the zero Field")}
		}
		part := field.bind(nil)
		names, layouts = append(names, part.Name), append(layouts, part.Layout)
		r.Err, r.Bulky = cmp.Or(r.Err, part.Err), r.Bulky || part.Bulky
		p, q := r.Properties, part.Properties
		r.Properties = Properties{p.Associative && q.Associative, p.Commutative && q.Commutative, p.Invertible && q.Invertible, p.SizePreserving && q.SizePreserving}
		r.Needs = Needs{r.Needs.Leaves || part.Needs.Leaves, r.Needs.Views || part.Needs.Views}
		r.Contests, selective = append(r.Contests, part.Contests...), selective && part.Contests != nil
	}
	if !selective {
		r.Contests = nil
	}
	r.Name, r.Layout = "all("+strings.Join(names, ",")+")", strings.Join(layouts, ",")
	if len(fields) == 0 {
		r.Err = errors.New("it has no fields")
	}
	r.New = func() Column[V, S] {
		return newAll(fields, func(part Recipe[V, struct{}]) Column[V, struct{}] { return part.New() })
	}
	r.Bare = func() Column[V, S] { return newAll(fields, Recipe[V, struct{}].NewBare) }
	return r
}

func newAll[V, S any](fields []Field[V, S], open func(Recipe[V, struct{}]) Column[V, struct{}]) Column[V, S] {
	c := new(all[V, S])
	for _, field := range fields {
		c.parts = append(c.parts, open(field.bind(&c.result)))
	}
	return c
}

type all[V, S any] struct {
	parts  []Column[V, struct{}]
	result S // here rather than on the stack, from where it would escape
}

func (c *all[V, S]) Result(view Slot) (result S, err error) {
	for _, part := range c.parts {
		if _, partErr := part.Result(view); err == nil {
			err = partErr
		}
	}
	result, c.result = c.result, result
	return result, err
}

func (c *all[V, S]) Add(slot Slot, t eventtime.Time, v V) {
	for _, part := range c.parts {
		part.Add(slot, t, v)
	}
}

func (c *all[V, S]) AddEach(slots []Slot, times []eventtime.Time, values []V) {
	for _, part := range c.parts {
		part.AddEach(slots, times, values)
	}
}

func (c *all[V, S]) AddRun(slot Slot, times []eventtime.Time, values []V) {
	for _, part := range c.parts {
		part.AddRun(slot, times, values)
	}
}

func (c *all[V, S]) Remove(slot Slot, v V) {
	for _, part := range c.parts {
		part.(Remover[V]).Remove(slot, v)
	}
}

func (c *all[V, S]) Grow(n int) {
	for _, part := range c.parts {
		part.Grow(n)
	}
}

func (c *all[V, S]) Truncate(n int) {
	for _, part := range c.parts {
		part.Truncate(n)
	}
}

func (c *all[V, S]) Clear(lo, hi Slot) {
	for _, part := range c.parts {
		part.Clear(lo, hi)
	}
}

func (c *all[V, S]) Move(dst, src, n Slot) {
	for _, part := range c.parts {
		part.Move(dst, src, n)
	}
}

func (c *all[V, S]) Absorb(dst, src Slot) {
	for _, part := range c.parts {
		part.Absorb(dst, src)
	}
}

func (c *all[V, S]) Fold(dst Slot, srcs []Slot) {
	for _, part := range c.parts {
		part.Fold(dst, srcs)
	}
}

func (c *all[V, S]) FoldRun(dst, lo, hi Slot) {
	for _, part := range c.parts {
		part.FoldRun(dst, lo, hi)
	}
}

func (c *all[V, S]) Enter(view, leaf Slot) {
	for _, part := range c.parts {
		part.Enter(view, leaf)
	}
}

func (c *all[V, S]) Leave(view, leaf Slot) {
	for _, part := range c.parts {
		part.Leave(view, leaf)
	}
}

func (c *all[V, S]) Encode(e *codec.Encoder, leaf Slot) {
	for _, part := range c.parts {
		part.Encode(e, leaf)
	}
}

func (c *all[V, S]) Decode(d *codec.Decoder, leaf Slot) {
	for _, part := range c.parts {
		part.Decode(d, leaf)
	}
}

func (c *all[V, S]) Warm(slots []Slot) {
	for _, part := range c.parts {
		part.Warm(slots)
	}
}
