package bytime

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Warm implements layout.Layout. The loops of this one overlap their waits unaided.
func (*Layout) Warm([]keys.ID) {}

// Locate implements layout.Layout.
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
	l.Newest = max(l.Newest, t)
	return slot, true
}

// LocateEach implements layout.Layout.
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
	l.Newest = simd.Latest(l.Newest, times[:n])
	return n
}

// locateAtHome finds the slots of the leading events whose keys are at home in a
// routed slice. With no call in it, the loop keeps everything in registers.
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

// Reach implements layout.Layout.
func (l *Layout) Reach(id keys.ID, t eventtime.Time) (slot column.Slot, span eventtime.Interval) {
	if r := l.routes.near(t); r.leads(t) && t >= l.Watermark && l.isLive(id) {
		if slot, found := l.stripes.find(&l.stripes.all[r.stripe], id); found {
			return slot, eventtime.Interval{Start: r.start, End: r.start + eventtime.Time(r.width)}
		}
	}
	return slot, span
}

// Reached implements layout.Layout.
func (l *Layout) Reached(_ keys.ID, newest eventtime.Time) { l.Newest = max(l.Newest, newest) }

// enter returns the slot of a live key that is not at home in a slice, unless
// that needs a larger block or passes the limit.
func (l *Layout) enter(s *stripe, id keys.ID) (column.Slot, bool) {
	if !l.isLive(id) {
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

func (l *Layout) isLive(id keys.ID) bool { return uint(id) < uint(len(l.uses)) && l.uses[id] > 0 }

// count notes that more or fewer slices have a key.
func (l *Layout) count(id keys.ID, change int32) {
	l.uses[id] += change
	l.Slices += int(change)
}

// Place implements layout.Layout.
func (l *Layout) Place(id keys.ID, t eventtime.Time, to *layout.Placement) error {
	var j layout.Judgement
	if err := l.Judge(t, &j); err != nil {
		return err
	}
	if j.Fixed.Taken {
		bounds := l.Bounds(t, &j.Bin)
		slice, exists := l.sliceAt(t, bounds.Start)
		live, newSlices := l.isLive(id), 1
		if exists && live && l.has(slice, id) {
			newSlices = 0
		}
		if err := l.CheckLimits(id, newSlices); err != nil {
			return err
		}
		if !live {
			id, l.uses = l.Keys.Admit(), keys.Append(l.uses, 0)
		}
		if !exists {
			slice = l.open(bounds.Start)
			l.awaitExpiry(max(j.Bin.LastEnd, bounds.Start))
		}
		base := l.stripes.all[slice].base
		if to.Slots = append(to.Slots, l.slotIn(slice, id)); l.stripes.all[slice].base != base {
			l.routes.forget(bounds)
		}
		if l.slices.Shares(bounds.Start) {
			l.unmended.Add(id, bounds.Start)
		} else if t >= l.Watermark && !l.routes.near(t).leads(t) {
			l.routes.learn(t, eventtime.Interval{Start: max(bounds.Start, l.Valid.Start), End: min(bounds.End, l.Valid.End)}, slice, &l.stripes.all[slice])
		}
	}
	to.Key, to.Outcome = id, l.Conclude(id, &j)
	return nil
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

// open adds a slice. One at the end is likely to get as many keys as a recent one.
func (l *Layout) open(start eventtime.Time) stripeID {
	bits := uint8(0)
	if last := l.slices.Last(); last != nil && last.Start < start {
		bits = bitsFor(l.stripes.all[last.Partial].count, l.Keys.Top())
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
