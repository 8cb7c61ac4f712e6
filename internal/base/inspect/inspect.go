// Package inspect uses reflection to check properties of a user's types that a type constraint cannot express.
package inspect

import (
	"fmt"
	"reflect"
	"slices"
)

// Holds reports whether t has one of the given kinds, or is an array or struct that contains such a type.
func Holds(t reflect.Type, kinds ...reflect.Kind) bool {
	switch t.Kind() {
	case reflect.Array:
		return Holds(t.Elem(), kinds...)
	case reflect.Struct:
		for field := range t.Fields() {
			if Holds(field.Type, kinds...) {
				return true
			}
		}
	}
	return slices.Contains(kinds, t.Kind())
}

// Keys checks which values of K are usable as keys.
type Keys[K comparable] struct {
	// MayBeUnhashable says that K holds an interface, whose value could make a hash panic.
	MayBeUnhashable bool
}

// KeysOf returns the Keys of a type.
func KeysOf[K comparable]() Keys[K] { return Keys[K]{Holds(reflect.TypeFor[K](), reflect.Interface)} }

// Check returns an error if a key could never be found again, such as NaN.
func (k Keys[K]) Check(key K) error {
	if k.MayBeUnhashable && !Hashable(key) {
		return fmt.Errorf("%v cannot be compared", key)
	}
	if same := key; key != same {
		return fmt.Errorf("%v does not equal itself", key)
	}
	return nil
}

// Hashable reports whether a key can be hashed and compared without a panic. It is slow.
func Hashable[K comparable](key K) bool { return reflect.ValueOf(&key).Elem().Comparable() }
