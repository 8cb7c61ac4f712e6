// Package bykey is the layout for any job: each key has its own slices. Sessions and the
// windows of package inorder need that, since their edges differ from key to key.
// So do functions that keep their values, empty windows, and ids.
package bykey

import (
	"slices"

	"github.com/tidemark/tidemark/aggstore"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer/internal/inorder"
	"github.com/tidemark/tidemark/slicer/internal/keys"
	"github.com/tidemark/tidemark/slicer/internal/layout"
	"github.com/tidemark/tidemark/slicer/internal/timers"
)

// Layout implements layout.Layout.
type Layout struct {
	*layout.State
	shortcuts []shortcut // by key
	ordered   *inorder.Windows

	visits, wakes timers.Queue // of keys
	closings      timers.Queue // of fixed definitions with armed keys, by the end of their window
	armed         []armedKeys  // by index

	// These follow from the definitions.
	sessionDefs []*layout.Definition // in the order of key.sessions
	fixedSet    []uint64             // of indexes
	shortestGap eventtime.Time       // or 0
	noShortcuts bool                 // every event needs more than its slot

	round     round
	staleCuts []eventtime.Time // former session starts of the key at hand
	parts     []column.Slot
	spareKeys []*key
}

// key is the state of one key.
type key struct {
	slices   series
	sessions []sessionList
	wakeAt   eventtime.Time
	armed    uint64 // bit i: the key is in the armed list of definition i
	extra    *extra

	// Most keys need no more room than this, and so lie in one piece.
	firstSlices   [2]slice
	firstList     [1]sessionList
	firstSessions [2]session
}

// extra is the state that only some jobs need.
type extra struct {
	armed []uint64 // continues key.armed
	seen  *seen
	gaps  []gapState // by definition index
}

func (k *key) ensureExtra() *extra {
	if k.extra == nil {
		k.extra = new(extra)
	}
	return k.extra
}

func (k *key) hasGaps() bool { return k.extra != nil && k.extra.gaps != nil }

// hasOnlySlices reports whether a key needs nothing but its slices, its ids aside.
func (l *Layout) hasOnlySlices(id keys.ID) bool {
	k := l.key(id)
	return !l.ordered.Has(id) && !k.hasGaps() && !slices.ContainsFunc(k.sessions, sessionList.matters)
}

// New returns the layout of a state. Its keys, if there are any, have no slices yet.
func New(s *layout.State) *Layout {
	l := &Layout{State: s}
	l.ordered = inorder.New(s, l)
	l.arrange()
	l.shortcuts = make([]shortcut, s.Keys.Top())
	for id := range l.shortcuts {
		l.shortcuts[id] = noShortcut(nil, unset)
	}
	for id := range s.Keys.Each {
		l.shortcuts[id].key = l.newKey()
	}
	return l
}

func (l *Layout) key(id keys.ID) *key { return l.shortcuts[id].key }

func (l *Layout) isLive(id keys.ID) bool {
	return uint(id) < uint(len(l.shortcuts)) && l.key(id) != nil
}

func (l *Layout) newKey() (k *key) {
	if n := len(l.spareKeys); n > 0 {
		k, l.spareKeys = l.spareKeys[n-1], l.spareKeys[:n-1]
	} else {
		k = new(key)
	}
	k.wakeAt, k.slices.Tree, k.sessions = unset, aggstore.TreeIn(k.firstSlices[:]), k.firstList[:0]
	for i := range l.sessionDefs {
		if k.sessions = append(k.sessions, sessionList{expiredEnd: eventtime.MinTime}); i == 0 {
			k.sessions[0].live = aggstore.TreeIn(k.firstSessions[:])
		}
	}
	return k
}

func (l *Layout) addKey() { l.shortcuts = keys.Append(l.shortcuts, noShortcut(l.newKey(), unset)) }

func (l *Layout) admit() keys.ID {
	l.addKey()
	return l.Keys.Admit()
}

func (l *Layout) forget(id keys.ID) {
	const mostSpare = 1024
	if k := l.key(id); len(l.spareKeys) < mostSpare {
		*k, l.spareKeys = key{}, append(l.spareKeys, k)
	}
	l.shortcuts[id] = noShortcut(nil, unset)
	l.Keys.Forget(id)
}

