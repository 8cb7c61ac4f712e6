package bytime

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// List implements layout.Part.
func (l *Layout) List() { l.mend() }

// Sweep implements layout.Layout.
func (l *Layout) Sweep() bool {
	for closed := l.Closed(); l.closings.Due(closed); {
		if !l.ReachEnd(l.closings.Next()) {
			return false
		}
		l.ending = l.closings.PopAll(l.ending[:0])
		for _, index := range l.ending {
			d, w := l.All[index], l.upcoming[index]
			if l.emit(d, int(index), w, layout.Complete) {
				next, ok := d.Windows.Next(w)
				l.await(d, next, ok)
			} else {
				// No slice can appear before closed any more, so skip the empty windows up to there.
				l.awaitAfter(d, max(min(l.startFrom(w.Start), closed), w.End))
			}
		}
	}
	return true
}

// Expire implements layout.Part.
func (l *Layout) Expire() eventtime.Time {
	if l.expiry <= l.Watermark {
		l.expire()
	}
	if l.MergedTo > l.Before.MergedTo {
		l.regroup(eventtime.Interval{Start: eventtime.MinTime, End: l.MergedTo})
	}
	return min(l.ClosesAt(l.closings.Next()), l.expiry)
}

// startFrom returns the start of the first slice from t on, or eventtime.MaxTime.
func (l *Layout) startFrom(t eventtime.Time) eventtime.Time {
	if slice := l.slices.Ceil(t); slice != nil {
		return slice.Start
	}
	return eventtime.MaxTime
}

func (l *Layout) awaitAfter(d *layout.Definition, t eventtime.Time) {
	w, ok := d.After(t)
	l.await(d, w, ok)
}

func (l *Layout) await(d *layout.Definition, w eventtime.Interval, exists bool) {
	if exists {
		l.upcoming[d.Index] = w
		l.closings.Push(w.End, d.Index)
	}
}

// emit delivers a window for each key that has an event in it, and reports whether any has.
func (l *Layout) emit(d *layout.Definition, reader int, w eventtime.Interval, kind layout.Kind) bool {
	if d.Slides() {
		l.parts = l.slices.Slide(&l.stripes, reader, w, l.parts[:0])
	} else {
		l.parts = l.slices.Parts(&l.stripes, w, l.parts[:0])
	}
	l.swept.Interval, l.swept.Index, l.swept.Kind, l.swept.Right = w, d.Index, kind, d.Shape.Right
	switch len(l.parts) {
	case 0:
		return false
	case 1:
		l.deliver(l.parts[0])
	default:
		merged := l.stripes.Merge(l.parts)
		l.deliver(merged)
		l.stripes.Release(merged)
	}
	return true
}

// rows gathers the keys of one window for the host.
type rows struct {
	ids    [256]keys.ID
	views  [256]column.Slot
	sorted []uint64 // the keys of a sparse stripe, each with its slot
}

func (l *Layout) deliver(id stripeID) {
	r, n := &l.rows, 0
	add := func(key keys.ID, view column.Slot) {
		r.ids[uint8(n)], r.views[uint8(n)] = key, view
		if n++; n == len(r.ids) {
			l.deliverInTurn(r.ids[:], r.views[:])
			n = 0
		}
	}
	if l.stripes.all[id].dense() {
		for key, slot := range l.stripes.each(id) {
			add(key, slot)
		}
	} else {
		r.sorted = r.sorted[:0]
		for key, slot := range l.stripes.each(id) {
			r.sorted = append(r.sorted, uint64(key)<<32|uint64(slot))
		}
		slices.Sort(r.sorted)
		for _, entry := range r.sorted {
			add(keys.ID(entry>>32), column.Slot(entry))
		}
	}
	l.deliverInTurn(r.ids[:n], r.views[:n])
}

// deliverInTurn delivers the swept window for the given keys, interleaved with the listed results that go first:
// those of earlier definitions with the same end, and those of keys for which this window is empty.
func (l *Layout) deliverInTurn(ids []keys.ID, views []column.Slot) {
	w := &l.swept
	for n := 0; n < len(ids); ids, views, n = ids[n:], views[n:], 0 {
		if n, w.Key = len(ids), ids[0]; w.Kind != layout.Early {
			if next := l.EmitListedBefore(w); next != nil && next.Index == w.Index && next.End == w.End {
				n, _ = slices.BinarySearch(ids, next.Key)
			}
		}
		l.Whole.Deliver(w, ids[:n], views[:n])
	}
}

// ListEarly implements layout.Layout. Each entry has the key keys.None, and stands for all keys: see Show.
func (l *Layout) ListEarly() {
	l.mend()
	layout.ListHolding(l.State, &l.slices, keys.None, l.Swept, layout.Early)
}

// Show emits an entry that ListEarly listed. It uses readers of its own, so as not to move those of the sweep.
func (l *Layout) Show(w *layout.Due) {
	l.emit(l.All[w.Index], len(l.All)+int(w.Index), w.Interval, layout.Early)
}

// EndEarly drops the partials that early results built over open slices, so that new events can take the fast
// path.
func (l *Layout) EndEarly() {
	l.slices.Forget(l.Grid.At(min(max(l.Watermark, l.Valid.Start), l.Valid.End)).Start)
}
