package column

import (
	"cmp"
	"slices"
)

// Pool hands out the slots of a column in blocks of 1<<bits, and uses them again.
type Pool struct {
	accs     Accumulators
	beside   Array
	top, cap int
	used     int
	free     [32][]Slot

	// AddWaiting, if set, adds the events that have their slots but are not in them yet.
	AddWaiting func()
}

// NewPool returns the pool of an empty column.
func NewPool(accs Accumulators) *Pool { return &Pool{accs: accs} }

// Attach makes an array grow, move and be cleared with the column, in place of
// any other. It may be nil.
func (p *Pool) Attach(beside Array) {
	if p.beside = beside; beside != nil {
		beside.Grow(p.cap)
	}
}

// Alloc returns the first of 1<<bits empty slots.
func (p *Pool) Alloc(bits uint8) Slot {
	p.used += 1 << bits
	if free := &p.free[bits]; len(*free) > 0 {
		base := (*free)[len(*free)-1]
		*free = (*free)[:len(*free)-1]
		return base
	}
	base := p.top
	if p.top += 1 << bits; p.top > p.cap {
		// Large blocks come by the dozen, and copying them would be a fifth of a short job.
		p.cap = max(p.top+p.cap/4, p.top+min(p.cap, 64<<bits), p.top+1<<bits, 32)
		p.accs.Grow(p.cap)
		p.Attach(p.beside)
	}
	return Slot(base)
}

// Free takes back a block, of which only so many leading slots can hold anything.
func (p *Pool) Free(base Slot, bits uint8, filled int32) {
	if p.accs.Clear(base, base+Slot(filled)); p.beside != nil {
		p.beside.Clear(base, base+Slot(filled))
	}
	p.used -= 1 << bits
	p.free[bits] = append(p.free[bits], base)
}

// Move is the Move of the column, and of the array beside it.
func (p *Pool) Move(dst, src, n Slot) {
	p.Settle()
	if p.accs.Move(dst, src, n); p.beside != nil {
		p.beside.Move(dst, src, n)
	}
}

// Absorb is the Absorb of the column.
func (p *Pool) Absorb(dst, src Slot) {
	p.Settle()
	p.accs.Absorb(dst, src)
}

// Settle must come before an accumulator is read or moved in the middle of a batch. Move and Absorb call it.
func (p *Pool) Settle() {
	if p.AddWaiting != nil {
		p.AddWaiting()
	}
}

// Usage returns how many slots there are, and how many of them are handed out.
func (p *Pool) Usage() (slots, used int) { return p.cap, p.used }

// Block is a block in use, by the variable that holds its first slot.
type Block struct {
	Base *Slot
	Bits uint8
}

// Pack moves blocks together, and gives back the memory of all other slots.
func (p *Pool) Pack(blocks []Block) {
	slices.SortFunc(blocks, func(a, b Block) int { return cmp.Compare(*a.Base, *b.Base) })
	p.top = 0
	for _, b := range blocks {
		p.Move(Slot(p.top), *b.Base, 1<<b.Bits)
		*b.Base = Slot(p.top)
		p.top += 1 << b.Bits
	}
	p.cap, p.used = p.top, p.top
	if p.accs.Truncate(p.cap); p.beside != nil {
		p.beside.Truncate(p.cap)
	}
	clear(p.free[:])
}

// Merge returns a new slot with the merge of parts, which are in time order.
func (p *Pool) Merge(parts []Slot) Slot {
	slot := p.Alloc(0)
	p.accs.Fold(slot, parts)
	return slot
}

// Release frees a single slot.
func (p *Pool) Release(slot Slot) { p.Free(slot, 0, 1) }
