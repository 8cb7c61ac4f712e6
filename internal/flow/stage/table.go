package stage

import (
	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/slicer"
)

const btreeDegree = 32

// rowID is the key of a changelog.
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

// list returns a row's listing, which may be new.
func (t *table[K, P]) list(id rowID[K], at eventtime.Time) *listing[K, P] {
	l := t.byID[id]
	if l == nil {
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

func (t *table[K, P]) encode(e *codec.Encoder) {
	listings := codec.For[listing[K, P]]()
	e.String(listings.Layout)
	e.Uint(t.listed)
	e.Len(t.byTime.Len())
	t.byTime.Ascend(func(l *listing[K, P]) bool {
		listings.Encode(e, l)
		e.Spill()
		return true
	})
}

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
