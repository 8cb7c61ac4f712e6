// Package layout is what the operator's two layouts have in common: the rules of
// time, the definitions, and the calls that each must answer.
//
// A layout knows a key by its number and an accumulator by its slot, and never
// sees a value. It says where an event goes, and which slots make a result.
package layout

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/slicer/internal/keys"
)

// Layout arranges the slices of a job. A key's number may be keys.None, or that
// of a forgotten key, wherever it comes with an event.
type Layout interface {
	// Warm says that events of some keys are about to come.
	Warm(ids []keys.ID)
	// Locate is Place for the usual event, which is on time and needs nothing but
	// its slot. It may decline any event, and then nothing has changed.
	Locate(id keys.ID, t eventtime.Time) (column.Slot, bool)
	// LocateEach is Locate for events that are all on time. It says how many
	// leading ones it took. Neither makes anything due.
	LocateEach(ids []keys.ID, times []eventtime.Time, slots []column.Slot) int
	// Reach returns a span round t, in which Locate would give a key's events that
	// are on time one slot. It may be empty, and holds while nothing but Locate is called.
	Reach(id keys.ID, t eventtime.Time) (column.Slot, eventtime.Interval)
	// Reached stands for the Locate of such events, given the latest.
	Reached(id keys.ID, newest eventtime.Time)
	// Place does all for an event but add its value. After an error nothing has changed.
	Place(id keys.ID, t eventtime.Time, to *Placement) error

	// List lists what State.Move has made due, but for the fixed windows that it
	// completes. It emits the retractions.
	List()
	// Close emits the rest of what is due, and reports whether it came to the end before a pause.
	Close() bool
	// Expire ends the advance. It returns the least watermark at which there may be more to do.
	Expire() (next eventtime.Time)
	// Early is like Close, for the windows that end after State.Swept.
	Early() bool
	// Peek emits a live key's unexpired sessions and fixed windows.
	Peek(id keys.ID)
	// Query returns a view of a key's events round span, and the time that it covers.
	Query(id keys.ID, span eventtime.Interval) (view column.Slot, covered eventtime.Interval)

	// Redefine follows the addition or the removal of a definition.
	Redefine(d *Definition)
	// Renumber follows that of the keys. Nothing is touched or retracted at the time.
	Renumber(keys.Renumbering)
	// Blocks drops all that can be made again, and returns the slots that remain in use.
	Blocks() []column.Block

	// Encoder returns what writes the state of each of some live keys, which are in order.
	Encoder(ids []keys.ID) func(e *codec.Encoder, nth int)
	// DecodeKey reads the state of the key that was admitted last.
	DecodeKey(d *codec.Decoder, version int, id keys.ID)
	// Resume follows the last key and their renumbering, and sets the timers.
	Resume()
}

// Host is the part of the operator that knows the types.
type Host interface {
	// Deliver emits a window once for each of some keys. A retraction has no views. It may overwrite both lists.
	Deliver(w *Due, ids []keys.ID, views []column.Slot)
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
	column.Note // is set beforehand

	Key     keys.ID // new if the event made its key live
	Slots   []column.Slot
	Outcome Outcome
}
