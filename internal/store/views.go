package store

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// slide moves a cursor's view to span, paying only for the slices that differ.
func (st *Store) slide(s *Series, c *cursor, span eventtime.Interval) column.Slot {
	view, old := st.ensure(&c.view, 1), c.viewed
	c.viewed = span
	if old.End <= span.Start || span.End <= old.Start || old.Start == old.End {
		st.accs.Clear(view, view+1)
		st.each(s, span, view, st.accs.Enter)
		return view
	}
	st.each(s, eventtime.Interval{Start: old.Start, End: span.Start}, view, st.accs.Leave)
	st.each(s, eventtime.Interval{Start: span.End, End: old.End}, view, st.accs.Leave)
	st.each(s, eventtime.Interval{Start: span.Start, End: old.Start}, view, st.accs.Enter)
	st.each(s, eventtime.Interval{Start: old.End, End: span.End}, view, st.accs.Enter)
	return view
}

func (st *Store) each(s *Series, span eventtime.Interval, view column.Slot, apply func(view, leaf column.Slot)) {
	if span.Start >= span.End {
		return
	}
	for at := st.Ceil(s, span.Start); st.Start(at) < span.End; at = s.Next(at) {
		apply(view, at.Slot)
	}
}

// ViewsOver returns the views that follow the slice at a place: an event that
// is added to the slice must be added to them too. The list is valid until the
// store is next used.
func (st *Store) ViewsOver(s *Series, at Pos) []column.Slot {
	st.parts = st.parts[:0]
	if s.tree != nil {
		for i := range s.tree.cursors {
			if c := &s.tree.cursors[i]; c.viewed.Contains(st.starts[at.Slot]) {
				st.parts = append(st.parts, c.view)
			}
		}
	}
	return st.parts
}
