package keys

import (
	"math/bits"

	"github.com/tidemark/tidemark/internal/base/simd"
)

// index is a hash table from fingerprint to ID, with linear probing.
type index struct {
	// A slot is 0 if it is empty. Otherwise it has id+1 in the bits of mask(), and part of the hash in the others.
	slots  []uint32
	prints []fingerprint // by id
	printer
}

func (x *index) mask() uint32 { return uint32(len(x.slots) - 1) }

// next continues a search from slot i. It returns the first slot that is empty or has the fingerprint, and the ID
// in it, or None.
func (x *index) next(p fingerprint, hash, i uint32) (uint32, ID) {
	for mask := x.mask(); ; i++ {
		slot := x.slots[i&mask]
		if slot == 0 {
			return i & mask, None
		}
		if id := slot&mask - 1; slot^hash <= mask && x.prints[id] == p {
			return i & mask, ID(id)
		}
	}
}

func (x *index) find(p fingerprint) ID {
	hash := x.hash(p)
	_, id := x.next(p, hash, hash)
	return id
}

// findString fingerprints and finds a string in one call, since most keys are strings.
func (x *index) findString(s string) (id ID, exact bool) {
	var p fingerprint
	if isTwoWords(s) {
		p = twoWords(s)
	} else {
		p = x.printString(s)
	}
	hash := x.hash(p)
	_, id = x.next(p, hash, hash)
	return id, p.exact()
}

// findEach is find for each of prints. It reports whether all are exact.
func (x *index) findEach(prints []fingerprint, ids []ID) (exact bool) {
	const cached = 1 << 13 // an index with this many slots stays in the CPU cache
	ids = ids[:len(prints)]
	if len(x.slots) > cached {
		x.prefetch(prints, ids)
	}
	var all uint64
	for i, p := range prints {
		hash := x.hash(p)
		_, ids[i] = x.next(p, hash, hash)
		all |= p.high
	}
	return fingerprint{high: all}.exact()
}

// prefetch prefetches the slots and fingerprints that findEach will read, so that the cache misses overlap.
// positions is scratch space.
func (x *index) prefetch(prints []fingerprint, positions []int32) {
	slots, mask, positions := x.slots, x.mask(), positions[:len(prints)]
	for i, p := range prints {
		positions[i] = int32(x.hash(p) & mask)
	}
	simd.Prefetch(slots, positions)
	for i, home := range positions {
		positions[i] = int32(slots[home]&mask) - 1
	}
	simd.Prefetch(x.prints, positions)
}

func (x *index) put(i, hash uint32, id ID) { x.slots[i] = hash&^x.mask() | uint32(id+1) }

// slotsNeeded returns the least size of the index. A small index is kept very sparse, so that lookups seldom
// collide and mispredict a branch.
func slotsNeeded(keys int) int { return max(2*keys, min(16*keys, 4096), 8) }

func slotsFor(keys int) []uint32 { return make([]uint32, 1<<bits.Len(uint(slotsNeeded(keys)-1))) }

// relist puts the live keys into empty slots.
func (x *index) relist(r *Roster) {
	for id := range r.Each {
		hash := x.hash(x.prints[id])
		i := hash & x.mask()
		for x.slots[i] != 0 {
			i = (i + 1) & x.mask()
		}
		x.put(i, hash, id)
	}
}
