package bytime

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Locate implements layout.Layout.
func (l *Layout) Locate(id keys.ID, t eventtime.Time) (slot column.Slot, ok bool) {
	r := l.routes.near(t)
	if !r.leads(t) || t < l.Watermark {
		return 0, false
	}
	s := &l.stripes.all[r.stripe]
	if slot = s.home(id); l.stripes.owners.At[slot] != ^id {
		if slot, ok = l.enter(s, id); !ok {
			return 0, false
		}
	}
	l.Newest = max(l.Newest, t)
	return slot, true
}

// LocateEach implements layout.Layout.
func (l *Layout) LocateEach(ids []keys.ID, times []eventtime.Time, slots []column.Slot) (n int) {
	for n < len(times) {
		if n += l.locateAtHome(ids[n:], times[n:], slots[n:]); n < len(times) {
			var ok bool
			if slots[n], ok = l.Locate(ids[n], times[n]); !ok {
				break
			}
			n++
		}
	}
	return n
}

// locateAtHome finds the slots of the leading events whose keys are at home in a
// routed slice. With no call in it, the loop keeps everything in registers.
func (l *Layout) locateAtHome(ids []keys.ID, times []eventtime.Time, slots []column.Slot) int {
	table, shift, stripes, owners := l.routes.table, l.routes.shift, l.stripes.all, l.stripes.owners.At
	ids, slots, _ = ids[:len(times)], slots[:len(times)], table[0]
	i, newest := 0, l.Newest
	for ; i < len(times); i++ {
		t := times[i]
		r := near(table, shift, t)
		if !r.leads(t) {
			break
		}
		slot := stripes[r.stripe].home(ids[i])
		if owners[slot] != ^ids[i] {
			break
		}
		slots[i], newest = slot, max(newest, t)
	}
	l.Newest = newest
	return i
}

// LocateAll implements layout.Layout.
func (l *Layout) LocateAll(id keys.ID, times []eventtime.Time) (slot column.Slot, n int) {
	slot, ok := l.Locate(id, times[0])
	if !ok {
		return 0, 0
	}
	r := l.routes.near(times[0])
	n, newest := simd.Within(times, max(r.start, l.Watermark), r.start+eventtime.Time(r.width))
	l.Newest = max(l.Newest, newest)
	return slot, n
}

// enter returns the slot of a live key that is not at home in a slice, unless
// that needs a larger block or passes the limit.
func (l *Layout) enter(s *stripe, id keys.ID) (column.Slot, bool) {
	if uint(id) >= uint(len(l.uses)) || l.uses[id] == 0 {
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
		live, newSlices := l.Keys.IsLive(id), 1
		if exists && live && l.has(slice, id) {
			newSlices = 0
		}
		if err := l.CheckLimits(id, newSlices); err != nil {
			return err
		}
		if !live {
			id, l.uses = l.Keys.Admit(), append(l.uses, 0)
		}
		if !exists {
			slice = l.open(bounds.Start)
			l.awaitExpiry(max(j.Bin.LastEnd, bounds.Start))
		}
		to.Slots = append(to.Slots, l.slotIn(slice, id))
		if l.slices.Shares(bounds.Start) {
			l.unmended.Add(id, bounds.Start)
		} else if t >= l.Watermark && !l.routes.near(t).leads(t) {
			l.routes.learn(t, eventtime.Interval{Start: max(bounds.Start, l.Valid.Start), End: min(bounds.End, l.Valid.End)}, slice)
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
