package bytime

import (
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// Merge implements aggstore.Merger. Each key's accumulators are merged from left to right, so floats round as in a
// Fold of that key alone.
func (ss *stripes) Merge(parts []stripeID) stripeID {
	if key, ok := ss.loneKey(parts); ok {
		return ss.mergeLone(key, parts)
	}
	id := ss.open(ss.bitsForAll(parts))
	into := &ss.all[id]
	if len(parts) >= 2 && ss.fitsWhole(into, parts[0]) && ss.fitsWhole(into, parts[1]) {
		ss.mergeDense(into, &ss.all[parts[0]], &ss.all[parts[1]])
		parts = parts[2:]
	}
	for _, part := range parts {
		if into.dense() && ss.fitsWhole(into, part) {
			ss.mergeDense(into, into, &ss.all[part])
			continue
		}
		for key, from := range ss.each(part) {
			to, _ := ss.ensure(into, key)
			ss.accs.Merge(to, to, from, 1)
		}
	}
	return id
}

// loneKey returns the only key of all parts, if they have just one.
func (ss *stripes) loneKey(parts []stripeID) (keys.ID, bool) {
	top := ss.all[parts[0]].top
	for _, part := range parts {
		if s := &ss.all[part]; s.count != 1 || s.top != top {
			return keys.None, false
		}
	}
	return top - 1, true
}

// mergeLone merges stripes that have only one key, with one call of the column instead of one for each part.
func (ss *stripes) mergeLone(key keys.ID, parts []stripeID) stripeID {
	id, slots := ss.open(0), ss.slots[:0]
	for _, part := range parts {
		slots = append(slots, ss.all[part].home(key))
	}
	into := &ss.all[id]
	ss.claim(into, key, into.base)
	ss.accs.Fold(into.base, slots)
	ss.slots = slots
	return id
}

func (ss *stripes) fitsWhole(into *stripe, part stripeID) bool {
	return ss.all[part].dense() && ss.all[part].top <= into.size()
}

// bitsForAll returns log2 of the size of a stripe that can hold the keys of all parts.
func (ss *stripes) bitsForAll(parts []stripeID) uint8 {
	var top, denseTop keys.ID
	var denseBits uint8
	for _, part := range parts {
		s := &ss.all[part]
		if top = max(top, s.top); s.dense() && s.top > denseTop {
			denseTop, denseBits = s.top, s.bits
		}
	}
	if top <= 1<<denseBits {
		return denseBits
	}
	count := int32(0)
	for i, part := range parts {
		for key := range ss.each(part) {
			if !ss.inAny(parts[:i], key) {
				count++
			}
		}
	}
	return bitsFor(count, top)
}

func (ss *stripes) inAny(parts []stripeID, id keys.ID) bool {
	for _, part := range parts {
		if _, found := ss.find(&ss.all[part], id); found {
			return true
		}
	}
	return false
}

// mergeDense sets into to the merge of a and then b. into must be empty, or be a.
func (ss *stripes) mergeDense(into, a, b *stripe) {
	both, longer := min(a.top, b.top), a
	if b.top > a.top {
		longer = b
	}
	if into == a {
		both, longer = b.top, b // a's slots beyond its top are empty
	}
	ss.accs.Merge(into.base, a.base, b.base, int(both))
	if rest, from := into.base+column.Slot(both), longer.base+column.Slot(both); longer.top > both {
		ss.accs.Merge(rest, rest, from, int(longer.top-both))
		copy(ss.owners.At[rest:][:longer.top-both], ss.owners.At[from:])
	}
	owners, first, second := ss.owners.Sides(into.base, a.base, b.base, int(both))
	count := a.count + b.count
	for i := range owners {
		count += (first[i] & second[i]) >> 31 // subtracts 1 for a key that is in both
		owners[i] = first[i] | second[i]
	}
	into.count, into.top = count, max(a.top, b.top)
}
