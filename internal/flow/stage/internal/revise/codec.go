package revise

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// ledgers record what has changed since the last checkpoint. A roll-up often has few keys, so a
// delta stores changed slices, not whole keys.
type ledgers[K comparable] struct {
	groupLedger codec.Ledger[K]
	sliceLedger codec.Ledger[sliceID[K]]
	dueLedger   codec.Ledger[dueID]
}

type sliceID[K comparable] struct {
	key   K     `tidemark:"1"`
	place Place `tidemark:"2"`
}

type dueID struct {
	birth uint64         `tidemark:"1"`
	index uint64         `tidemark:"2"`
	start eventtime.Time `tidemark:"3"`
	end   eventtime.Time `tidemark:"4"`
}

func (a due[K]) id() dueID { return dueID{a.group.birth, uint64(a.index), a.Start, a.End} }

func dueOf[K comparable](id dueID, g *group[K]) due[K] {
	return due[K]{eventtime.Interval{Start: id.start, End: id.end}, int(id.index), g}
}

const groupsFrame, slicesFrame, agendaFrame, progressFrame = "keys", "slices", "agenda", "progress"

var dueIDs = codec.For[[]dueID]()

// Save writes the state. It omits partials and views, which are rebuilt on demand.
func (w *Windows[K, V, R]) Save(out io.Writer, layer codec.Layer) error {
	return cmp.Or(
		w.groupLedger.Save(out, groupsFrame, layer, w.eachKey, func(e *codec.Encoder, key K) {
			if g := w.groups[key]; g != nil {
				e.Uint(g.birth)
				g.encodeSessions(e)
			}
		}),
		w.sliceLedger.Save(out, slicesFrame, layer, w.eachSlice, func(e *codec.Encoder, id sliceID[K]) {
			if w.Has(id.key, id.place) {
				s := w.groups[id.key].find(id.place)
				e.Uint(uint64(s.last - s.Time))
				e.Bool(s.settled)
				w.accs.Encode(e, s.leaf)
			}
		}),
		w.dueLedger.Save(out, agendaFrame, layer, w.eachDue, func(e *codec.Encoder, id dueID) {
			if w.agenda.Has(dueOf(id, &group[K]{birth: id.birth})) {
				e.Bool(true)
			}
		}),
		codec.Write(out, progressFrame, 1, func(e *codec.Encoder) {
			e.Time(w.closed)
			e.Uint(w.births)
			retracted := make([]dueID, len(w.retracted))
			for i, window := range w.retracted {
				retracted[i] = window.id()
			}
			dueIDs.Encode(e, &retracted)
		}),
	)
}

func (w *Windows[K, V, R]) eachKey(yield func(K) bool) {
	for _, g := range slices.SortedFunc(maps.Values(w.groups), func(a, b *group[K]) int { return cmp.Compare(a.birth, b.birth) }) {
		if !yield(g.key) {
			return
		}
	}
}

func (w *Windows[K, V, R]) eachSlice(yield func(sliceID[K]) bool) {
	more := true
	for key := range w.eachKey {
		each(w.groups[key].root, eventtime.Interval{Start: eventtime.MinTime, End: eventtime.MaxTime}, func(s *slice) {
			more = more && yield(sliceID[K]{key, s.Place})
		})
	}
}

func (w *Windows[K, V, R]) eachDue(yield func(dueID) bool) {
	w.agenda.Ascend(func(next due[K]) bool { return yield(next.id()) })
}

// Load reads what Save wrote, into unused windows.
func (w *Windows[K, V, R]) Load(from codec.Layers) error {
	born := map[uint64]*group[K]{}
	err := codec.LoadLedger(from, groupsFrame, func(d *codec.Decoder, key K) { w.restoreGroup(key, d.Uint(), born).decodeSessions(d) })
	if err == nil {
		err = codec.LoadLedger(from, slicesFrame, func(d *codec.Decoder, id sliceID[K]) {
			if g := w.groups[id.key]; d.Check(g != nil, "a roll-up has a slice of no known key") {
				g.decodeSlice(d, id.place)
			}
		})
	}
	if err == nil {
		err = codec.LoadLedger(from, agendaFrame, func(d *codec.Decoder, id dueID) {
			if d.Bool() && born[id.birth] != nil { // or it has lost its events, and was forgotten
				w.restoreDue(d, id, born, w.list)
			}
		})
	}
	if err != nil {
		return err
	}
	return codec.Read(from, progressFrame, func(d *codec.Decoder) {
		w.closed, w.births = d.Time(), d.Uint()
		w.decodeDues(d, born, w.restoreRetracted)
	})
}

// DecodeWhole reads the state as earlier releases stored it, inside another frame.
func (w *Windows[K, V, R]) DecodeWhole(d *codec.Decoder) {
	keys, born := codec.For[K](), map[uint64]*group[K]{}
	w.closed, w.births = d.Time(), d.Uint()
	for n := d.Len(); n > 0 && d.OK(); n-- {
		var key K
		keys.Decode(d, &key)
		g := w.restoreGroup(key, d.Uint(), born)
		for n := d.Len(); n > 0 && d.OK(); n-- {
			g.decodeSlice(d, Place{d.Time(), d.Uint()})
		}
		g.decodeSessions(d)
	}
	w.decodeDues(d, born, w.list)
	w.decodeDues(d, born, w.restoreRetracted)
}

func (w *Windows[K, V, R]) restoreGroup(key K, birth uint64, born map[uint64]*group[K]) *group[K] {
	born[birth] = w.newGroup(key, birth)
	w.arm(born[birth], eventtime.MinTime)
	return born[birth]
}

func (w *Windows[K, V, R]) restoreRetracted(window due[K]) { w.retracted = append(w.retracted, window) }

func (w *Windows[K, V, R]) decodeDues(d *codec.Decoder, born map[uint64]*group[K], take func(due[K])) {
	var ids []dueID
	dueIDs.Decode(d, &ids)
	for _, id := range ids {
		w.restoreDue(d, id, born, take)
	}
}

func (w *Windows[K, V, R]) restoreDue(d *codec.Decoder, id dueID, born map[uint64]*group[K], take func(due[K])) {
	if d.Check(born[id.birth] != nil && id.index < uint64(len(w.definitions)), "a roll-up owes a result of no known key or window") {
		take(dueOf(id, born[id.birth]))
	}
}

func (g *group[K]) decodeSlice(d *codec.Decoder, at Place) {
	s := &slice{Place: at, leaf: g.pool.Alloc(0)}
	s.last, s.settled = s.Time+eventtime.Time(d.Uint()), d.Bool()
	g.accs.Decode(d, s.leaf)
	g.insert(s)
}

func (g *group[K]) encodeSessions(e *codec.Encoder) {
	for _, sessions := range g.sessions {
		e.Len(len(sessions))
		for _, s := range sessions {
			e.Time(s.Start)
			e.Time(s.End)
			e.Bool(s.shown)
		}
	}
}

func (g *group[K]) decodeSessions(d *codec.Decoder) {
	for index := range g.sessions {
		for n := d.Len(); n > 0 && d.OK(); n-- {
			g.sessions[index] = append(g.sessions[index], session{eventtime.Interval{Start: d.Time(), End: d.Time()}, d.Bool()})
		}
	}
}
