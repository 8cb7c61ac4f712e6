// Package empty implements Config.EmptyWindows: it finds the empty windows between a key's non-empty ones. Package
// layout defines the terms used here.
//
// For each key and fixed definition it keeps the holes: the runs of windows that have no event, and that no
// advance has considered yet. A key starts with one endless hole, and each event removes its own windows from the
// holes. So a key that has an event in every window adds nothing to the cost of an advance.
package empty

import (
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Windows implements layout.Part.
type Windows struct {
	*layout.State
	slices layout.Layout // the layout that has the fixed windows
	recent []recent      // by key
	tracks [][]track     // by key, and then by the index of the definition
	visits timers.Alarms
	// doubted has the keys with a hole that ends at an event which is far ahead, and not yet confirmed.
	doubted map[keys.ID]struct{}
	// unfilled says that the holes were read from version 1 or 2, and still include the windows of the slices.
	unfilled bool
}

// recent lets most events skip the holes. An event in span shares a window of each definition with an earlier
// event, so it cannot open a new hole, and noting it can be put off.
type recent struct {
	span           eventtime.Interval
	oldest, newest eventtime.Time // of the events that are still to be noted, if they lie in span
}

// track is one key's state for one definition.
type track struct {
	holes          []hole // in order; nil until a window takes an event
	previous, next memo
}

// New returns the empty windows of a state that has no keys yet.
func New(s *layout.State, slices layout.Layout) *Windows {
	return &Windows{State: s, slices: slices, doubted: map[keys.ID]struct{}{}}
}

// Has implements layout.Part.
func (w *Windows) Has(id keys.ID) bool { return uint(id) < uint(len(w.tracks)) && w.tracks[id] != nil }

func (w *Windows) track(id keys.ID, index int32) *track {
	w.recent, w.tracks = keys.Reach(w.recent, id), keys.Reach(w.tracks, id)
	if missing := int(index) + 1 - len(w.tracks[id]); missing > 0 {
		w.tracks[id] = append(w.tracks[id], make([]track, missing)...)
	}
	return &w.tracks[id][index]
}

// Warm prefetches what NoteOnTime will need for the given keys.
func (w *Windows) Warm(ids []keys.ID) { simd.Prefetch(w.recent, ids) }

// Knows reports whether NoteOnTime would make nothing due.
func (w *Windows) Knows(id keys.ID, t eventtime.Time) bool {
	return uint(id) < uint(len(w.recent)) && w.recent[id].span.Contains(t)
}

// NoteOnTime is Note for an event that was on time, and is not far ahead.
func (w *Windows) NoteOnTime(id keys.ID, t eventtime.Time) {
	if w.Knows(id, t) {
		r := &w.recent[id]
		r.oldest, r.newest = min(r.oldest, t), max(r.newest, t)
		return
	}
	w.Note(id, t, eventtime.MinTime, false)
}

// Note removes an event's windows from the holes, except those that end at or before horizon.
func (w *Windows) Note(id keys.ID, t, horizon eventtime.Time, ahead bool) {
	w.catchUp(id)
	span := w.fill(id, t, horizon, ahead)
	if !w.Has(id) {
		return
	}
	if r := &w.recent[id]; ahead {
		w.doubted[id] = struct{}{}
	} else if horizon <= t && (t >= r.span.End || r.span == eventtime.Interval{}) {
		*r = recent{span, eventtime.MaxTime, eventtime.MinTime}
	}
	w.schedule(id)
}

// catchUp notes the events that have waited in recent.
func (w *Windows) catchUp(id keys.ID) {
	if !w.Has(id) {
		return
	}
	if r := &w.recent[id]; r.span.Contains(r.oldest) {
		w.fill(id, r.oldest, eventtime.MinTime, false)
		w.fill(id, r.newest, eventtime.MinTime, false)
		r.oldest, r.newest = eventtime.MaxTime, eventtime.MinTime
	}
}

// fill updates the holes for Note. It returns the times that share the event's last window of each definition.
func (w *Windows) fill(id keys.ID, t, horizon eventtime.Time, ahead bool) eventtime.Interval {
	shared := w.Valid
	for _, d := range w.Fixed {
		bin := d.Windows.Bin(t)
		span := bin.Interval
		if first := bin.FirstEnd; bin.Covered() && bin.LastEnd > horizon {
			if first <= horizon {
				unexpired, _ := d.After(horizon)
				first = unexpired.End
			}
			w.track(id, d.Index).fill(d, first, bin.LastEnd, t, ahead)
			span.End = bin.LastEnd
		}
		shared = eventtime.Interval{Start: max(shared.Start, span.Start), End: min(shared.End, span.End)}
	}
	return shared
}

// Believe says that the far-ahead events up to t are confirmed, so the holes before them can be emitted.
func (w *Windows) Believe(t eventtime.Time) {
	doubted := maps.Keys(w.doubted)
	if w.PerKey {
		doubted = w.eachConcerned
	}
	for id := range doubted {
		w.catchUp(id)
		w.believe(id, t)
		w.schedule(id)
	}
}

func (w *Windows) believe(id keys.ID, t eventtime.Time) {
	delete(w.doubted, id)
	for _, tr := range w.tracks[id] {
		for i := range tr.holes {
			switch h := &tr.holes[i]; {
			case h.awaits == closed || h.awaits == eventtime.MaxTime:
			case h.awaits <= t:
				h.awaits = closed
				w.Keys.Change(id)
			default:
				w.doubted[id] = struct{}{}
			}
		}
	}
}

// Redefine implements layout.Part.
func (w *Windows) Redefine(d *layout.Definition) {
	for id := range w.each {
		if w.recent[id] = (recent{}); d.Removed {
			w.drop(id, int(d.Index))
		}
	}
}

// Settle notes all events that wait in recent. Call it before the definitions change.
func (w *Windows) Settle() {
	for id := range w.each {
		w.catchUp(id)
	}
}

func (w *Windows) each(yield func(keys.ID) bool) {
	for id := range keys.ID(len(w.tracks)) {
		if w.Has(id) && !yield(id) {
			return
		}
	}
}

// drop frees a key's track, and the key if that was its last.
func (w *Windows) drop(id keys.ID, index int) {
	if index >= len(w.tracks[id]) {
		return
	}
	tr := &w.tracks[id][index]
	w.Vacate(&tr.previous.slot)
	w.Vacate(&tr.next.slot)
	if *tr = (track{}); !slices.ContainsFunc(w.tracks[id], func(tr track) bool { return tr.holes != nil }) {
		w.tracks[id], w.recent[id] = nil, recent{}
		w.visits.Cancel(id)
		delete(w.doubted, id)
		w.Whole.Abandon(id)
	}
}

// Renumber implements layout.Part.
func (w *Windows) Renumber(n keys.Renumbering) {
	w.recent, w.tracks = keys.Reorder(w.recent, n), keys.Reorder(w.tracks, n)
	w.visits.Renumber(n)
	w.doubted = keys.Rekey(w.doubted, n)
}

// Blocks implements layout.Part.
func (w *Windows) Blocks(blocks []column.Block) []column.Block {
	for _, tracks := range w.tracks {
		for i := range tracks {
			if w.Vacate(&tracks[i].next.slot); tracks[i].previous.slot != layout.NoSlot {
				blocks = append(blocks, column.Block{Base: &tracks[i].previous.slot})
			}
		}
	}
	return blocks
}
