// Package inorder computes everything that depends on the order of a key's events: count, marker and trailing
// windows, sessions with a maximum length, a closing event or a gap from each event, and series functions. Package
// layout defines the terms used here.
//
// An event is held in a buffer until the horizon reaches it. No earlier event can be accepted after that, so the
// event is released and gets its rank: its position among the key's events. Released events go into slices of
// consecutive ranks, which all these definitions share. Each window is a range of those slices, and is emitted
// once.
package inorder

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/fifo"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Windows holds the order-dependent windows of all keys. It belongs to a bykey.Layout.
type Windows struct {
	*layout.State
	fixed Fixed

	held    heldQueue // of all keys; with PerKey each key has its own queue instead
	byKey   []*key    // nil for a key that has nothing here; may be shorter than the roster
	waiting []int32   // by key: how many events are held; as long as byKey
	visits  timers.Alarms
	visited []keys.ID

	parts    []column.Slot
	released []held
	ids      []keys.ID // the keys of released, or of the timers being handled
	spare    []*key
}

// Fixed is the layout that has the fixed windows. Under a series function, it gets each event when that is
// released.
type Fixed interface {
	// Settle adds a released event, whose value is in leaf, to the fixed windows.
	Settle(id keys.ID, t eventtime.Time, leaf column.Slot)
	// LastSlots appends the slots that the keys' next events are likely to go to.
	LastSlots(slots []column.Slot, ids []keys.ID) []column.Slot
	// Forgotten is called when a key has no more state in this package.
	Forgotten(id keys.ID)
}

// rank is an event's place in its key's order.
type rank = eventtime.Time

// never marks a time that is not set.
const never = eventtime.MinTime

// key is the state of one key.
type key struct {
	slices fifo.Queue[slice]
	lanes  []lane // by Definition.Lane

	count    rank           // of the events ranked so far, and so the rank of the next
	nextEdge rank           // the rank at which the next slice starts, at the latest
	instant  eventtime.Time // of the last event released
	// trails says that the trailing windows of that instant are still to be listed.
	trails  bool
	visited bool // in this advance
	// memory holds the key's last event, for a series function.
	memory column.Slot

	// Count and marker windows start from origin, the value of count at the last eviction. lastEvent is the
	// timestamp of the last event since then, and lastSeen that of the last event or marker.
	origin              rank
	lastEvent, lastSeen eventtime.Time

	held      *heldQueue // only with PerKey
	firstLane [1]lane    // storage for lanes, so that most keys are a single allocation
}

// slice is the events from a rank up to that of the next slice.
type slice struct {
	first rank
	t     eventtime.Time // of the first event
	leaf  column.Slot
}

// lane is a key's state for one definition.
type lane struct {
	// A session or marker window is open unless its start is never. For a count definition that was added to a
	// running job, first is the first rank that its windows may include.
	start, end eventtime.Time
	first      rank
	closed     bool // the session has had a closing event
	roller
}

// New returns the windows of a state that has no keys here yet.
func New(s *layout.State, fixed Fixed) *Windows { return &Windows{State: s, fixed: fixed} }

// Has reports whether a key has state here.
func (w *Windows) Has(id keys.ID) bool { return uint(id) < uint(len(w.byKey)) && w.byKey[id] != nil }

func (w *Windows) each(yield func(keys.ID, *key) bool) {
	for id, k := range w.byKey {
		if k != nil && !yield(keys.ID(id), k) {
			return
		}
	}
}

func (w *Windows) open(id keys.ID) *key {
	if w.Has(id) {
		return w.byKey[id]
	}
	var k *key
	if n := len(w.spare); n > 0 {
		k, w.spare = w.spare[n-1], w.spare[:n-1]
	} else {
		k = new(key)
	}
	k.instant, k.lastEvent, k.lastSeen, k.lanes = never, never, never, k.firstLane[:0]
	if w.PerKey {
		k.held = new(heldQueue)
	}
	for range w.InOrder {
		k.lanes = append(k.lanes, lane{start: never})
	}
	w.byKey, w.waiting = keys.Reach(w.byKey, id), keys.Reach(w.waiting, id)
	w.byKey[id] = k
	return k
}

