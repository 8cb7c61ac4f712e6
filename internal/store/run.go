package store

import (
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
)

// run is a block of slots, of which those at offsets [lo, hi) are slices in time order.
type run struct {
	base         column.Slot
	lo, hi, size uint8
}

func (r *run) begin() column.Slot { return r.base + column.Slot(r.lo) }
func (r *run) end() column.Slot   { return r.base + column.Slot(r.hi) }
func (r *run) len() uint8         { return r.hi - r.lo }

// seek returns the first slot of r that starts at or after t, or r.end(). It
// scans from near: a run is short, and most searches end within a step.
func (a *arena) seek(r *run, near column.Slot, t eventtime.Time) column.Slot {
	starts := a.starts[r.begin():r.end()]
	i := min(max(int(near-r.begin()), 0), len(starts))
	for i > 0 && starts[i-1] >= t {
		i--
	}
	for i < len(starts) && starts[i] < t {
		i++
	}
	return r.begin() + column.Slot(i)
}

// open makes an empty slice at position i of a run of fewer than pageSize.
func (a *arena) open(r *run, i uint8, start eventtime.Time) column.Slot {
	switch {
	case i == 0 && r.lo > 0:
		r.lo--
	case r.hi == r.size:
		a.repack(r)
		fallthrough
	default:
		at := r.begin() + column.Slot(i)
		a.move(at+1, at, r.end()-at)
		r.hi++
	}
	slot := r.begin() + column.Slot(i)
	a.starts[slot] = start
	return slot
}

// repack makes room at the end of r. It grows a run that is nearly full, or
// else every new slice would shift all the others.
func (a *arena) repack(r *run) {
	if n := r.len(); r.size < pageSize && n >= r.size-r.size/8 {
		a.resize(r, max(2*r.size, 1))
	} else {
		a.move(r.base, r.begin(), column.Slot(n))
		r.lo, r.hi = 0, n
	}
}

func (a *arena) resize(r *run, size uint8) {
	resized := run{base: a.alloc(size), hi: r.len(), size: size}
	if r.size > 0 {
		a.move(resized.base, r.begin(), column.Slot(r.len()))
		a.recycle(r.base, r.size)
	}
	*r = resized
}

// close removes a slice from r.
func (a *arena) close(r *run, slot column.Slot) {
	a.payload.Clear(slot, slot+1)
	if slot == r.begin() {
		r.lo++
	} else {
		a.move(slot, slot+1, r.end()-slot-1)
		if r.hi--; r.len() <= r.size/8 {
			a.resize(r, r.size/4)
		}
	}
	if r.len() == 0 {
		a.recycle(r.base, r.size)
		*r = run{}
	}
}
