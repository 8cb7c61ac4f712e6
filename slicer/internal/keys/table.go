// Package keys numbers the user's keys, so that the layouts need no type parameters.
//
// The table is written by hand because a batch of lookups in it can overlap
// their waits for memory, and because a short key is compared without a look at
// the stored key's own bytes. FIGURES
package keys

import (
	"fmt"
	"reflect"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// Table finds the number of a key, by linear probing. It never deletes: a
// forgotten key is found with its old number until the next renumbering.
type Table[K comparable] struct {
	Roster
	// A slot is 0, or id+1 in the bits of the mask and the key's hash in the others.
	slots  []uint32
	prints []fingerprint // by id
	keys   []K           // by id
	printer
	// mayBeUnhashable: K holds an interface, whose value could make a hash panic.
	mayBeUnhashable bool
	batch           *batch
}

// MostAtOnce is the most keys that FindEach takes.
const MostAtOnce = 256

type batch struct {
	prints [MostAtOnce]fingerprint
	hashes [MostAtOnce]uint32
}

// NewTable returns an empty table.
func NewTable[K comparable]() Table[K] {
	t := reflect.TypeFor[K]()
	return Table[K]{slots: make([]uint32, 8), printer: newPrinter(t), mayBeUnhashable: column.Holds(t, reflect.Interface)}
}

// Key returns the key with a number.
func (t *Table[K]) Key(id ID) K { return t.keys[id] }

// Check says why a key could never be found again, if that is so.
func (t *Table[K]) Check(key K) error {
	if t.mayBeUnhashable && !hashable(key) {
		return fmt.Errorf("%v cannot be compared", key)
	}
	if same := key; key != same {
		return fmt.Errorf("%v does not equal itself", key)
	}
	return nil
}

// Find returns the last number that a key had, or None.
func (t *Table[K]) Find(key K) ID {
	p := t.print(key)
	_, id := t.probe(key, p, t.hash(p))
	return id
}

// probe returns a key's slot and number, or the empty slot that ended the search.
func (t *Table[K]) probe(key K, p fingerprint, hash uint32) (uint32, ID) {
	slots := t.slots
	mask := uint32(len(slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		slot := slots[i]
		if slot == 0 {
			return i, None
		}
		if id := slot&mask - 1; (slot^hash)&^mask == 0 && t.prints[id] == p && (p.exact() || t.keys[id] == key) {
			return i, ID(id)
		}
	}
}

// FindEach is Find for each of keys.
func (t *Table[K]) FindEach(keys []K, ids []ID) {
	if t.batch == nil {
		t.batch = new(batch)
	}
	prints, hashes, ids := t.batch.prints[:len(keys)], t.batch.hashes[:len(keys)], ids[:len(keys)]
	slots, mask := t.slots, uint32(len(t.slots)-1)
	for i, key := range keys {
		p := t.print(key)
		hash := t.hash(p)
		prints[i], hashes[i], ids[i] = p, hash, ID(hash&mask)
	}
	const cached = 1 << 13 // slots, and their prints
	if len(slots) > cached {
		simd.Prefetch(slots, ids)
	}
	for i, home := range ids {
		ids[i] = ID(slots[home]&mask) - 1
	}
	if len(slots) > cached {
		simd.Prefetch(t.prints, ids)
	}
	for i, id := range ids {
		if p := prints[i]; uint(id) >= uint(len(t.prints)) || t.prints[id] != p || !p.exact() {
			_, ids[i] = t.probe(keys[i], p, hashes[i])
		}
	}
}

// Name gives a key the number that was admitted last.
func (t *Table[K]) Name(key K) {
	p, id := t.print(key), len(t.keys)
	if t.keys, t.prints = append(t.keys, key), append(t.prints, p); slotsFor(len(t.keys)) > len(t.slots) {
		t.rehash(2 * len(t.slots))
		return
	}
	hash := t.hash(p)
	i, _ := t.probe(key, p, hash)
	t.slots[i] = hash&^uint32(len(t.slots)-1) | uint32(id+1)
}

// slotsFor keeps a small table so empty that hardly a lookup mispredicts.
func slotsFor(keys int) int { return max(2*keys, min(16*keys, 4096)) }

func (t *Table[K]) rehash(size int) {
	slots, mask := make([]uint32, size), uint32(size-1)
	for id := range t.Each {
		hash := t.hash(t.prints[id])
		i := hash & mask
		for slots[i] != 0 {
			i = (i + 1) & mask
		}
		slots[i] = hash&^mask | uint32(id+1)
	}
	t.slots = slots
}

// Renumber drops the forgotten keys.
func (t *Table[K]) Renumber() Renumbering {
	n, size := t.renumber(), 8
	t.keys, t.prints = Reorder(t.keys, n), Reorder(t.prints, n)
	for size < slotsFor(n.room()) {
		size *= 2
	}
	t.rehash(size)
	return n
}
