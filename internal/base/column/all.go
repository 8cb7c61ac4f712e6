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
	about Recipe[V, struct{}] // makes no column
	open  func(bare bool) (Input[V], filler[S])
}

// filler stores the results of one field.
type filler[S any] interface {
	fill(view Slot, into *S) error
	fillEach(views []Slot, into []S) bool
}

// Into returns the field that set stores r's result in.
func Into[V, R, S any](r Recipe[V, R], set func(*S, R)) Field[V, S] {
	about := retyped[V, struct{}](r)
	about.Contests, about.Describe = r.Contests, r.Describe
	return Field[V, S]{about, func(bare bool) (Input[V], filler[S]) {
		open := r.New
		if bare {
			open = r.NewBare
		}
		c := open()
		return c, &setter[R, S]{column: c, set: set}
	}}
}

type setter[R, S any] struct {
	column  output[R]
	set     func(*S, R)
	results []R
}

func (s *setter[R, S]) fill(view Slot, into *S) error {
	result, err := s.column.Result(view)
	s.set(into, result)
	return err
}

func (s *setter[R, S]) fillEach(views []Slot, into []S) bool {
	if !resultsIn(&s.results, s.column, views) {
		return false
	}
	set, into := s.set, into[:len(s.results)]
	for i, result := range s.results {
		set(&into[i], result)
	}
	return true
}

// All returns the recipe that computes every field in one pass. It has the
// properties that all of them have, and each keeps its own kind of column.
func All[V, S any](fields []Field[V, S]) Recipe[V, S] {
	r := Recipe[V, S]{Properties: Properties{true, true, true, true}, Needs: Needs{OnlyViews: true}}
	var names, layouts []string
	selective := true
	for _, field := range fields {
		if field.open == nil {
			return Recipe[V, S]{Name: "all", Err: errors.New("one of its fields is the zero Field")}
		}
		part := field.about
		names, layouts = append(names, part.Name), append(layouts, part.Layout)
		r.Err, r.Bulky = cmp.Or(r.Err, part.Err), r.Bulky || part.Bulky
		r = r.With(part.Rules, part.Describe)
		p, q := r.Properties, part.Properties
		r.Properties = Properties{p.Associative && q.Associative, p.Commutative && q.Commutative, p.Invertible && q.Invertible, p.SizePreserving && q.SizePreserving}
		r.Needs = Needs{r.Needs.Leaves || part.Needs.Leaves, r.Needs.Views || part.Needs.Views, r.Needs.OnlyViews && part.Needs.OnlyViews}
		r.Contests, selective = append(r.Contests, part.Contests...), selective && part.Contests != nil
	}
	if !selective {
		r.Contests = nil
	}
	r.Name, r.Layout = "all("+strings.Join(names, ",")+")", strings.Join(layouts, ",")
	if len(fields) == 0 {
		r.Err = errors.New("it has no fields")
	}
	r.New = func() Column[V, S] { return newAll(fields, false) }
	r.Bare = func() Column[V, S] { return newAll(fields, true) }
	return r
}

func newAll[V, S any](fields []Field[V, S], bare bool) Column[V, S] {
	c := new(all[V, S])
	for _, field := range fields {
		part, filler := field.open(bare)
		c.parts, c.fillers = append(c.parts, part), append(c.fillers, filler)
	}
	return c
}

type all[V, S any] struct {
	parts   []Input[V]
	fillers []filler[S]
	result  S // here rather than on the stack, from where it would escape
}

func (c *all[V, S]) Result(view Slot) (result S, err error) {
	for _, f := range c.fillers {
		if partErr := f.fill(view, &c.result); err == nil {
			err = partErr
		}
	}
	result, c.result = c.result, result
	return result, err
}

func (c *all[V, S]) Results(views []Slot, into []S) bool {
	clear(into)
	for _, f := range c.fillers {
		if !f.fillEach(views, into) {
			return false
		}
	}
	return true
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

func (c *all[V, S]) AddAll(slot Slot, times []eventtime.Time, values []V) {
	for _, part := range c.parts {
		part.AddAll(slot, times, values)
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

func (c *all[V, S]) Warm(slots []Slot) {
	for _, part := range c.parts {
		part.Warm(slots)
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

func (c *all[V, S]) Merge(dst, a, b Slot, n int) {
	for _, part := range c.parts {
		part.Merge(dst, a, b, n)
	}
}

func (c *all[V, S]) Tidy(partial Slot) {
	for _, part := range c.parts {
		part.Tidy(partial)
	}
}

func (c *all[V, S]) Enter(view, leaf Slot) (values int) {
	for _, part := range c.parts {
		values = max(values, part.Enter(view, leaf))
	}
	return values
}

func (c *all[V, S]) Leave(view, leaf Slot) (values int) {
	for _, part := range c.parts {
		values = max(values, part.Leave(view, leaf))
	}
	return values
}

func (c *all[V, S]) Links() (links Links) {
	for _, part := range c.parts {
		links = append(links, part.Links()...)
	}
	return links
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
