package slicer

import (
	"fmt"
	"reflect"
	"slices"
)

// keyID numbers the live keys. The number of a forgotten key is used again.
type keyID = int32

const noKey keyID = -1

// keyTable maps between the user's keys and their ids.
type keyTable[K comparable] struct {
	ids  map[K]keyID
	keys []K
	// mayBeUnhashable: K holds an interface, whose value could make a map panic.
	mayBeUnhashable bool
}

func newKeyTable[K comparable]() keyTable[K] {
	return keyTable[K]{ids: map[K]keyID{}, mayBeUnhashable: holds(reflect.TypeFor[K](), reflect.Interface)}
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
	if !equalsItself(key) {
		return noKey, fmt.Errorf("%w: %v does not equal itself", ErrKey, key)
	}
	return t.id(key), nil
}

// id is find for a key that is known to be usable.
func (t *keyTable[K]) id(key K) keyID {
	if id, ok := t.ids[key]; ok {
		return id
	}
	return noKey
}

func (t *keyTable[K]) insert(key K, id keyID) {
	if int(id) == len(t.keys) {
		t.keys = append(t.keys, key)
	}
	t.ids[key], t.keys[id] = id, key
}

func (t *keyTable[K]) remove(id keyID) {
	var zero K
	delete(t.ids, t.keys[id])
	t.keys[id] = zero
}

func (t *keyTable[K]) renumber(oldIDs []keyID) {
	old := t.keys
	t.ids, t.keys = make(map[K]keyID, len(oldIDs)), make([]K, 0, len(oldIDs))
	for id, oldID := range oldIDs {
		t.insert(old[oldID], keyID(id))
	}
}
