package inorder

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

func (k *key) scalars() [6]*eventtime.Time {
	return [...]*eventtime.Time{&k.count, &k.origin, &k.nextEdge, &k.lastEvent, &k.lastSeen, &k.instant}
}

// Encoder returns a function that writes the state of any of ids that has some here. Creating it takes one pass
// over all held events.
func (w *Windows) Encoder(ids []keys.ID) func(*codec.Encoder, keys.ID) {
	ends, total := make([]int32, len(w.waiting)), int32(1) // ends is 0 for a key that is not in ids
	for _, id := range ids {
		if w.Has(id) {
			ends[id], total = total, total+w.waiting[id]
		}
	}
	grouped := make([]*held, total)
	for h := range w.eachHeld {
		if end := &ends[h.id]; *end > 0 {
			grouped[*end], *end = h, *end+1
		}
	}
	return func(e *codec.Encoder, id keys.ID) {
		own := grouped[ends[id]-w.waiting[id] : ends[id]]
		slices.SortFunc(own, (*held).compare)
		w.encode(e, w.byKey[id], own)
	}
}

// encode writes one key. Of a roller it writes only the positions, from which the partials can be rebuilt bit for
// bit.
func (w *Windows) encode(e *codec.Encoder, k *key, events []*held) {
	for _, field := range k.scalars() {
		e.Time(*field)
	}
	e.Bool(k.trails)
	w.EncodeOptional(e, k.memory)
	e.Len(k.slices.Len())
	for p := k.slices.Head; p < k.slices.Tail; p++ {
		s := k.slices.At(p)
		e.Time(s.first)
		w.EncodeSlice(e, s.t, s.leaf)
	}
	for i := range k.lanes {
		l := &k.lanes[i]
		e.Time(l.start)
		e.Time(l.end)
		e.Time(l.first)
		e.Bool(l.closed)
		for _, p := range [...]int64{l.head, l.split, l.tail} {
			e.Int(max(p-k.slices.Head, 0))
		}
	}
	e.Len(len(events))
	for _, h := range events {
		e.Time(h.t)
		e.Uint(h.arrival)
		e.Int(int64(h.gap))
		e.Bool(h.closes)
		e.Bool(h.counted)
		w.EncodeOptional(e, h.leaf)
		w.EncodeOptional(e, h.twin)
	}
}

// Decode reads one key, in the given version of the format.
func (w *Windows) Decode(d *codec.Decoder, version int, id keys.ID) {
	if !d.Check(w.Holds(), "events are held for no window") {
		return
	}
	k := w.open(id)
	if version == 1 {
		w.decodeV1(d, id, k)
	} else {
		w.decodeV2(d, id, k)
	}
	d.Check(0 <= k.origin && k.origin <= k.count && k.count < 1<<62 && k.instant <= w.Furthest(), "ranks are out of range")
	for _, def := range w.InOrder {
		l := &k.lanes[def.Lane]
		d.Check(0 <= l.first && l.first <= k.count, "ranks are out of range")
		if l.start != never {
			p := k.position(l.first)
			sliced := p < k.slices.Tail && k.slices.At(p).first == l.first
			marked := def.Shape.Kind == shape.Marker && k.lastSeen != never && (sliced || l.first == k.count && k.nextEdge <= k.count)
			d.Check(marked || def.Shape.Kind == shape.Session && sliced, "an open window has no slice")
		}
	}
	d.Check(w.Stage == layout.Closing || k.lastSeen != never || k.origin == k.count, "an evicted key has ranks")
}

func (w *Windows) decodeV2(d *codec.Decoder, id keys.ID, k *key) {
	for _, field := range k.scalars() {
		*field = d.Time()
	}
	k.trails, k.memory = d.Bool(), w.DecodeOptional(d)
	for n, free := d.Len(), rank(0); n > 0 && d.OK(); n-- {
		s := slice{d.Time(), d.Time(), w.alloc()}
		d.Check(free <= s.first && s.first < k.count, "slices are out of order")
		w.Accs.Decode(d, s.leaf)
		k.slices.Push(s)
		free = s.first + 1
	}
	for _, def := range w.InOrder {
		l := &k.lanes[def.Lane]
		l.start, l.end, l.first, l.closed = d.Time(), d.Time(), d.Time(), d.Bool()
		head, split, tail := d.Int(), d.Int(), d.Int()
		rolls := def.Slides() || def.Shape.Kind == shape.Trailing
		if d.Check(0 <= head && head <= split && split <= tail && tail <= k.slices.Tail && (rolls || head == tail), "a window is out of its slices") {
			l.head, l.split, l.tail = head, split, head
			w.stack(k, &l.roller)
			w.extendTo(k, &l.roller, tail)
		}
	}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		h := held{id: id, t: d.Time(), arrival: d.Uint(), gap: time.Duration(d.Int()), closes: d.Bool(), counted: d.Bool()}
		h.leaf, h.twin = w.decodeLeaf(d), w.decodeLeaf(d)
		d.Check(h.isMarker() == (max(h.leaf, h.twin) == layout.NoSlot) && (h.twin == layout.NoSlot || w.Rules.Series), "a held event has no value")
		w.holdDecoded(d, h)
	}
}

func (w *Windows) decodeLeaf(d *codec.Decoder) column.Slot {
	leaf := w.DecodeOptional(d)
	if leaf != layout.NoSlot {
		w.Slices++
	}
	return leaf
}

func (w *Windows) holdDecoded(d *codec.Decoder, h held) {
	expired := w.SurelyExpired()
	inRange := shape.AnyTime().Contains(h.t) && (h.twin == layout.NoSlot || w.Valid.Start <= h.t && expired <= h.t && h.t <= w.Furthest())
	if d.Check(inRange && h.gap >= 0, "a held event is out of range") {
		w.waiting[h.id]++
		w.queueOf(h.id).push(h)
	}
}

// decodeV1 reads a key that has only count and marker windows, with its slices' times in a list of their own.
func (w *Windows) decodeV1(d *codec.Decoder, id keys.ID, k *key) {
	k.count, k.origin, k.nextEdge, k.lastEvent, k.lastSeen = d.Time(), d.Time(), d.Time(), d.Time(), d.Time()
	k.instant = k.lastEvent
	if start, first := d.Time(), d.Time(); start != never && d.Check(w.Marker != nil, "a marker window has no definition") {
		k.lanes[w.Marker.Lane].start, k.lanes[w.Marker.Lane].first = start, first
	}
	for index := range d.Len() {
		if unseen := d.Time(); index < len(w.All) && w.All[index].Shape.Kind == shape.Count && !w.All[index].Removed {
			k.lanes[w.All[index].Lane].first = unseen
		}
	}
	w.DecodeSlices(d, 1, eventtime.Interval{End: k.count}, func(first rank) column.Slot {
		leaf := w.alloc()
		k.slices.Push(slice{first, never, leaf})
		return leaf
	})
	for range d.Len() {
		first, t := d.Time(), d.Time()
		if p := k.position(first); p < k.slices.Tail && k.slices.At(p).first == first {
			k.slices.At(p).t = t
		}
	}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		h := held{id: id, t: d.Time(), arrival: d.Uint()}
		if !h.isMarker() {
			h.leaf, h.counted = w.alloc(), true
			w.Accs.Decode(d, h.leaf)
		}
		w.holdDecoded(d, h)
	}
}
