package store

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Store is an Index whose payload is a column of accumulators.
type Store struct {
	Index
	accs  column.Accumulators
	needs column.Needs

	scratch column.Slot
	pair    [2]column.Slot
	parts   []column.Slot
}

// New returns a store for a column with the given needs.
func New(accs column.Accumulators, needs column.Needs) *Store {
	st := &Store{Index: *NewIndex(accs), accs: accs, needs: needs}
	st.scratch = st.alloc(1)
	return st
}

// Touch must precede a change to the slice at a place, unless it has had one
// since the last Read that included it.
func (at Pos) Touch() {
	if at.page != nil {
		at.page.touch(at.Slot)
	}
}

// Drop deletes the slice at a place, and returns the place of the next.
func (st *Store) Drop(s *Series, at Pos) Pos {
	if st.needs.Views {
		for _, view := range st.ViewsOver(s, at) {
			st.accs.Leave(view, at.Slot)
		}
	}
	next := st.Remove(s, at)
	if !next.OK() && s.tree != nil && s.Empty() {
		st.forgetAll(s)
		s.tree = nil
	}
	return next
}

// Coalesce merges the slice at a place into the one before it, and returns the
// place of the next.
func (st *Store) Coalesce(s *Series, at Pos) Pos {
	prev := s.Prev(at)
	if st.needs.Views && s.tree != nil {
		for _, c := range s.tree.cursors {
			switch had, has := c.viewed.Contains(st.Start(at)), c.viewed.Contains(st.Start(prev)); {
			case had && !has:
				st.accs.Leave(c.view, at.Slot)
			case has && !had:
				st.accs.Enter(c.view, at.Slot)
			}
		}
	}
	prev.Touch()
	st.accs.Absorb(prev.Slot, at.Slot)
	return st.Remove(s, at)
}

// Hold returns an empty leaf that is in no series yet. It counts as a slice.
func (st *Store) Hold() column.Slot {
	st.len++
	return st.alloc(1)
}

// Settle moves a held leaf into the slice at a place, which no view includes.
func (st *Store) Settle(held column.Slot, at Pos) {
	at.Touch()
	st.accs.Absorb(at.Slot, held)
	st.recycle(held, 1)
	st.len--
}

// Discard frees a held leaf.
func (st *Store) Discard(held column.Slot) {
	st.release(&held, 1)
	st.len--
}

// Has reports whether a slice starts in span.
func (x *Index) Has(s *Series, span eventtime.Interval) bool {
	return x.Start(x.Ceil(s, span.Start)) < span.End
}

// Lower moves the start of the slice at a place back, to a time after the start
// of the one before. It declines if that would change its page or its views.
func (st *Store) Lower(at Pos, start eventtime.Time) bool {
	if st.needs.Views || at.page != nil && start < at.page.from {
		return false
	}
	st.starts[at.Slot] = start
	return true
}
