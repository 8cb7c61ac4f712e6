package stage

import (
	"io"

	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
)

const btreeDegree = 32

// rowID identifies a row of a changelog. A correction or a retraction has the id of the row that it
// replaces.
type rowID[K comparable] struct {
	key   K              `tidemark:"1"`
	index int            `tidemark:"2"`
	start eventtime.Time `tidemark:"3"`
	end   eventtime.Time `tidemark:"4"`
}

func idOf[K comparable, R any](r *slicer.Result[K, R]) rowID[K] {
	return rowID[K]{r.Key, r.Index, r.Start, r.End}
}

// table keeps a P for each row that may still be revised.
type table[K comparable, P any] struct {
	byID   map[rowID[K]]*listing[K, P]
	byTime *btree.BTreeG[*listing[K, P]]
	listed uint64
	ledger codec.Ledger[rowID[K]]
}

type listing[K comparable, P any] struct {
	id     rowID[K]       `tidemark:"1"`
	at     eventtime.Time `tidemark:"2"` // the row's last instant
	number uint64         `tidemark:"3"` // orders those of one instant
	kept   P              `tidemark:"4"`
}

func newTable[K comparable, P any]() table[K, P] {
	return table[K, P]{byID: map[rowID[K]]*listing[K, P]{}, byTime: btree.NewG(btreeDegree, func(a, b *listing[K, P]) bool {
		return a.at < b.at || a.at == b.at && a.number < b.number
	})}
}

// list returns a row's listing for the caller to change, and creates it if needed.
func (t *table[K, P]) list(id rowID[K], at eventtime.Time) *listing[K, P] {
	l := t.byID[id]
	if t.ledger.Put(id, l == nil); l == nil {
		t.listed++
		l = &listing[K, P]{id: id, at: at, number: t.listed}
		t.insert(l)
	}
	return l
}

func (t *table[K, P]) insert(l *listing[K, P]) {
	t.byID[l.id] = l
	t.byTime.ReplaceOrInsert(l)
}

// remove returns nil if the row is not listed.
func (t *table[K, P]) remove(id rowID[K]) *listing[K, P] {
	l := t.byID[id]
	if l != nil {
		delete(t.byID, id)
		t.byTime.Delete(l)
		t.ledger.Remove(id)
	}
	return l
}

// firstSettled returns the earliest listing if it lies before a horizon, or else nil.
func (t *table[K, P]) firstSettled(horizon eventtime.Time) *listing[K, P] {
	if l, ok := t.byTime.Min(); ok && l.at < horizon {
		return l
	}
	return nil
}

const tableFrame, rowsFrame = "table", "rows"

// save writes two frames.
func (t *table[K, P]) save(w io.Writer, layer codec.Layer) error {
	err := codec.Write(w, tableFrame, 1, func(e *codec.Encoder) {
		e.String(codec.For[listing[K, P]]().Layout)
		e.Uint(t.listed)
	})
	if err != nil {
		return err
	}
	kept, all := codec.For[P](), func(yield func(rowID[K]) bool) {
		t.byTime.Ascend(func(l *listing[K, P]) bool { return yield(l.id) })
	}
	return t.ledger.Save(w, rowsFrame, layer, all, func(e *codec.Encoder, id rowID[K]) {
		if l := t.byID[id]; l != nil {
			e.Time(l.at)
			e.Uint(l.number)
			kept.Encode(e, &l.kept)
		}
	})
}

func (t *table[K, P]) load(from codec.Layers) error {
	err := codec.Read(from, tableFrame, func(d *codec.Decoder) {
		d.Layout("rows", codec.For[listing[K, P]]().Layout)
		t.listed = d.Uint()
	})
	if err != nil {
		return err
	}
	kept := codec.For[P]()
	return codec.LoadLedger(from, rowsFrame, func(d *codec.Decoder, id rowID[K]) {
		l := &listing[K, P]{id: id, at: d.Time(), number: d.Uint()}
		kept.Decode(d, &l.kept)
		t.insert(l)
	})
}

// decode reads a table as earlier releases stored it, whole and inside another frame.
func (t *table[K, P]) decode(d *codec.Decoder) {
	listings := codec.For[listing[K, P]]()
	d.Layout("rows", listings.Layout)
	t.listed = d.Uint()
	for n := d.Len(); n > 0 && d.OK(); n-- {
		l := new(listing[K, P])
		listings.Decode(d, l)
		t.insert(l)
	}
}
