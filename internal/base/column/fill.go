package column

import (
	"cmp"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Gap is an empty window between the results of its neighbours.
type Gap[R any] struct {
	// Own is the function's result for no events. It also stands for a neighbour that has an error.
	Own, Previous, Next R
	Starts
}

// Patch returns a result whose missing parts are those of another, from a window that starts further
// off, and reports whether any is still missing. It must not change what it is given.
type Patch[R any] func(near, further R, start eventtime.Time) (patched R, lacks bool)

// Filled returns r, with the result of an empty window given by fill. patch is nil if no result can lack anything.
func Filled[V, R any](r Recipe[V, R], from Fill, patch Patch[R], fill func(Gap[R]) R) Recipe[V, R] {
	results := codec.For[R]()
	wrapped := derive(r, func(c Column[V, R]) Column[V, R] {
		return &filled[V, R]{Column: c, from: from, fill: fill, patch: patch, results: results}
	})
	wrapped.Name, wrapped.Describe = "filled("+r.Name+")", r.Describe
	if from > FillAlone {
		wrapped.Layout += " memo " + results.Layout
		var trial codec.Encoder
		results.Encode(&trial, new(R))
		_, err := trial.Finish()
		wrapped.Err = cmp.Or(r.Err, err) // or a snapshot would fail only once a key has had a result
	}
	return wrapped.With(Rules{Fill: from}, nil)
}

// filled keeps a result, beside the accumulators, in each slot that is a memo.
type filled[V, R any] struct {
	Column[V, R]
	from    Fill
	fill    func(Gap[R]) R
	patch   Patch[R]
	memos   Slab[lazy[R]]
	results codec.Of[R]
	frame   *Frame
}

func (c *filled[V, R]) Links() Links       { return append(c.Column.Links(), c) }
func (c *filled[V, R]) Watch(frame *Frame) { c.frame = frame }
func (c *filled[V, R]) Follow(_, _ Slot)   {}

func (c *filled[V, R]) Remember(memo, view Slot) {
	if c.from > FillAlone {
		result, err := c.Column.Result(view)
		c.memos.At[memo] = lazy[R]{result, err == nil}
	}
}

func (c *filled[V, R]) Patch(memo, further Slot, start eventtime.Time) (lacks bool) {
	if near := &c.memos.At[memo]; c.patch != nil && near.made {
		near.acc, lacks = c.patch(near.acc, c.memos.At[further].acc, start)
	}
	return lacks
}

func (c *filled[V, R]) Result(view Slot) (R, error) {
	own, err := c.Column.Result(view)
	if !c.frame.Empty || err != nil {
		return own, err
	}
	gap := Gap[R]{own, own, own, c.frame.Starts}
	if c.from >= FillFromPrevious && c.memos.At[c.frame.Previous].made {
		gap.Previous = c.memos.At[c.frame.Previous].acc
	}
	if c.from == FillBetween && c.memos.At[c.frame.Next].made {
		gap.Next = c.memos.At[c.frame.Next].acc
	}
	return c.fill(gap), nil
}

func (c *filled[V, R]) Grow(n int)        { c.memos.Grow(n); c.Column.Grow(n) }
func (c *filled[V, R]) Truncate(n int)    { c.memos.Truncate(n); c.Column.Truncate(n) }
func (c *filled[V, R]) Clear(lo, hi Slot) { c.memos.Clear(lo, hi); c.Column.Clear(lo, hi) }

func (c *filled[V, R]) Move(dst, src, n Slot) {
	c.memos.Move(dst, src, n)
	c.Column.Move(dst, src, n)
}

func (c *filled[V, R]) Encode(e *codec.Encoder, leaf Slot) {
	memo := &c.memos.At[leaf]
	if e.Bool(memo.made); memo.made {
		c.results.Encode(e, &memo.acc)
	}
	c.Column.Encode(e, leaf)
}

func (c *filled[V, R]) Decode(d *codec.Decoder, leaf Slot) {
	memo := &c.memos.At[leaf]
	if memo.made = d.Bool(); memo.made {
		c.results.Decode(d, &memo.acc)
	}
	c.Column.Decode(d, leaf)
}
