package zoned

import (
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Encode writes the state of a key for which Has is true. Windows are identified by their bounds, so no zone is
// stored.
func (w *Windows) Encode(e *codec.Encoder, id keys.ID) {
	k := w.byKey[id]
	w.encodeList(e, k.windows)
	e.Len(len(k.held))
	for _, arrival := range slices.Sorted(maps.Keys(k.held)) {
		e.Uint(arrival)
		w.encodeList(e, k.held[arrival])
	}
}

func (w *Windows) encodeList(e *codec.Encoder, list []window) {
	e.Len(len(list))
	for _, one := range list {
		e.Uint(uint64(one.index))
		e.Time(one.End)
		e.Bool(one.gathered)
		w.EncodeSlice(e, one.Start, one.slot)
	}
}

// Decode reads what Encode wrote.
func (w *Windows) Decode(d *codec.Decoder, id keys.ID) {
	k := w.open(id)
	k.windows = w.decodeList(d)
	slices.SortFunc(k.windows, func(a, b window) int { return a.compare(&b) }) // Reindex may have changed their order
	for n := d.Len(); n > 0 && d.OK(); n-- {
		arrival := d.Uint()
		for _, part := range w.decodeList(d) {
			k.hold(arrival, part)
		}
	}
}

func (w *Windows) decodeList(d *codec.Decoder) (list []window) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		index, end, gathered, start := d.Uint(), d.Time(), d.Bool(), d.Time()
		if d.Check(index < uint64(len(w.All)) && slices.Contains(w.Zoned, w.All[index]) && start < end, "a zoned window is out of range") {
			one := w.newWindow(eventtime.Interval{Start: start, End: end}, int32(index))
			w.Accs.Decode(d, one.slot)
			one.gathered = gathered
			list = append(list, one)
		}
	}
	return list
}

// Resume implements layout.Part.
func (w *Windows) Resume() {
	for id := range w.Concerned {
		if w.Has(id) && w.Stage == layout.Closing {
			w.visited = append(w.visited, id)
		} else if w.Has(id) {
			w.VisitAt(&w.visits, id, eventtime.MinTime)
		}
	}
}

// Reindex is as in parts.Set.
func (w *Windows) Reindex(order []int32) {
	for _, k := range w.each {
		k.eachWindow(func(one *window) { one.index = int32(slices.Index(order, one.index)) })
	}
}
