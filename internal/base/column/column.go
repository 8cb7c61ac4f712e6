// Package column stores the accumulators of one aggregate function in an
// array, and works on them by position. That hides the accumulator's type from
// the store and the operator, lets one loop serve many keys, and
// lets several functions run as several arrays with no allocation.
//
// A slot plays one of three parts between two calls of Clear:
//
//   - A leaf takes events, by Add or Absorb.
//   - A partial is written by Fold or Merge, from leaves and other partials.
//   - A view is a partial that also follows a set of leaves, through Enter and
//     Leave. Functions that are too big to merge keep their state there.
package column

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Slot is a position in a column.
type Slot int32

// Array is storage addressed by slot. New and cleared slots are empty.
type Array interface {
	// Grow makes room for at least n slots.
	Grow(n int)
	// Truncate drops the slots from n on, and frees their memory.
	Truncate(n int)
	// Clear empties the slots in [lo, hi).
	Clear(lo, hi Slot)
	// Move moves n slots, which may overlap their target, and empties those it vacates.
	Move(dst, src, n Slot)
}

// Accumulators is the part of a column that needs no value or result type.
type Accumulators interface {
	Array
	// Absorb moves leaf src into leaf dst. Of events with equal times, those
	// in dst came first.
	Absorb(dst, src Slot)
	// Fold sets dst to the merge of srcs, which are in time order and do not include dst.
	Fold(dst Slot, srcs []Slot)
	// Merge is n folds side by side: it sets dst+i to the merge of a+i and then b+i.
	// The slots at dst are empty, or are those at a.
	Merge(dst, a, b Slot, n int)
	// Tidy does the work that a partial has put off, so that the many folds which
	// will read it need not each do so. It serves sketches, whose estimates it may change.
	Tidy(partial Slot)
	// Enter puts a leaf's values into a view, and says how many they were.
	Enter(view, leaf Slot) int
	// Leave takes them out again.
	Leave(view, leaf Slot) int
	// Encode writes a leaf, in at least one byte.
	Encode(e *codec.Encoder, leaf Slot)
	// Decode reads a leaf into an empty slot.
	Decode(d *codec.Decoder, leaf Slot)
	// Warm starts to bring slots into the processor's cache.
	Warm(slots []Slot)
	// Links returns the parts of the column that look beyond a window. Most have none.
	Links() Links
}

// Input is the part of a column that needs no result type.
type Input[V any] interface {
	Accumulators
	// Add adds an event to a leaf, or to a view that follows the event's leaf.
	Add(slot Slot, t eventtime.Time, v V)
	// AddEach adds event i to slots[i].
	AddEach(slots []Slot, times []eventtime.Time, values []V)
	// AddAll adds all the events to one slot.
	AddAll(slot Slot, times []eventtime.Time, values []V)
}

// Column holds the accumulators of a function from V to R.
type Column[V, R any] interface {
	Input[V]
	output[R]
}

type output[R any] interface {
	// Result returns the value of a view. It shares no memory with the column
	// that a later call would change. A function without [Needs] takes any slot for a view.
	Result(view Slot) (R, error)
	// Results sets into[i] to the Result of views[i]. If one has an error it
	// reports false, and into means nothing.
	Results(views []Slot, into []R) bool
}

// Needs says what a function's column asks of the store.
type Needs struct {
	// Leaves: Fold must be given leaves only, because partials would be wrong or too big.
	Leaves bool
	// Views: Result needs the leaves of the range entered.
	Views bool
	// OnlyViews: and it needs no Fold.
	OnlyViews bool
}

// Properties are the laws that a function obeys.
type Properties struct {
	Associative, Commutative, Invertible, SizePreserving bool
}

// Recipe is an aggregate function, laid open.
type Recipe[V, R any] struct {
	Name       string
	Layout     string // of the bytes that Encode writes
	Err        error  // why the function is unusable, if it is
	Properties Properties
	Needs      Needs
	New        func() Column[V, R]

	Rules Rules
	// Describe, if set, says what the Rules ask about an event. An error rejects it.
	Describe func(v V, into *Note) error

	// Bulky says that an accumulator, though bounded, grows to kilobytes.
	Bulky bool
	// Bare, if set, is what NewBare returns in place of New's column.
	Bare func() Column[V, R]
	// Contests, if there are any, decide the result: it is that of their
	// winners alone. Each reports whether a value beats an older one.
	Contests []func(newer, older V) bool
}

// NewBare returns a column for values that come in order. Each slot is just an
// accumulator, which takes Add and gives a Result with no need of Enter. It
// takes Fold if the function is associative, and is a [Remover] if it is invertible.
func (r Recipe[V, R]) NewBare() Column[V, R] {
	if r.Bare != nil {
		return r.Bare()
	}
	return r.New()
}

// Remover is a bare column of an invertible function.
type Remover[V any] interface {
	// Remove takes a value that was added to a slot out of it.
	Remove(slot Slot, v V)
}

// Ref is the underlying type of the public function. Converting to it is how
// packages of this module reach the Recipe without exporting it.
type Ref[V, R any] struct{ recipe *Recipe[V, R] }

// Wrap returns a reference to r.
func Wrap[V, R any](r Recipe[V, R]) Ref[V, R] { return Ref[V, R]{&r} }

// Recipe returns what r refers to.
func (r Ref[V, R]) Recipe() Recipe[V, R] {
	if r.recipe == nil {
		return Recipe[V, R]{Name: "undefined", Err: errUndefined}
	}
	return *r.recipe
}
