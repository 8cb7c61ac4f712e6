// Package zoned computes calendar windows in the time zone of each event. Package layout defines the terms used
// here.
//
// A key's windows in two zones overlap, but each event belongs to only one of them. So they cannot share slices,
// and each window has an accumulator of its own. A window is identified by its bounds: two zones that give the
// same bounds share one window.
package zoned

import (
	"cmp"
	"slices"
	"sort"
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Windows implements layout.Part.
type Windows struct {
	*layout.State
	byKey   []*key // nil for a key that has nothing here; may be shorter than the roster
	visits  timers.Alarms
	visited []keys.ID
	revised layout.List // the closed windows that have taken an event since the last advance

	zones  zoneTable
	found  []eventtime.Interval // the windows of the event judged last, in the order of State.Zoned
	taken  []bool               // whether each of those takes it
	routes []route              // for each key, one for each of State.Zoned
}

// key is the state of one key.
type key struct {
	windows []window // by end, index and start
	// Under a series function, an event waits in held, under its arrival number, until its order is settled. It
	// has a slot for each of its windows.
	held map[uint64][]window
}

type window struct {
	eventtime.Interval
	slot     column.Slot
	index    int32
	gathered bool // its correction is held back
}

func (a *window) compare(b *window) int {
	return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.index, b.index), cmp.Compare(a.Start, b.Start))
}

// find returns the position that a window has, or would have.
func (k *key) find(bounds eventtime.Interval, index int32) (position int, found bool) {
	return slices.BinarySearchFunc(k.windows, window{Interval: bounds, index: index}, func(a, b window) int { return a.compare(&b) })
}

// endingAfter returns the windows that end after t.
func (k *key) endingAfter(t eventtime.Time) []window {
	return k.windows[sort.Search(len(k.windows), func(i int) bool { return k.windows[i].End > t }):]
}

// New returns the windows of a state that has no keys here yet.
func New(s *layout.State) *Windows { return &Windows{State: s} }

// Has implements layout.Part.
func (w *Windows) Has(id keys.ID) bool { return uint(id) < uint(len(w.byKey)) && w.byKey[id] != nil }

func (w *Windows) open(id keys.ID) *key {
	if w.byKey = keys.Reach(w.byKey, id); w.byKey[id] == nil {
		w.byKey[id] = new(key)
	}
	return w.byKey[id]
}

// List implements layout.Part.
func (w *Windows) List() {
	w.Agenda.Listed, w.revised = append(w.Agenda.Listed, w.revised...), w.revised[:0]
	w.Visits(&w.visits, w.Has, func(id keys.ID) {
		w.visited = append(w.visited, id)
		w.list(id, w.Before.Closed, w.Closed(), layout.Complete)
	})
}

// list lists a key's windows that end in (after, upTo].
func (w *Windows) list(id keys.ID, after, upTo eventtime.Time, kind layout.Kind) {
	for _, one := range w.byKey[id].endingAfter(after) {
		if one.End > upTo {
			return
		}
		w.Agenda.Listed.Add(id, w.All[one.index], one.Interval, kind)
	}
}

// Release lists a correction that was gathered.
func (w *Windows) Release(due *layout.Due) {
	if one := w.windowOf(due); one != nil {
		one.gathered = false
		w.Keys.Change(due.Key)
		w.Agenda.Listed.Add(due.Key, w.All[due.Index], due.Interval, layout.Correction)
	}
}

// windowOf returns the window that due names, or nil if the key has no such window.
func (w *Windows) windowOf(due *layout.Due) *window {
	if w.Has(due.Key) {
		if i, found := w.byKey[due.Key].find(due.Interval, due.Index); found {
			return &w.byKey[due.Key].windows[i]
		}
	}
	return nil
}

// View returns the slot from which to read a listed result. It is valid until the next call.
func (w *Windows) View(due *layout.Due) column.Slot {
	w.Accs.Clear(w.Scratch, w.Scratch+1)
	if one := w.windowOf(due); one != nil {
		if w.Needs.Views {
			w.Accs.Enter(w.Scratch, one.slot)
		}
		w.Accs.Fold(w.Scratch, unsafe.Slice(&one.slot, 1))
	}
	return w.Scratch
}

// ListEarly lists the incomplete windows that end after State.Swept.
func (w *Windows) ListEarly() {
	for id := range w.Concerned {
		if w.Has(id) {
			w.list(id, w.Swept, eventtime.MaxTime, layout.Early)
		}
	}
}

// Peek emits a key's unexpired windows. Under a series function it emits none, because they lack the events that
// are still held.
func (w *Windows) Peek(id keys.ID) {
	if w.Has(id) && !w.Rules.Series {
		w.list(id, w.Horizon(), eventtime.MaxTime, layout.Early)
		w.PeekListed(w.Whole.Emit)
	}
}

// Expire implements layout.Part.
func (w *Windows) Expire() eventtime.Time {
	for _, id := range w.visited {
		k := w.byKey[id]
		for ; len(k.windows) > 0 && k.windows[0].End <= w.Horizon(); k.windows = k.windows[1:] {
			w.free(&k.windows[0])
			w.forgetRoutes(id)
		}
		w.Keys.Change(id)
		w.schedule(id)
	}
	w.visited = w.visited[:0]
	return w.visits.Next()
}

func (w *Windows) free(one *window) {
	w.Pool.Release(one.slot)
	w.Slices--
}

// schedule sets a key's timer, or forgets the key if it has nothing left.
func (w *Windows) schedule(id keys.ID) {
	switch k := w.byKey[id]; {
	case len(k.windows) > 0:
		if open := k.endingAfter(w.Closed()); len(open) > 0 {
			w.VisitAt(&w.visits, id, w.ClosesAt(open[0].End))
		}
		w.VisitAt(&w.visits, id, w.ExpiresAt(k.windows[0].End))
	case len(k.held) == 0:
		w.byKey[id] = nil
		w.visits.Cancel(id)
		w.Whole.Abandon(id)
	}
}

// eachWindow visits a key's windows, and then the parts of them that are held.
func (k *key) eachWindow(visit func(*window)) {
	for i := range k.windows {
		visit(&k.windows[i])
	}
	for _, parts := range k.held {
		for i := range parts {
			visit(&parts[i])
		}
	}
}

func (w *Windows) each(yield func(keys.ID, *key) bool) {
	for id, k := range w.byKey {
		if k != nil && !yield(keys.ID(id), k) {
			return
		}
	}
}

// Redefine implements layout.Part.
func (w *Windows) Redefine(d *layout.Definition) {
	w.routes, w.zones = nil, zoneTable{}
	removed := func(one window) bool {
		if one.index == d.Index {
			w.free(&one)
		}
		return one.index == d.Index
	}
	for id, k := range w.each {
		k.windows = slices.DeleteFunc(k.windows, removed)
		for arrival, parts := range k.held {
			if k.held[arrival] = slices.DeleteFunc(parts, removed); len(k.held[arrival]) == 0 {
				delete(k.held, arrival)
			}
		}
		w.schedule(id)
	}
}

// Renumber implements layout.Part.
func (w *Windows) Renumber(n keys.Renumbering) {
	w.byKey, w.routes = keys.Reorder(w.byKey, n), nil
	w.visits.Renumber(n)
}

// Blocks implements layout.Part.
func (w *Windows) Blocks(blocks []column.Block) []column.Block {
	w.routes, w.visited = nil, nil
	for _, k := range w.each {
		k.eachWindow(func(one *window) { blocks = append(blocks, column.Block{Base: &one.slot}) })
	}
	return blocks
}
