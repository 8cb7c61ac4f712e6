// Package inorder is the one mechanism for all that depends on the order of a key's
// events: count, marker and trailing windows, sessions that can be cut short, and series functions.
//
// An event is held until the horizon reaches it. Then no earlier one can come, so it is
// released, and gets its rank. Released events go into slices of ranks that all these
// definitions share. Each window is a range of them, and is emitted once.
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

// Windows is that part of the layout by key.
type Windows struct {
	*layout.State
	fixed Fixed

	held    heldQueue // of all keys, unless each has its own time
	byKey   []*key    // nil for a key that has nothing here; may be shorter than the roster
	waiting []int32   // how many of held are a key's; as long as byKey
	visits  timers.Alarms
	visited []keys.ID

	parts    []column.Slot
	released []held
	ids      []keys.ID // theirs
	spare    []*key
}

// Fixed is the windows with fixed edges, which get the events of a series function once those are in order.
type Fixed interface {
	// Settle absorbs an event.
	Settle(id keys.ID, t eventtime.Time, leaf column.Slot)
	// LastSlots appends the slots that the keys' next events are likely to go to.
	LastSlots(slots []column.Slot, ids []keys.ID) []column.Slot
	// Forgotten follows the end of a key's state here.
	Forgotten(id keys.ID)
}

// rank is an event's place in its key's order.
type rank = eventtime.Time

// never stands for a time that a key does not have.
const never = eventtime.MinTime

// key is the state of one key.
type key struct {
	slices fifo.Queue[slice]
	lanes  []lane // by Definition.Lane

	count    rank           // of the events in slices, past or present, which is the rank of the next
	nextEdge rank           // where the next slice starts at the latest
	instant  eventtime.Time // of the last event released
	// trails says that the trailing windows of that instant are still to be listed.
	trails  bool
	visited bool // in this advance
	// memory follows the last event, for a series function.
	memory column.Slot

	// Count and marker windows start from origin, which is what count was at the last eviction.
	// The times are those of the last event since then, and of the last event or marker.
	origin              rank
	lastEvent, lastSeen eventtime.Time

	held      *heldQueue // if it has its own time
	firstLane [1]lane    // so that most keys lie in one piece
}

// slice is the events from a rank up to that of the next slice.
type slice struct {
	first rank
	t     eventtime.Time // of the first
	leaf  column.Slot
}

// lane is a key's state for one definition.
type lane struct {
	// A session or marker window is open unless its start is never. For a count definition
	// that was added while running, first is the rank after the last event that it cannot have seen.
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

// Redefine follows the addition or the removal of a definition.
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

// uncount drops what is held for definitions that are gone.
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

// Reindex puts each key's lanes in another order, given by their present positions.
func (w *Windows) Reindex(order []int) {
	for _, k := range w.each {
		old := slices.Clone(k.lanes)
		for i, position := range order {
			k.lanes[i] = old[position]
		}
	}
}

// Renumber follows that of the keys.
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

// Recent is a held event, or the events of an instant in a trailing window.
type Recent struct {
	ID   keys.ID
	Time eventtime.Time
	Leaf column.Slot
}

// EachRecent yields them all, each key's in order.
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
