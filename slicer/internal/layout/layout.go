// Package layout holds the state and rules that all parts of an operator share: the watermark, the window
// definitions, and the order of results.
//
// A layout is a way to store slices: by time (package bytime) or by key (package bykey). It knows a key by its ID
// and an accumulator by its slot, and never sees a value, so it needs no type parameters. It decides which slot an
// event goes to, and which slots make up a result.
//
// These terms are used in all of slicer/internal:
//   - The horizon is the watermark minus the lateness. Windows that end at or before it have expired.
//   - A window is closed once it is due to be emitted: when it is complete, or with Final when it expires.
//   - To list a result is to put it on the [Agenda].
//   - A leaf is the slot of one slice or one held event, and a view is a slot that a result is read from.
//   - With PerKey, the focus is the key whose own watermark is in the [State] at the moment.
package layout

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Part keeps some of each key's state. The parts are the layouts, the zoned windows and the empty windows.
type Part interface {
	// Has reports whether the part has any state for a key. It accepts any ID, including keys.None.
	Has(id keys.ID) bool
	// List puts on the agenda what State.Move has made due. Newly complete fixed windows are left to Layout.Sweep.
	List()
	// Expire frees what has expired, at the end of an advance. It returns the least watermark at which the part
	// may have more to do.
	Expire() (next eventtime.Time)

	// Redefine is called after d has been added or removed.
	Redefine(d *Definition)
	// Renumber applies new key IDs. State.Touched and State.Retracted are empty when it is called.
	Renumber(keys.Renumbering)
	// Blocks drops the part's caches, and appends the slots that remain in use, so that the pool can compact them.
	Blocks([]column.Block) []column.Block
	// Resume sets the timers after a restore, once all keys are decoded and renumbered.
	Resume()
}

// Layout is a part that keeps slices.
type Layout interface {
	Part
	// Sweep emits the fixed windows that this advance completes, interleaved in order with the listed results. It
	// returns false if it had to pause before the end.
	Sweep() bool
	// View returns the slot from which to read a listed result. It is valid until the next call.
	View(w *Due) column.Slot
	// NextHolding returns d's first window that ends after t and has an event of a key.
	NextHolding(id keys.ID, d *Definition, t eventtime.Time) (eventtime.Interval, bool)
	// ListEarly lists the incomplete windows that end after State.Swept.
	ListEarly()
	// Peek emits a key's unexpired windows.
	Peek(id keys.ID)
	// Query returns a view of a key's events in span, widened to whole slices, and the interval that it covers.
	Query(id keys.ID, span eventtime.Interval) (view column.Slot, covered eventtime.Interval)
	// EachSlice calls visit for each slice, with its key and its start.
	EachSlice(visit func(keys.ID, eventtime.Time))
}

// Whole is the interface through which one part calls the operator as a whole.
type Whole interface {
	// Emit delivers a listed result, whichever part has it.
	Emit(w *Due)
	// Deliver emits a window for each of ids, with the value in the matching view. views is nil for a retraction.
	// It may overwrite both slices.
	Deliver(w *Due, ids []keys.ID, views []column.Slot)
	// Abandon says that a part has no more state for a key. The key is forgotten unless another part has some.
	Abandon(id keys.ID)
	// Follow passes a held event, identified by its arrival number, to the series functions of its zoned windows.
	// The slot memory holds the key's previous event.
	Follow(id keys.ID, arrival uint64, memory column.Slot)
	// WarmKeys prefetches what Deliver will need for the given keys.
	WarmKeys(ids []keys.ID)
}

// Outcome has the values of slicer.Outcome.
type Outcome uint8

// The outcomes.
const (
	OnTime Outcome = iota
	Late
	PartlyDropped
	Dropped
	Rejected
	Duplicate
)

// Placement says where an event's value goes.
type Placement struct {
	// The caller sets Note, Ahead and Zone. Ahead says that the timestamp is far ahead of the stream.
	column.Note
	Ahead bool
	Zone  *time.Location

	Key     keys.ID // new if the event made its key live
	Slots   []column.Slot
	Outcome Outcome
}
