package empty

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

func (h *hole) times() [4]*eventtime.Time {
	return [...]*eventtime.Time{&h.after, &h.before, &h.newest, &h.awaits}
}

// Encode writes a key's state.
func (w *Windows) Encode(e *codec.Encoder, id keys.ID) {
	if !w.Has(id) {
		e.Len(0)
		return
	}
	w.catchUp(id)
	e.Len(len(w.tracks[id]))
	for _, tr := range w.tracks[id] {
		e.Len(len(tr.holes))
		for _, h := range tr.holes {
			for _, t := range h.times() {
				e.Time(*t)
			}
			e.Int(int64(h.inARow))
		}
		e.Time(tr.previous.start)
		w.EncodeOptional(e, tr.previous.slot)
	}
}

// Decode reads what Encode wrote.
func (w *Windows) Decode(d *codec.Decoder, version int, id keys.ID) {
	for index, n := 0, d.Len(); index < n && d.Check(index < len(w.All), "empty windows are of no definition"); index++ {
		tr, def := w.track(id, int32(index)), w.All[index]
		if version < 3 {
			w.decodeSpans(d, version, tr, def)
		} else {
			tr.decodeHoles(d)
		}
		if version > 1 {
			tr.previous = memo{d.Time(), w.DecodeOptional(d)}
		}
		for i, h := range tr.holes {
			inOrder := h.after < h.before && (i == 0) == (h.after == eventtime.MinTime) && (i == 0 || tr.holes[i-1].before <= h.after)
			d.Check(inOrder && h.inARow >= 0 && def.Shape.Fixed() && !def.Removed, "empty windows are tracked wrongly")
		}
	}
}

func (tr *track) decodeHoles(d *codec.Decoder) {
	for n := d.Len(); n > 0 && d.OK(); n-- {
		var h hole
		for _, t := range h.times() {
			*t = d.Time()
		}
		h.inARow = int(d.Int())
		tr.holes = append(tr.holes, h)
	}
}

// decodeSpans reads versions 1 and 2, which stored no holes. They have the ends of the first and last window with
// an event, and of the first and last window that an advance has considered. Resume then removes the non-empty
// windows between those from the holes.
func (w *Windows) decodeSpans(d *codec.Decoder, version int, tr *track, def *layout.Definition) {
	leading, trailing, newest := endless, endless, eventtime.MinTime
	used, first, last, lookedAt := d.Bool(), d.Time(), d.Time(), d.Bool()
	if leading.before, trailing.after, trailing.inARow = d.Time(), d.Time(), int(d.Int()); version > 1 {
		newest = d.Time()
	}
	if !used || !d.Check(def.Shape.Fixed(), "empty windows are tracked wrongly") {
		return
	}
	if w.unfilled = true; lookedAt {
		tr.holes = []hole{leading, trailing}
	}
	tr.fill(def, first, first, eventtime.MinTime, false)
	tr.fill(def, last, last, newest, false)
}

// Resume implements layout.Part.
func (w *Windows) Resume() {
	if _, expired := w.Settled(); w.unfilled {
		w.unfilled = false
		w.slices.EachSlice(func(id keys.ID, start eventtime.Time) { w.fill(id, start, expired, false) })
	}
	for id := range w.each {
		w.believe(id, eventtime.MinTime)
		w.schedule(id)
	}
}

// Reindex is as in parts.Set.
func (w *Windows) Reindex(order []int32) {
	for id := range w.each {
		w.catchUp(id)
		w.tracks[id] = layout.Picked(w.tracks[id], order)
	}
}
