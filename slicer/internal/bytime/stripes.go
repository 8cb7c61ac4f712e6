package bytime

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/keys"
)

// stripe is a block of slots, with one accumulator for each key that has an event in a slice.
//
// It is a hash table in which a key's home slot is its ID modulo the size. If the block is large enough for its
// greatest ID, the stripe is dense: every key is at home, and two such stripes merge in one loop. A sparse stripe
// is only about as large as its number of keys.
type stripe struct {
	base  column.Slot
	count int32
	top   keys.ID // greater than the ID of each of its keys
	bits  uint8
}

func (s *stripe) size() int32 { return 1 << (s.bits & 31) }
func (s *stripe) dense() bool { return s.top <= s.size() }

// filled returns how many leading slots may be in use.
func (s *stripe) filled() int32 { return min(s.top, s.size()) }

func (s *stripe) home(id keys.ID) column.Slot { return s.base + column.Slot(id&(s.size()-1)) }

// hasRoom reports whether a key can be added without a larger block.
func (s *stripe) hasRoom(id keys.ID) bool {
	return max(s.top, id+1) <= s.size() || s.count < sparseRoom(s.size())
}

func sparseRoom(size int32) int32 { return size - size/4 }

// bitsFor returns log2 of the size of a stripe for count keys with IDs below top. It picks a dense stripe if that
// is at most twice as large as a sparse one.
func bitsFor(count int32, top keys.ID) uint8 {
	sparse, dense := uint8(0), uint8(bits.Len32(uint32(max(top, 1)-1)))
	for sparseRoom(1<<sparse) < count {
		sparse++
	}
	if dense <= sparse+1 {
		return dense
	}
	return sparse
}

type stripeID int32

// stripes holds the stripes of all slices and partials.
type stripes struct {
	all []stripe
	// owners has, for each slot, the bitwise complement of its key's ID, or 0 if the slot is free.
	owners column.Slab[keys.ID]
	spare  []stripeID
	slots  []column.Slot
	pool   *column.Pool
	accs   column.Accumulators
}

func (ss *stripes) open(bits uint8) stripeID {
	s := stripe{base: ss.pool.Alloc(bits), bits: bits}
	if n := len(ss.spare); n > 0 {
		id := ss.spare[n-1]
		ss.all[id], ss.spare = s, ss.spare[:n-1]
		return id
	}
	ss.all = append(ss.all, s)
	return stripeID(len(ss.all) - 1)
}

// Release implements aggstore.Merger.
func (ss *stripes) Release(id stripeID) {
	ss.free(&ss.all[id])
	ss.spare = append(ss.spare, id)
}

func (ss *stripes) free(s *stripe) { ss.pool.Free(s.base, s.bits, s.filled()) }

// find returns a key's slot in s. Without one, it returns the slot that the key
// would take if s has room for it.
func (ss *stripes) find(s *stripe, id keys.ID) (slot column.Slot, found bool) {
	// IDs come in runs, which would cluster under linear probing.
	at, step := id, int32(uint32(id)*0x9e3779b9>>7|1)
	for range s.size() {
		slot = s.home(at)
		if owner := ss.owners.At[slot]; owner == ^id || owner == 0 || s.dense() && !s.hasRoom(id) {
			return slot, owner == ^id
		}
		at += step
	}
	return slot, false
}

// claim gives a key the slot that find returned.
func (ss *stripes) claim(s *stripe, id keys.ID, slot column.Slot) {
	ss.owners.At[slot], s.count, s.top = ^id, s.count+1, max(s.top, id+1)
}

// ensure returns a key's slot in s, and whether it was added. It grows s if necessary.
func (ss *stripes) ensure(s *stripe, id keys.ID) (slot column.Slot, added bool) {
	slot, found := ss.find(s, id)
	if found {
		return slot, false
	}
	if !s.hasRoom(id) {
		ss.rebuild(s, bitsFor(s.count+1, max(s.top, id+1)), nil)
		slot, _ = ss.find(s, id)
	}
	ss.claim(s, id, slot)
	return slot, true
}

// renumber gives a stripe's keys new numbers.
func (ss *stripes) renumber(id stripeID, newIDs []keys.ID) {
	top := keys.ID(0)
	for key := range ss.each(id) {
		top = max(top, newIDs[key]+1)
	}
	ss.rebuild(&ss.all[id], bitsFor(ss.all[id].count, top), newIDs)
}

// rebuild moves s to a new block. If newIDs is not nil, it also renumbers the keys.
func (ss *stripes) rebuild(s *stripe, bits uint8, newIDs []keys.ID) {
	old := *s
	*s = stripe{base: ss.pool.Alloc(bits), bits: bits}
	if newIDs == nil && old.dense() && old.top <= s.size() {
		ss.pool.Move(s.base, old.base, column.Slot(old.top))
		s.count, s.top = old.count, old.top
	} else {
		for id, from := range ss.entries(old) {
			if newIDs != nil {
				id = newIDs[id]
			}
			to, _ := ss.find(s, id)
			ss.pool.Move(to, from, 1)
			ss.claim(s, id, to)
		}
	}
	ss.free(&old)
}

// each yields a stripe's keys and their slots. The keys are in order if it is dense.
func (ss *stripes) each(id stripeID) iter.Seq2[keys.ID, column.Slot] { return ss.entries(ss.all[id]) }

func (ss *stripes) entries(s stripe) iter.Seq2[keys.ID, column.Slot] {
	return func(yield func(keys.ID, column.Slot) bool) {
		for slot := s.base; slot < s.base+column.Slot(s.filled()); slot++ {
			if owner := ss.owners.At[slot]; owner != 0 && !yield(^owner, slot) {
				return
			}
		}
	}
}

// among calls found for each of ids that the stripe has, with its position in ids and its slot. ids must be
// sorted. It iterates over ids or over the stripe, whichever is shorter.
func (ss *stripes) among(id stripeID, ids []keys.ID, found func(int, column.Slot)) {
	if s := &ss.all[id]; len(ids) <= int(s.count) {
		for i, key := range ids {
			if slot, ok := ss.find(s, key); ok {
				found(i, slot)
			}
		}
		return
	}
	for key, slot := range ss.each(id) {
		if key < ids[0] || key > ids[len(ids)-1] {
			continue
		}
		if i, ok := slices.BinarySearch(ids, key); ok {
			found(i, slot)
		}
	}
}

// slotsOf appends a key's slot in each of the stripes that have one.
func (ss *stripes) slotsOf(slots []column.Slot, id keys.ID, parts []stripeID) []column.Slot {
	for _, part := range parts {
		if slot, found := ss.find(&ss.all[part], id); found {
			slots = append(slots, slot)
		}
	}
	return slots
}
