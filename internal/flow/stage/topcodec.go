package stage

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

func (t *top[K, R]) subject() string {
	if t.withTies {
		return fmt.Sprintf("top %d with ties", t.size)
	}
	return fmt.Sprintf("top %d", t.size)
}

func (t *top[K, R]) Save(w io.Writer, layer codec.Layer, _ *changelog.Ready[K, R]) error {
	return codec.Write(w, t.subject(), 3, func(e *codec.Encoder) {
		t.encode(e)
		e.Len(t.unexpired.Len())
		t.unexpired.Ascend(func(w *ranking[K, R]) bool {
			e.Int(int64(w.index))
			e.Time(w.start)
			e.Time(w.end)
			e.Bool(w.listed)
			e.Bool(w.late)
			e.Bool(w.overflowed)
			changelog.EncodeResults(e, w.refused)
			w.encode(e, layer)
			return true
		})
	})
}

func (t *top[K, R]) Load(from codec.Layers, _ *changelog.Ready[K, R]) error {
	stack, err := from.Open()
	if err != nil {
		return err
	}
	lacking := 0 // windows whose rows go on in the next older layer
	for age := 0; err == nil && (age == 0 || lacking > 0); age++ {
		if age == len(stack) {
			return fmt.Errorf("%w: it is a delta, and its base is missing", snapshot.ErrCorrupt)
		}
		decode := func(d *codec.Decoder) { lacking = t.decodeLayer(d, stack[age].Version, age == 0) }
		err = stack[age].Decode(t.subject(), decode, decode, decode)
	}
	return err
}

// decodeLayer reads one layer of a snapshot. The newest layer lists the windows, and older layers
// only add the rows that those are missing. It returns the number of windows that still need an
// older layer.
func (t *top[K, R]) decodeLayer(d *codec.Decoder, version uint32, newest bool) (lacking int) {
	stood := t.pace
	if stood.decode(d); newest {
		t.pace = stood
	}
	for n := d.Len(); n > 0 && d.OK(); n-- {
		w := t.newRanking(int(d.Int()), d.Time(), d.Time())
		if w.listed, w.late = d.Bool(), d.Bool(); version > 1 {
			w.overflowed, w.refused = d.Bool(), changelog.DecodeResults[K, R](d)
		}
		w.decode(d, version)
		switch newer, known := t.unexpired.Get(w); {
		case newest:
			t.unexpired.ReplaceOrInsert(w)
		case known && newer.saved:
			newer.moved, newer.saved = append(newer.moved, w.moved...), w.saved
		default:
			continue
		}
		if w.saved {
			lacking++
		}
	}
	return lacking
}

func (t *top[K, R]) Reindex(indexes []int) (_ []int, err error) {
	var kept []*ranking[K, R]
	for w, ok := t.unexpired.DeleteMin(); ok; w, ok = t.unexpired.DeleteMin() {
		if w.index, err = reindexed(indexes, w.index); err != nil {
			return nil, err
		} else if w.index >= 0 {
			kept = append(kept, w)
		}
	}
	for _, w := range kept {
		if w.resume(t.in.Windows[w.index]); w.listed {
			t.changed = append(t.changed, w)
		}
		w.setOpen(t.lastInstant(w.window, w.end) > t.closed)
		t.unexpired.ReplaceOrInsert(w)
	}
	return indexes, nil
}

// encode writes the rows, or in a delta those that have changed.
func (w *ranking[K, R]) encode(e *codec.Encoder, layer codec.Layer) {
	all, continues := w.unsaved, layer == codec.Delta && w.saved
	if e.Bool(continues); !continues {
		all = w.entrants()
	}
	slices.SortFunc(all, func(a, b *entrant[K, R]) int { return cmp.Compare(a.arrival, b.arrival) })
	rows := make([]slicer.Result[K, R], len(all))
	for i := range rows {
		rows[i] = all[i].row
	}
	e.Int(int64(w.arrivals))
	changelog.EncodeResults(e, rows)
	for _, entrant := range all {
		e.Int(int64(entrant.arrival))
		e.Bool(entrant.shown)
		e.Bool(entrant.stale)
	}
	if layer == codec.Alone {
		return
	}
	for _, entrant := range w.unsaved {
		entrant.unsaved = false
	}
	w.saved, w.unsaved = true, nil
	for _, entrant := range w.moved { // they change again when they are shown
		w.move(entrant)
	}
}

// decode reads the window's rows into w.moved, where resume finds them. It sets w.saved if older
// layers have more rows.
func (w *ranking[K, R]) decode(d *codec.Decoder, version uint32) {
	w.saved = version > 2 && d.Bool()
	w.arrivals = int(d.Int())
	for _, row := range changelog.DecodeResults[K, R](d) {
		w.moved = append(w.moved, &entrant[K, R]{row: row, arrival: int(d.Int()), shown: d.Bool(), stale: d.Bool()})
	}
}

func (w *ranking[K, R]) resume(window windowtypes.Definition) {
	known := make(map[K]bool, len(w.moved))
	all := slices.DeleteFunc(w.moved, func(e *entrant[K, R]) (superseded bool) {
		superseded, known[e.row.Key] = known[e.row.Key], true
		return superseded
	})
	w.window, w.moved, w.saved = window, nil, false
	for _, e := range all {
		e.row.Window, e.row.Index = window, w.index
		w.count()
	}
	w.arrange(all)
	w.promote(func(*entrant[K, R]) {})
	for i := 0; i < len(all) && w.listed; i++ {
		w.move(all[i])
	}
	if w.withTies && w.leaders.Len() == w.size {
		w.bar = new(w.leaders.entrants[0].row)
	}
}
