// Package bykey is the layout in which each key has its own tree of slices. Package layout defines the terms used
// here.
//
// It stores:
//   - sessions, and the windows of package inorder, because their edges differ from key to key;
//   - fixed windows, if the function's accumulators cannot be merged for all keys in one loop;
//   - the event ids that Dedupe remembers.
//
// With PerKey, a second instance replaces the layout by time.
package bykey

import (
	"slices"
	"unsafe"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/internal/base/timers"
	"github.com/tidemark/tidemark/slicer/internal/grid"
	"github.com/tidemark/tidemark/slicer/internal/inorder"
	"github.com/tidemark/tidemark/slicer/internal/layout"
)

// Layout implements layout.Layout.
type Layout struct {
	*layout.State
	// Fixed shadows State.Fixed. It is empty if those definitions are in the other layout.
	Fixed               []*layout.Definition
	hasFixed, hasOthers bool

	shortcuts []shortcut // by key; may be shorter than the roster
	ordered   *inorder.Windows
	// If indexed is set, recent has each key's index of the events in ordered: see recent.go. It may be shorter
	// than the roster.
	recent   []series
	indexed  bool
	indexErr error // why the index cannot be built

	visits   timers.Queue // of keys
	wakes    timers.Alarms
	closings timers.Queue // of the fixed definitions that have armed keys, by the end of their next window
	armed    []armedKeys  // by definition index

	// These are derived from the definitions.
	sessionDefs []*layout.Definition // in the order of key.sessions
	fixedSet    []uint64             // a bit for the index of each definition in Fixed
	shortestGap eventtime.Time       // or 0
	noShortcuts bool                 // every event needs the slow path

	round       round
	staleCuts   []eventtime.Time // of the current key: starts of slices that may not need to be separate any more
	parts       []column.Slot
	spareKeys   []*key
	nothingElse rest // the rest of every key, unless hasOthers
}

// key is the state of one key.
type key struct {
	slices      series
	firstSlices [2]slice // storage for slices; most keys need no more, and so are a single allocation
	*rest
}

// rest is the part of a key's state for sessions, ids and the sweep. A layout that has only fixed windows, under
// PerKey, needs none of these, so its keys share one empty rest.
type rest struct {
	sessions []sessionList
	armed    uint64 // bit i: the key is in the armed list of definition i
	extra    *extra

	firstList     [1]sessionList
	firstSessions [2]session
}

// wholeKey lets a key and its rest share one allocation.
type wholeKey struct {
	key  key
	rest rest
}

// claim prefetches a key's state.
func (l *Layout) claim(id keys.ID) {
	size := unsafe.Sizeof(key{})
	if l.hasOthers {
		size = unsafe.Sizeof(wholeKey{})
	}
	if k := l.shortcuts[id].key; k != nil {
		simd.Claim(unsafe.Slice((*byte)(unsafe.Pointer(k)), size))
	}
}

// extra is the state that only some jobs need.
type extra struct {
	armed []uint64 // continues key.armed
	seen  *seen
}

func (k *key) ensureExtra() *extra {
	if k.extra == nil {
		k.extra = new(extra)
	}
	return k.extra
}

// hasOnlySlices reports whether a key has no sessions and no state in package inorder. It ignores event ids.
func (l *Layout) hasOnlySlices(id keys.ID) bool {
	k := l.key(id)
	return !l.ordered.Has(id) && !slices.ContainsFunc(k.sessions, sessionList.matters)
}

// New returns a layout that has no keys yet. It serves the windows with fixed edges, or all others, or both.
func New(s *layout.State, hasFixed, hasOthers bool) *Layout {
	l := &Layout{State: s, hasFixed: hasFixed, hasOthers: hasOthers}
	l.ordered = inorder.New(s, l)
	l.arrange()
	return l
}

// Has implements layout.Part.
func (l *Layout) Has(id keys.ID) bool {
	return uint(id) < uint(len(l.shortcuts)) && (l.shortcuts[id].folded || l.shortcuts[id].key != nil)
}

func (l *Layout) each(yield func(keys.ID) bool) {
	for id := range keys.ID(len(l.shortcuts)) {
		if l.Has(id) && !yield(id) {
			return
		}
	}
}

func (l *Layout) newKey() (k *key) {
	if n := len(l.spareKeys); n > 0 {
		k, l.spareKeys = l.spareKeys[n-1], l.spareKeys[:n-1]
	} else if l.hasOthers {
		whole := new(wholeKey)
		k, whole.key.rest = &whole.key, &whole.rest
	} else {
		k = &key{rest: &l.nothingElse}
	}
	k.slices.Tree, k.sessions = aggstore.TreeIn(k.firstSlices[:]), k.firstList[:0]
	for i := range l.sessionDefs {
		if k.sessions = append(k.sessions, sessionList{expiredEnd: eventtime.MinTime}); i == 0 {
			k.sessions[0].live = aggstore.TreeIn(k.firstSessions[:])
		}
	}
	return k
}

func (l *Layout) reach(id keys.ID) {
	for len(l.shortcuts) <= int(id) {
		l.shortcuts = keys.Append(l.shortcuts, noShortcut(nil, unset))
	}
}

// admit creates the state of a live key in this layout, unless it exists.
func (l *Layout) admit(id keys.ID) {
	if l.reach(id); !l.Has(id) {
		l.shortcuts[id].key = l.newKey()
	}
}