// Adopt moves in an accumulator of another layout. Resume must follow the last.
func (l *Layout) Adopt(id keys.ID, start eventtime.Time, leaf column.Slot) {
	l.Pool.Absorb(l.key(id).slices.Insert(start, l.Pool.Alloc(0)).Partial, leaf)
}

func (l *Layout) arrange() {
	l.sessionDefs, l.shortestGap = l.Sessions, 0
	l.noShortcuts = l.Needs.Views || l.Holds() || l.Rules.IDs || l.Silent > 0
	l.fixedSet = make([]uint64, (len(l.All)+63)/64)
	l.armed = append(l.armed, make([]armedKeys, len(l.All)-len(l.armed))...)
	for _, d := range l.Fixed {
		l.fixedSet[d.Index/64] |= 1 << (d.Index % 64)
	}
	for i, d := range l.Sessions {
		if i == 0 || d.Shape.Size < l.shortestGap {
			l.shortestGap = d.Shape.Size
		}
	}
}

// Redefine implements layout.Layout.
func (l *Layout) Redefine(d *layout.Definition) {
	for id := range l.Keys.Each {
		l.open(id)
	}
	l.ordered.Redefine(d)
	position := slices.Index(l.sessionDefs, d)
	l.arrange()
	l.armed[d.Index] = armedKeys{}
	for id := range l.Keys.Each {
		switch k := l.key(id); {
		case d.Removed:
			l.remove(id, d, position)
		case d.Shape.Kind == shape.Session && !d.InOrder:
			k.sessions = append(k.sessions, sessionList{expiredEnd: eventtime.MinTime})
		}
		if l.isLive(id) {
			l.visitAt(id, nextAdvance) // slices may now be merged at other times
		}
	}
}

// remove frees what a key holds for a definition, whose position among the sessions is given.
func (l *Layout) remove(id keys.ID, d *layout.Definition, position int) {
	k := l.key(id)
	if k.disarm(d); len(l.Fixed) == 0 {
		k.wakeAt = unset
	}
	l.unshare(&k.slices)
	if position >= 0 {
		l.removeSessions(k, position)
	}
	l.removeGaps(k, int(d.Index))
	l.expireSeen(id, true)
	if d.Shape.Fixed() && len(l.Fixed) == 0 {
		l.uncutSessions(k)
	}
	l.expire(id)
}

// Resume implements layout.Layout.
func (l *Layout) Resume() {
	closed, _ := l.Settled()
	l.ordered.Resume()
	for id := range l.Keys.Each {
		if l.Stage == layout.Closing {
			l.round.visited = append(l.round.visited, id)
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
		l.visitAt(id, nextAdvance)
	}
}

// Renumber implements layout.Layout.
func (l *Layout) Renumber(n keys.Renumbering) {
	l.shortcuts = keys.Reorder(l.shortcuts, n)
	l.ordered.Renumber(n)
	for i := range l.armed {
		a := &l.armed[i]
		for j, id := range a.keys {
			a.keys[j] = n.New[id]
		}
	}
	l.resetTimers()
}

// Blocks implements layout.Layout.
func (l *Layout) Blocks() (blocks []column.Block) {
	for id := range l.Keys.Each {
		k := l.open(id)
		l.unshare(&k.slices)
		for slice := range k.slices.In(allTime) {
			blocks = append(blocks, column.Block{Base: &slice.Partial})
		}
		for i := 0; k.hasGaps() && i < len(k.extra.gaps); i++ {
			g := &k.extra.gaps[i]
			if l.Vacate(&g.next.slot); g.previous.slot != layout.NoSlot {
				blocks = append(blocks, column.Block{Base: &g.previous.slot})
			}
		}
	}
	for i := range l.armed {
		l.armed[i].keys, l.armed[i].spare = slices.Clone(l.armed[i].keys), nil
	}
	l.round, l.staleCuts, l.parts = round{}, nil, nil
	l.resetTimers()
	return l.ordered.Blocks(blocks)
}
