package store

import "github.com/tidemark/tidemark/internal/base/column"

// touch marks the partials that include a slice as stale.
func (p *page) touch(slot column.Slot) {
	offset := uint8(slot - p.base)
	p.prefixEnd, p.suffixBegin = min(p.prefixEnd, offset), max(p.suffixBegin, offset+1)
	if p.total.fresh {
		p.total.spoil()
		p.edited()
	}
}

// trim marks the partials as stale that the loss of the first slice changes.
func (p *page) trim() {
	p.prefixEnd = 0
	p.total.spoil()
}

// dropPartials precedes a change that moves a page's slices.
func (x *Index) dropPartials(p *page) {
	x.release(&p.prefixes, p.size)
	x.release(&p.suffixes, p.size)
	p.prefixEnd, p.suffixBegin = 0, pageSize
	p.total.spoil()
	p.edited()
}

func (st *Store) combine(dst, left, right column.Slot) {
	st.pair = [2]column.Slot{left, right}
	st.accs.Fold(dst, st.pair[:])
}

// prefix returns the partial of a page from its first slice to slot.
func (st *Store) prefix(p *page, slot column.Slot) column.Slot {
	shift := st.ensure(&p.prefixes, p.size) - p.base
	for next := p.base + column.Slot(max(p.prefixEnd, p.lo)); next <= slot; next++ {
		if next == p.begin() {
			st.accs.FoldRun(next+shift, next, next+1)
		} else {
			st.combine(next+shift, next+shift-1, next)
		}
		p.prefixEnd = uint8(next-p.base) + 1
	}
	return slot + shift
}

// suffix returns the partial of a page from slot to its last slice.
func (st *Store) suffix(p *page, slot column.Slot) column.Slot {
	shift := st.ensure(&p.suffixes, p.size) - p.base
	for next := p.base + column.Slot(min(p.suffixBegin, p.hi)) - 1; next >= slot; next-- {
		if next == p.end()-1 {
			st.accs.FoldRun(next+shift, next, next+1)
		} else {
			st.combine(next+shift, next, next+shift+1)
		}
		p.suffixBegin = uint8(next - p.base)
	}
	return slot + shift
}
