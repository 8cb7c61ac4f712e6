package store

import (
	"math/bits"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

// Encode writes s page by page, because the pages fix the order in which
// floats are added. Partials and cursors are caches, and are left out.
func (st *Store) Encode(e *codec.Encoder, s *Series) {
	switch {
	case s.paged():
		e.Len(s.tree.pages.Len())
		for p := s.tree.head; p != nil; p = p.next {
			e.Time(p.from)
			st.encodeRun(e, &p.run)
		}
	case s.Empty():
		e.Len(0)
	default:
		e.Len(1)
		st.encodeRun(e, &s.only)
	}
}

func (st *Store) encodeRun(e *codec.Encoder, r *run) {
	e.Len(int(r.len()))
	for slot := r.begin(); slot < r.end(); slot++ {
		e.Time(st.starts[slot])
		st.accs.Encode(e, slot)
	}
}

// Decode reads a series into an empty s. Its slices must start in valid.
func (st *Store) Decode(d *codec.Decoder, s *Series, valid eventtime.Interval) {
	pages := d.Len()
	if pages == 1 {
		s.only = st.decodeRun(d, valid)
		return
	}
	for unused := eventtime.MinTime; pages > 0 && d.OK(); pages-- {
		from := d.Time()
		r := st.decodeRun(d, eventtime.Interval{Start: max(valid.Start, from), End: valid.End})
		if d.Check(from >= unused, "pages are out of order") {
			tr := s.ensureTree()
			st.addPage(tr, tr.tail, from, r)
			unused = st.starts[r.end()-1] + 1
		}
	}
}

func (st *Store) decodeRun(d *codec.Decoder, valid eventtime.Interval) run {
	n := d.Len()
	if !d.Check(0 < n && n <= pageSize, "a page has a wrong number of slices") {
		return run{}
	}
	r := run{hi: uint8(n), size: 1 << bits.Len(uint(n-1))}
	r.base = st.alloc(r.size)
	st.len += n
	for slot := r.base; slot < r.base+column.Slot(n); slot++ {
		st.starts[slot] = d.Time()
		d.Check(valid.Contains(st.starts[slot]), "slices are out of order")
		valid.Start = st.starts[slot] + 1
		st.accs.Decode(d, slot)
	}
	return r
}
