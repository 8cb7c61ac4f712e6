// Package keys maps the user's keys to small integer IDs, so that the layouts need no type parameters, and can
// keep per-key state in slices.
//
// It has its own hash table for two reasons. A batch of lookups can overlap its cache misses, and a short key is
// compared without reading the stored key's bytes. BenchmarkFind gives these times, in ns, for strings of 12 bytes
// on an AMD EPYC (Zen 3):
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

// Table maps keys to IDs and back. A forgotten key is still found, with its old ID, until the next renumbering, so
// check IsLive.
type Table[K comparable] struct {
	index
	Roster
	inspect.Keys[K]
	keys []K // by id
	// last is the key that was last found, unless lastID is None. It speeds up a stream that has only one key.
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

// Key returns the key with an ID.
func (t *Table[K]) Key(id ID) K { return t.keys[id] }

// AppendKeys appends the keys with the given IDs.
func (t *Table[K]) AppendKeys(to []K, ids []ID) []K {
	to = drive.Extend(to, len(ids))
	from, into := t.keys, to[len(to)-len(ids):]
	for i, id := range ids {
		into[i] = from[id]
	}
	return to
}

// Warm prefetches the given keys.
func (t *Table[K]) Warm(ids []ID) { simd.Prefetch(t.keys, ids) }

// Again returns the ID of key if it is the last one found, and is small enough that comparing it is quicker than
// Find. Otherwise it returns None.
func (t *Table[K]) Again(key K) ID {
	if unsafe.Sizeof(key) <= 8 && key == t.last {
		return t.lastID
	}
	return None
}

// Find returns the most recent ID of a key, which may have been forgotten since, or None.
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

// search returns a key's slot and ID, or the empty slot that it would take and None.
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

// Name stores the key for the ID that Admit has just returned.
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

// Renumber drops the forgotten keys, and closes the gaps in the IDs. It keeps the memory for new keys, unless
// shrink is set.
func (t *Table[K]) Renumber(shrink bool) Renumbering {
	n := t.renumber(shrink)
	t.keys, t.prints, t.lastID = Reorder(t.keys, n), Reorder(t.prints, n), None
	// Replace an oversized index, or clearing it would cost far more than the keys in it.
	if shrink || len(t.slots) > 64*slotsNeeded(len(n.New)) {
		t.slots = slotsFor(len(t.keys))
	}
	clear(t.slots)
	t.relist(&t.Roster)
	return n
}
