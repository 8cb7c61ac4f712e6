// Package layout is what the parts of an operator have in common: the rules of time,
// the definitions, and the order of results.
//
// A layout knows a key by its number and an accumulator by its slot, and never
// sees a value. It says where an event goes, and which slots make a result.
package layout

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Part keeps some of each key's state. The two layouts are parts, and so is the search for empty windows.
type Part interface {
	// Has reports whether it keeps anything of a key. It takes any number.
	Has(id keys.ID) bool
	// List puts on the agenda what State.Move has made due, but for the fixed windows that it completes.
	List()
	// Expire ends the advance. It returns the least watermark at which there may be more to do.
	Expire() (next eventtime.Time)

	// Redefine follows the addition or the removal of a definition.
	Redefine(d *Definition)
	// Renumber follows that of the keys. Nothing is touched or retracted at the time.
	Renumber(keys.Renumbering)
	// Blocks drops all that can be made again, and appends the slots that remain in use.
	Blocks([]column.Block) []column.Block
	// Resume follows the decoding of the last key and their renumbering, and sets the timers.
	Resume()
}

// Layout is a part that keeps slices.
type Layout interface {
	Part
	// Sweep emits the fixed windows that this advance completes, each after what is listed
	// before it. It reports whether it came to the end before a pause.
	Sweep() bool
	// View returns that of a listed result. It holds until the next call.
	View(w *Due) column.Slot
	// NextHolding returns d's first window that ends after t and has an event of a key.
	NextHolding(id keys.ID, d *Definition, t eventtime.Time) (eventtime.Interval, bool)
	// ListEarly lists the incomplete windows that end after State.Swept.
	ListEarly()
	// Peek emits a key's unexpired windows.
	Peek(id keys.ID)
	// Query returns a view of a key's events round span, and the time that it covers.
	Query(id keys.ID, span eventtime.Interval) (view column.Slot, covered eventtime.Interval)
	// EachAfter visits the key of each slice that starts after t, and bounds on the times in it.
	EachAfter(t eventtime.Time, visit func(keys.ID, eventtime.Interval))
}

// Whole is all parts together, as one of them sees it.
type Whole interface {
	// Emit delivers a listed result, whichever part has it.
	Emit(w *Due)
	// Deliver emits a window once for each of some keys. A retraction has no views. It may overwrite both lists.
	Deliver(w *Due, ids []keys.ID, views []column.Slot)
	// Abandon follows a part's last use of a key, which is forgotten unless another part has it.
	Abandon(id keys.ID)
	// Follow shows a held event to the series functions of its zoned windows, after the key's last, which is in memory.
	Follow(id keys.ID, arrival uint64, memory column.Slot)
	// WarmKeys starts to fetch what Deliver needs of some keys.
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
	// These three are set beforehand. Ahead says that the time is far ahead of the stream.
	column.Note
	Ahead bool
	Zone  *time.Location

	Key     keys.ID // new if the event made its key live
	Slots   []column.Slot
	Outcome Outcome
}
