// Package keys numbers the user's keys, so that the layouts need no type parameters.
//
// The table is written by hand because a batch of lookups in it can overlap
// their waits for memory, and because a short key is compared without a look at
// the stored key's own bytes. BenchmarkFind, in ns for a string of 12 bytes on an AMD EPYC (Zen 3):
//
//	keys       FindEach  Find  Go's map
//	100        11        14    27
//	10,000     25        27    60
//	1,000,000  73        207   677
package keys

import (
	"reflect"
	"unsafe"

	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/inspect"
	"github.com/tidemark/tidemark/internal/base/simd"
)

// Table finds the number of a key. It never deletes: a forgotten key is found
// with its old number until the next renumbering.
type Table[K comparable] struct {
	index
	Roster
	inspect.Keys[K]
	keys []K // by id
	// last is the key that was last found, if lastID is not None. A stream often has just one.
	last   K
	lastID ID
	batch  *[MostAtOnce]fingerprint
}

// MostAtOnce is the most keys that FindEach takes.
const MostAtOnce = 256

// NewTable returns an empty table.
func NewTable[K comparable]() Table[K] {
	return Table[K]{index: index{slots: slotsFor(0), printer: newPrinter(reflect.TypeFor[K]())}, Keys: inspect.KeysOf[K](), lastID: None}
}

// Key returns the key with a number.
func (t *Table[K]) Key(id ID) K { return t.keys[id] }

// AppendKeys appends the keys with some numbers.
func (t *Table[K]) AppendKeys(to []K, ids []ID) []K {
	to = drive.Extend(to, len(ids))
	from, into := t.keys, to[len(to)-len(ids):]
	for i, id := range ids {
		into[i] = from[id]
	}
	return to
}

// Warm starts to bring some keys into the processor's cache.
func (t *Table[K]) Warm(ids []ID) { simd.Prefetch(t.keys, ids) }

// Again returns the number of a key that is quicker to compare than to find, if
// it is the last one found. Otherwise it returns None.
func (t *Table[K]) Again(key K) ID {
	if unsafe.Sizeof(key) <= 8 && key == t.last {
		return t.lastID
	}
	return None
}

// Find returns the last number that a key had, or None.
func (t *Table[K]) Find(key K) ID {
	if unsafe.Sizeof(key) == unsafe.Sizeof("") && t.isString {
		if id, exact := t.findString(*(*string)(unsafe.Pointer(&key))); exact || id == None || t.keys[id] == key {
			return id
		}
	}
	p := t.print(key)
	id := t.find(p)
	if id != None && !p.exact() && t.keys[id] != key {
		_, id = t.search(key, p)
	}
	if unsafe.Sizeof(key) <= 8 {
		t.last, t.lastID = key, id
	}
	return id
}

// search returns a key's slot and number, or the empty slot that it would take.
func (t *Table[K]) search(key K, p fingerprint) (uint32, ID) {
	hash := t.hash(p)
	for from := hash; ; {
		i, id := t.next(p, hash, from)
		if id == None || p.exact() || t.keys[id] == key {
			return i, id
		}
		from = i + 1
	}
}

// FindEach is Find for each of keys.
func (t *Table[K]) FindEach(keys []K, ids []ID) {
	if t.batch == nil {
		t.batch = new([MostAtOnce]fingerprint)
	}
	prints := t.batch[:len(keys)]
	if t.printEach(keys, prints); t.findEach(prints, ids) {
		return
	}
	for i, key := range keys {
		if ids[i] != None && !prints[i].exact() && t.keys[ids[i]] != key {
			_, ids[i] = t.search(key, prints[i])
		}
	}
}

// Name gives a key the number that was admitted last.
func (t *Table[K]) Name(key K) {
	p, id := t.print(key), ID(len(t.keys))
	t.keys, t.prints, t.lastID = Append(t.keys, key), Append(t.prints, p), None
	if slotsNeeded(len(t.keys)) > len(t.slots) {
		t.slots = slotsFor(len(t.keys))
		t.relist(&t.Roster)
		return
	}
	i, _ := t.search(key, p)
	t.put(i, t.hash(p), id)
}

// Renumber drops the forgotten keys. Unless it is to shrink, it keeps their room for others.
func (t *Table[K]) Renumber(shrink bool) Renumbering {
	n := t.renumber(shrink)
	t.keys, t.prints, t.lastID = Reorder(t.keys, n), Reorder(t.prints, n), None
	// Clearing must not cost much more than the keys that have paid for it.
	if shrink || len(t.slots) > 64*slotsNeeded(len(n.New)) {
		t.slots = slotsFor(len(t.keys))
	}
	clear(t.slots)
	t.relist(&t.Roster)
	return n
}
