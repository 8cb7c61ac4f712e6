package bytime

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Locate is the fast path: it returns the slot for an on-time event that needs nothing else. It may decline any
// event, and then nothing has changed.
func (l *Layout) Locate(id keys.ID, t eventtime.Time) (slot column.Slot, ok bool) {
	r := l.routes.near(t)
	if !r.leads(t) || t < l.Watermark {
		return 0, false
	}
	if slot = r.home(id); l.stripes.owners.At[slot] != ^id {
		if slot, ok = l.enter(&l.stripes.all[r.stripe], id); !ok {
			return 0, false
		}
	}
	return slot, true
}

// LocateEach is Locate for a batch of events that are all on time. It returns how many leading events it took.
func (l *Layout) LocateEach(ids []keys.ID, times []eventtime.Time, slots []column.Slot) (n int) {
	for n < len(times) {
		if n += locateAtHome(&l.routes, l.stripes.owners.At, ids[n:], times[n:], slots[n:]); n < len(times) {
			var ok bool
			if slots[n], ok = l.Locate(ids[n], times[n]); !ok {
				break
			}
			n++
		}
	}
	return n
}

// locateAtHome finds the slots of the leading events that have a route, and whose keys are in their home slots. It
// is a function of its own, without calls, so that the loop keeps everything in registers.
//
//go:noinline
func locateAtHome(rs *routes, owners, ids []keys.ID, times []eventtime.Time, slots []column.Slot) int {
	table, shift := rs.table, rs.shift
	ids, slots, _ = ids[:len(times)], slots[:len(times)], table[0]
	for i, t := range times {
		r := near(table, shift, t)
		if !r.leads(t) {
			return i
		}
		id := ids[i]
		slot := r.home(id)
		if owners[slot] != ^id {
			return i
		}
		slots[i] = slot
	}
	return len(times)
}

// Reach returns a span around t in which Locate would give a key the same slot. The span may be empty.
func (l *Layout) Reach(id keys.ID, t eventtime.Time) (slot column.Slot, span eventtime.Interval) {
	if r := l.routes.near(t); r.leads(t) && t >= l.Watermark && l.Has(id) {
		if slot, found := l.stripes.find(&l.stripes.all[r.stripe], id); found {
			return slot, eventtime.Interval{Start: r.start, End: r.start + eventtime.Time(r.width)}
		}
	}
	return slot, span
}

// enter finds or claims the slot of a key that is not in its home slot. It fails if the key is new to this layout,
// or if a new slot would need a larger block or exceed the limit on slices.
func (l *Layout) enter(s *stripe, id keys.ID) (column.Slot, bool) {
	if !l.Has(id) {
		return 0, false
	}
	slot, found := l.stripes.find(s, id)
	if !found {
		if !s.hasRoom(id) || l.Slices >= l.MaxSlices {
			return 0, false
		}
		l.stripes.claim(s, id, slot)
		l.count(id, 1)
	}
	return slot, true
}

// Has implements layout.Part.
func (l *Layout) Has(id keys.ID) bool { return uint(id) < uint(len(l.uses)) && l.uses[id] > 0 }

// count changes the number of slices that have a key.
func (l *Layout) count(id keys.ID, change int32) {
	l.uses[id] += change
	l.Slices += int(change)
}

// boundsFor returns the bounds of an event's slice. In a gap between windows, slices that remain from a removed
// definition may narrow them.
func (l *Layout) boundsFor(j *layout.Judgement) eventtime.Interval {
	bounds := l.Bounds(j.Time, &j.Bin)
	if !j.Bin.Covered() {
		if slice := l.slices.Floor(j.Time); slice != nil {
			bounds.Start = max(bounds.Start, slice.Start)
		}
		bounds.End = min(bounds.End, l.startFrom(j.Time+1))
	}
	return bounds
}

// HasSlot reports whether Take would need no new accumulator.
func (l *Layout) HasSlot(id keys.ID, j *layout.Judgement) bool {
	slice, exists := l.sliceAt(j.Time, l.boundsFor(j).Start)
	return exists && l.Has(id) && l.has(slice, id)
}

// Take appends the slot for an event that State.Keeps accepts.
func (l *Layout) Take(id keys.ID, j *layout.Judgement, to *layout.Placement) {
	t, bounds := j.Time, l.boundsFor(j)
	slice, exists := l.sliceAt(t, bounds.Start)
	if l.uses = keys.Reach(l.uses, id); !exists {
		slice = l.open(bounds.Start, t > l.Newest && !to.Ahead)
		l.awaitExpiry(max(j.Bin.LastEnd, bounds.Start))
	}
	base := l.stripes.all[slice].base
	if to.Slots = append(to.Slots, l.slotIn(slice, id)); l.stripes.all[slice].base != base {
		l.routes.forget(bounds)
	}
	if l.slices.Shares(bounds.Start) {
		l.unmended.Add(id, bounds.Start)
	} else if t >= max(l.Watermark, l.Usual.Start) && !to.Ahead && !l.routes.near(t).leads(t) {
		l.routes.learn(t, eventtime.Interval{Start: max(bounds.Start, l.Usual.Start), End: min(bounds.End, l.Valid.End)}, slice, &l.stripes.all[slice])
	}
}

// sliceAt returns the slice of an event, which must have the given start.
func (l *Layout) sliceAt(t, start eventtime.Time) (stripeID, bool) {
	if r := l.routes.near(t); r.leads(t) && t >= l.Watermark {
		return r.stripe, true
	}
	if slice := l.slices.Floor(start); slice != nil && slice.Start == start {
		return slice.Partial, true
	}
	return 0, false
}

func (l *Layout) has(slice stripeID, id keys.ID) bool {
	_, found := l.stripes.find(&l.stripes.all[slice], id)
	return found
}

// open adds a slice. If it is the newest, it is sized for as many keys as the slice before it has.
func (l *Layout) open(start eventtime.Time, leads bool) stripeID {
	bits := uint8(0)
	if before := l.slices.Floor(start); leads && before != nil {
		bits = bitsFor(l.stripes.all[before.Partial].count, l.Keys.Top())
	}
	return l.slices.Insert(start, l.stripes.open(bits)).Partial
}

// slotIn returns a live key's slot in a slice.
func (l *Layout) slotIn(slice stripeID, id keys.ID) column.Slot {
	slot, added := l.stripes.ensure(&l.stripes.all[slice], id)
	if added {
		l.count(id, 1)
	}
	return slot
}
