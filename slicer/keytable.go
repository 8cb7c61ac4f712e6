package slicer

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"
)

// keyID numbers the live keys. The number of a forgotten key is used again.
type keyID = int32

const noKey keyID = -1

// keyTable maps between the user's keys and their ids, by linear probing. It is
// half the size of a Go map, and unlike those its lookups overlap in a loop.
type keyTable[K comparable] struct {
	// A slot is 0, or id+1 in the bits of the mask and the key's hash in the others.
	slots  []uint32
	keys   []K      // by id
	hashes []uint32 // by id

	seed maphash.Seed
	salt uint64
	// Short strings and integers of 4 or 8 bytes have a quicker hash.
	isString, isInteger bool
	// mayBeUnhashable: K holds an interface, whose value could make a hash panic.
	mayBeUnhashable bool
}

func newKeyTable[K comparable]() keyTable[K] {
	seed, zero := maphash.MakeSeed(), reflect.Zero(reflect.TypeFor[K]())
	return keyTable[K]{
		slots: make([]uint32, 8), seed: seed, salt: maphash.String(seed, "salt"),
		isString:        zero.Kind() == reflect.String,
		isInteger:       (zero.CanInt() || zero.CanUint()) && zero.Type().Size() >= 4,
		mayBeUnhashable: holds(zero.Type(), reflect.Interface),
	}
}

// holds reports whether a value of type t has a part of one of some kinds.
func holds(t reflect.Type, kinds ...reflect.Kind) bool {
	switch t.Kind() {
	case reflect.Array:
		return holds(t.Elem(), kinds...)
	case reflect.Struct:
		for field := range t.Fields() {
			if holds(field.Type, kinds...) {
				return true
			}
		}
	}
	return slices.Contains(kinds, t.Kind())
}

func hashable[K comparable](key K) bool { return reflect.ValueOf(&key).Elem().Comparable() }

func equalsItself[K comparable](key K) bool {
	same := key
	return key == same
}

func (t *keyTable[K]) find(key K) (keyID, error) {
	if t.mayBeUnhashable && !hashable(key) {
		return noKey, fmt.Errorf("%w: %v cannot be compared", ErrKey, key)
	}
	id := t.probe(key, t.hash(key))
	if id == noKey && !equalsItself(key) {
		return noKey, fmt.Errorf("%w: %v does not equal itself", ErrKey, key)
	}
	return id, nil
}

func (t *keyTable[K]) hash(key K) uint32 {
	switch at := unsafe.Pointer(&key); {
	case t.isString:
		return t.hashString(*(*string)(at))
	case !t.isInteger:
		return uint32(maphash.Comparable(t.seed, key))
	case unsafe.Sizeof(key) == 8:
		return t.hashWord(*(*uint64)(at))
	default:
		return t.hashWord(uint64(*(*uint32)(at)))
	}
}

func (t *keyTable[K]) hashWord(word uint64) uint32 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	high, low := bits.Mul64(word^t.salt, odd)
	return uint32((high ^ low) * odd >> 32)
}

func (t *keyTable[K]) hashString(s string) uint32 {
	switch n := len(s); {
	case n == 0 || n > 8:
		return uint32(maphash.String(t.seed, s))
	case n < 4:
		return t.hashWord(uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16 | uint64(n)<<24)
	default:
		return t.hashWord(uint64(binary.LittleEndian.Uint32([]byte(s[:4])))<<32 | uint64(binary.LittleEndian.Uint32([]byte(s[n-4:]))) + uint64(n))
	}
}

// home returns the slot where the search for a hash starts.
func (t *keyTable[K]) home(hash uint32) int32 { return int32(hash & uint32(len(t.slots)-1)) }

// probe is find for a key that is known to be usable.
func (t *keyTable[K]) probe(key K, hash uint32) keyID {
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; t.slots[i] != 0; i = (i + 1) & mask {
		if slot := t.slots[i]; (slot^hash)&^mask == 0 && t.keys[slot&mask-1] == key {
			return keyID(slot&mask - 1)
		}
	}
	return noKey
}

// insert adds a key under an id that is free, or the next.
func (t *keyTable[K]) insert(key K, id keyID) {
	if int(id) == len(t.keys) {
		t.keys, t.hashes = append(t.keys, key), append(t.hashes, 0)
	}
	t.keys[id], t.hashes[id] = key, t.hash(key)
	// A small table can afford to be so empty that hardly a lookup mispredicts.
	if old := t.slots; max(2*len(t.keys), min(16*len(t.keys), 4096)) > len(old) {
		t.slots = make([]uint32, 2*len(old))
		for other := range id { // no id is free, or this one would not be new
			t.place(other)
		}
	}
	t.place(id)
}

func (t *keyTable[K]) place(id keyID) {
	hash, mask := t.hashes[id], uint32(len(t.slots)-1)
	i := hash & mask
	for t.slots[i] != 0 {
		i = (i + 1) & mask
	}
	t.slots[i] = hash&^mask | uint32(id+1)
}

// remove closes the hole that it leaves, so that churn leaves no tombstones.
func (t *keyTable[K]) remove(id keyID) {
	mask := uint32(len(t.slots) - 1)
	hole := t.hashes[id] & mask
	for t.slots[hole]&mask != uint32(id+1) {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; t.slots[i] != 0; i = (i + 1) & mask {
		if home := t.hashes[t.slots[i]&mask-1]; (i-home)&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	var zero K
	t.slots[hole], t.keys[id] = 0, zero
}

func (t *keyTable[K]) renumber(oldIDs []keyID) {
	old := t.keys
	t.slots, t.keys, t.hashes = make([]uint32, 8), nil, nil
	for id, oldID := range oldIDs {
		t.insert(old[oldID], keyID(id))
	}
}