// forget drops a key that has no slot left.
func (w *Windows) forget(id keys.ID) {
	const mostSpare = 1024
	if k := w.byKey[id]; len(w.spare) < mostSpare {
		*k, w.spare = key{}, append(w.spare, k)
	}
	w.byKey[id] = nil
	w.visits.Cancel(id)
	w.fixed.Forgotten(id)
}

// Redefine is called after d has been added or removed.
func (w *Windows) Redefine(d *layout.Definition) {
	if d.InOrder && d.Removed && !w.Ranks() {
		w.uncount()
	}
	for id, k := range w.each {
		switch k.nextEdge = k.count; {
		case !d.InOrder:
		case d.Removed:
			w.remove(k, d)
		default:
			k.lanes = append(k.lanes, lane{start: never, first: k.count})
		}
		w.visitAt(id, nextAdvance)
		if d.InOrder && d.Removed {
			w.trim(id)
		}
	}
}

func (w *Windows) remove(k *key, d *layout.Definition) {
	w.restart(&k.lanes[d.Lane].roller, 0)
	k.lanes, k.trails = slices.Delete(k.lanes, d.Lane, d.Lane+1), k.trails && len(w.Trailing) > 0
	if !w.Ranks() {
		k.origin, k.lastEvent, k.lastSeen = k.count, never, never
	}
}

// uncount is called when the last count or marker definition is removed. It drops the markers, and the held events
// too if nothing else needs them.
func (w *Windows) uncount() {
	for queue := range w.queues {
		old := *queue
		*queue = heldQueue{}
		for h := range old.each {
			if h.counted = false; !h.isMarker() && w.Holds() {
				queue.push(*h)
			} else {
				w.waiting[h.id]--
				w.free(h.leaf)
			}
		}
	}
}

// Reindex reorders each key's lanes, so that lane i is the one that was at position order[i].
func (w *Windows) Reindex(order []int32) {
	for _, k := range w.each {
		k.lanes = layout.Picked(k.lanes, order)
	}
}

// Renumber applies new key IDs.
func (w *Windows) Renumber(n keys.Renumbering) {
	w.byKey, w.waiting = keys.Reorder(w.byKey, n), keys.Reorder(w.waiting, n)
	for h := range w.eachHeld {
		h.id = n.New[h.id]
	}
	w.visits.Renumber(n)
}

// EachHeld yields the key and the time of each held event, in no order.
func (w *Windows) EachHeld(yield func(keys.ID, eventtime.Time) bool) {
	for h := range w.eachHeld {
		if !yield(h.id, h.t) {
			return
		}
	}
}

// Recent is a held event, or all released events with one timestamp that a trailing window still needs.
type Recent struct {
	ID   keys.ID
	Time eventtime.Time
	Leaf column.Slot
}

// EachRecent yields every Recent. Those of one key come in time order.
func (w *Windows) EachRecent(yield func(Recent) bool) {
	for id, k := range w.each {
		for p := k.slices.Head; p < k.slices.Tail && len(w.Trailing) > 0; p++ {
			if s := k.slices.At(p); !yield(Recent{id, s.t, s.leaf}) {
				return
			}
		}
	}
	for _, h := range slices.SortedFunc(w.eachHeld, (*held).compare) {
		if h.leaf != layout.NoSlot && !yield(Recent{h.id, h.t, h.leaf}) {
			return
		}
	}
}

// Blocks appends the slots in use, and gives back spare memory.
func (w *Windows) Blocks(blocks []column.Block) []column.Block {
	keep := func(slot *column.Slot) {
		if *slot != layout.NoSlot {
			blocks = append(blocks, column.Block{Base: slot})
		}
	}
	w.held.heap = slices.Clone(w.held.heap)
	for h := range w.eachHeld {
		keep(&h.leaf)
		keep(&h.twin)
	}
	for _, k := range w.each {
		for p := k.slices.Head; p < k.slices.Tail; p++ {
			keep(&k.slices.At(p).leaf)
		}
		for i := range k.lanes {
			k.lanes[i].eachSlot(keep)
		}
		keep(&k.memory)
	}
	w.visited, w.parts = nil, nil
	return blocks
}
