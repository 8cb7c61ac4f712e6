package slicer

import (
	"fmt"
	"reflect"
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
	return keyTable[K]{ids: map[K]keyID{}, mayBeUnhashable: holdsInterface(reflect.TypeFor[K]())}
}

func holdsInterface(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsInterface(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsInterface(field.Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

func hashable[K comparable](key K) bool { return reflect.ValueOf(&key).Elem().Comparable() }

func (t *keyTable[K]) find(key K) (keyID, error) {
	if t.mayBeUnhashable && !hashable(key) {
		return noKey, fmt.Errorf("%w: %v cannot be compared", ErrKey, key)
	}
	if id, ok := t.ids[key]; ok {
		return id, nil
	}
	if same := key; key != same {
		return noKey, fmt.Errorf("%w: %v does not equal itself", ErrKey, key)
	}
	return noKey, nil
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