func (l *Layout) recycle(k *key) {
	const mostSpare = 1 << 14 // many keys unfold together at the edge of a window
	if len(l.spareKeys) < mostSpare {
		*k.rest, *k, l.spareKeys = rest{}, key{rest: k.rest}, append(l.spareKeys, k)
	}
}

func (l *Layout) forget(id keys.ID) {
	l.recycle(l.key(id))
	l.shortcuts[id] = noShortcut(nil, unset)
	l.wakes.Cancel(id)
	l.Whole.Abandon(id)
}

func (l *Layout) arrange() {
	if l.shortestGap = 0; l.hasFixed {
		l.Fixed = l.State.Fixed
	}
	if l.hasOthers {
		l.sessionDefs, l.noShortcuts = l.Sessions, l.Needs.Views || l.Holds() || l.Rules.IDs
	}
	l.fixedSet = make([]uint64, (len(l.All)+63)/64)
	l.armed = append(l.armed, make([]armedKeys, len(l.All)-len(l.armed))...)
	for _, d := range l.Fixed {
		l.fixedSet[d.Index/64] |= 1 << (d.Index % 64)
	}
	for i, d := range l.sessionDefs {
		if i == 0 || d.Shape.Size < l.shortestGap {
			l.shortestGap = d.Shape.Size
		}
	}
}

// Redefine implements layout.Part.
func (l *Layout) Redefine(d *layout.Definition) {
	for id := range l.each {
		l.open(id)
	}
	l.dropIndex()
	l.ordered.Redefine(d)
	position := slices.Index(l.sessionDefs, d)
	l.arrange()
	l.armed[d.Index] = armedKeys{}
	for id := range l.each {
		switch k := l.key(id); {
		case d.Removed:
			l.remove(id, d, position)
		case slices.Contains(l.sessionDefs, d):
			k.sessions = append(k.sessions, sessionList{expiredEnd: eventtime.MinTime})
		}
		if l.Has(id) {
			l.visitAt(id, nextAdvance) // slices may now be merged at other times
		}
	}
}

// remove frees what a key holds for d. position is d's former position in sessionDefs, or -1.
func (l *Layout) remove(id keys.ID, d *layout.Definition, position int) {
	k := l.key(id)
	if k.disarm(d); len(l.Fixed) == 0 {
		l.wakes.Cancel(id)
	}
	l.unshare(&k.slices)
	if position >= 0 {
		l.removeSessions(k, position)
	}
	l.expireSeen(id, true)
	if d.Shape.Fixed() && len(l.Fixed) == 0 {
		l.uncutSessions(k)
	}
	l.expire(id)
}

// Resume implements layout.Part.
func (l *Layout) Resume() {
	closed, _ := l.Settled()
	l.ordered.Resume()
	for id := range l.Concerned {
		if !l.Has(id) {
			continue
		}
		if l.Stage == layout.Closing {
			l.round.visited = append(l.round.visited, id)
		}
		if l.visitAt(id, nextAdvance); l.PerKey {
			return
		}
		k := l.key(id)
		for _, d := range l.Fixed {
			if w, ok := l.nextToEnd(d, closed); ok && k.slices.has(w) {
				l.enlist(d, w, id)
			}
		}
		if next := k.slices.Ceil(closed.Add(1)); next != nil && l.hasIdle(k) {
			l.wakeAt(id, next.Start)
		}
	}
}

// Renumber implements layout.Part.
func (l *Layout) Renumber(n keys.Renumbering) {
	l.reach(keys.ID(len(n.New) - 1))
	l.shortcuts, l.recent = keys.Reorder(l.shortcuts, n), keys.Reorder(l.recent, n)
	l.wakes.Renumber(n)
	l.ordered.Renumber(n)
	for i := range l.armed {
		a := &l.armed[i]
		for j, id := range a.keys {
			a.keys[j] = n.New[id]
		}
	}
	l.resetTimers()
}

// Blocks implements layout.Part.
func (l *Layout) Blocks(blocks []column.Block) []column.Block {
	for id := range l.each {
		if c := &l.shortcuts[id]; c.folded {
			blocks = append(blocks, column.Block{Base: &c.slot})
			continue
		}
		k := l.open(id)
		l.unshare(&k.slices)
		for slice := range k.slices.In(allTime) {
			blocks = append(blocks, column.Block{Base: &slice.Partial})
		}
	}
	for id := range l.recent {
		l.unshare(&l.recent[id])
		for slice := range l.recent[id].In(allTime) {
			blocks = append(blocks, column.Block{Base: &slice.Partial})
		}
	}
	for i := range l.armed {
		l.armed[i].keys, l.armed[i].spare = slices.Clone(l.armed[i].keys), nil
	}
	l.round, l.staleCuts, l.parts, l.spareKeys = round{}, nil, nil, nil
	l.resetTimers()
	return l.ordered.Blocks(blocks)
}

// binAt returns the bin that contains t, as this layout's fixed windows cut time.
func (l *Layout) binAt(t eventtime.Time) *grid.Bin {
	if len(l.Fixed) == 0 {
		return &grid.Uncut
	}
	return l.Grid.At(t)
}

// trailingBin is binAt for the time of an old slice.
func (l *Layout) trailingBin(t eventtime.Time) *grid.Bin {
	if len(l.Fixed) == 0 {
		return &grid.Uncut
	}
	return l.TrailingBin(t)
}
