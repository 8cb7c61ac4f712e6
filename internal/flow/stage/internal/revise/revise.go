// Package revise computes fixed windows and sessions over events that may later be replaced or
// removed, as the input of a roll-up may. An operator cannot do that, because it cannot take an
// event out of a slice's accumulator.
//
// So here each event has its own slice in its key's tree. Once the event is settled, which means
// that it cannot change, its slice is merged into the previous one.
package revise

import (
	"cmp"

	"github.com/google/btree"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Place identifies an event, and orders it.
type Place struct {
	Time   eventtime.Time `tidemark:"1"`
	Number uint64         `tidemark:"2"`
}

// Windows applies a function from V to R for each key and window.
type Windows[K comparable, V, R any] struct {
	store
	column      column.Column[V, R]
	definitions []definition
	emit        func(slicer.Result[K, R])
	full        func() bool

	groups map[K]*group[K]
	births uint64
	// closed is the time up to which windows are complete. round goes up whenever that may change.
	closed eventtime.Time
	round  uint64
	// agenda has the windows that need a correction and, for each event, its next window to
	// complete.
	agenda    *btree.BTreeG[due[K]]
	retracted []due[K]
	expiries  *btree.BTreeG[*group[K]]
	ledgers[K]
}

type definition struct {
	*shape.Shape
	window windowtypes.Definition
}

// group is the state of a key.
type group[K comparable] struct {
	tree
	key      K
	birth    uint64
	sessions [][]session // by definition
	// armed says that the group is in Windows.expiries, at expiresAt.
	armed     bool
	expiresAt eventtime.Time
	// If listedIn is the current round, the fixed windows that contain listedAt are already on the
	// agenda.
	listedAt eventtime.Time
	listedIn uint64
}

// due is a window of a key.
type due[K comparable] struct {
	eventtime.Interval
	index int
	group *group[K]
}

func (a due[K]) compare(b due[K]) int {
	if a.End != b.End {
		return cmp.Compare(a.End, b.End)
	}
	return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.group.birth, b.group.birth), cmp.Compare(a.Start, b.Start))
}

// New returns the windows of cfg, which slicer.New must have accepted. Neither they nor fn may need
// their events buffered in order.
func New[K comparable, V, R any](fn column.Recipe[V, R], cfg slicer.Config, emit func(slicer.Result[K, R]), full func() bool) *Windows[K, V, R] {
	const degree = 16
	w := &Windows[K, V, R]{
		column: fn.New(), emit: emit, full: full, groups: map[K]*group[K]{}, closed: eventtime.MinTime, round: 1,
		agenda: btree.NewG(degree, func(a, b due[K]) bool { return a.compare(b) < 0 }),
		expiries: btree.NewG(degree, func(a, b *group[K]) bool {
			return a.expiresAt < b.expiresAt || a.expiresAt == b.expiresAt && a.birth < b.birth
		}),
	}
	w.store = newStore(w.column, fn.Needs, fn.Bulky)
	for _, window := range cfg.Windows {
		d := definition{shape.Ref(window).Shape(), window}
		if cfg.ClosedRight && d.Fixed() {
			d.Shape = d.ClosedRight()
		}
		w.definitions = append(w.definitions, d)
	}
	return w
}

// Slices returns the number of slices.
func (w *Windows[K, V, R]) Slices() int { return w.slices }

// Keys returns the number of keys.
func (w *Windows[K, V, R]) Keys() int { return len(w.groups) }

// HasKey reports whether a key has any event.
func (w *Windows[K, V, R]) HasKey(key K) bool { return w.groups[key] != nil }

// Has reports whether a key has an event at a place.
func (w *Windows[K, V, R]) Has(key K, at Place) bool {
	g := w.groups[key]
	return g != nil && g.find(at) != nil
}

func (w *Windows[K, V, R]) newGroup(key K, birth uint64) *group[K] {
	g := &group[K]{tree: tree{store: &w.store}, key: key, birth: birth, sessions: make([][]session, len(w.definitions))}
	w.groups[key] = g
	return g
}

// Put adds an event, or replaces the one at its place. It must come after all that are settled.
func (w *Windows[K, V, R]) Put(key K, at Place, v V) {
	g := w.groups[key]
	if w.groupLedger.Put(key, g == nil); g == nil {
		w.births++
		g = w.newGroup(key, w.births)
	}
	leaf := w.pool.Alloc(0)
	w.column.Add(leaf, at.Time, v)
	old := g.find(at)
	if w.sliceLedger.Put(sliceID[K]{key, at}, old == nil); old != nil {
		g.remove(old)
	}
	g.insert(&slice{Place: at, last: at.Time, leaf: leaf})
	w.listFixed(g, at.Time)
	for index, d := range w.definitions {
		if !d.Fixed() {
			w.joinSession(g, index, at.Time)
		}
	}
}

// Remove removes an event that is not settled.
func (w *Windows[K, V, R]) Remove(key K, at Place) {
	g := w.groups[key]
	g.remove(g.find(at))
	w.groupLedger.Put(key, false)
	w.sliceLedger.Remove(sliceID[K]{key, at})
	w.listFixed(g, at.Time)
	for index, d := range w.definitions {
		if !d.Fixed() {
			w.leaveSession(g, index, at)
		}
	}
	if g.root == nil || g.first().settled {
		w.arm(g, eventtime.MinTime) // a session may have become shorter
	}
}

// listFixed puts the complete windows that contain t on the agenda, and also the first incomplete
// one.
func (w *Windows[K, V, R]) listFixed(g *group[K], t eventtime.Time) {
	if g.listedIn == w.round && g.listedAt == t {
		return
	}
	g.listedIn, g.listedAt = w.round, t
	for index, d := range w.definitions {
		if !d.Fixed() {
			continue
		}
		for span, ok := d.After(t); ok && span.Start <= t; span, ok = d.Next(span) {
			if w.list(due[K]{span, index, g}); span.End > w.closed {
				break
			}
		}
	}
}

// list puts a window on the agenda, unless it is there.
func (w *Windows[K, V, R]) list(window due[K]) {
	if _, known := w.agenda.ReplaceOrInsert(window); !known {
		w.dueLedger.Put(window.id(), true)
	}
}

// unlist takes a window off the agenda, if it is there.
func (w *Windows[K, V, R]) unlist(window due[K]) {
	if _, known := w.agenda.Delete(window); known {
		w.dueLedger.Remove(window.id())
	}
}
