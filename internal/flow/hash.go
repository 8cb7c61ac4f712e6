package flow

import (
	"hash/maphash"
	"math"
	"reflect"

	"github.com/tidemark/tidemark/internal/base/codec"
)

// Hasher returns a hash function for keys, with well-mixed high bits. A snapshot stores each key in
// its shard. So for storable key types the hash is part of the format, and must be the same in
// every process.
func Hasher[K comparable]() func(K) uint64 {
	for _, known := range []any{hashString, hashInteger[int], hashInteger[int32], hashInteger[int64], hashInteger[uint32], hashInteger[uint64]} {
		if hash, ok := known.(func(K) uint64); ok {
			return hash
		}
	}
	if !codec.Storable[K]() {
		seed := maphash.MakeSeed()
		return func(key K) uint64 {
			// Hashing an interface that holds a slice panics. Any shard will do, since all reject
			// such a key.
			defer func() { _ = recover() }()
			return maphash.Comparable(seed, key)
		}
	}
	var current K // one copy on the heap, instead of one for each call
	value := reflect.ValueOf(&current).Elem()
	return func(key K) uint64 {
		current = key
		return hashValue(value)
	}
}

func mix(n uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	n *= odd
	return (n ^ n>>32) * odd
}

func hashInteger[T int | int32 | int64 | uint32 | uint64](n T) uint64 { return mix(uint64(n)) }

// hashString is FNV-1a, mixed.
func hashString(s string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	return mix(h)
}

// hashValue hashes by reflection, and agrees with the functions above. It skips blank fields, which
// == ignores, and pointers, which a type with its own MarshalBinary may hold.
func hashValue(v reflect.Value) (h uint64) {
	switch {
	case v.CanInt():
		return hashInteger(v.Int())
	case v.CanUint():
		return hashInteger(v.Uint())
	case v.CanFloat() && v.Float() != 0: // -0 equals 0
		return hashInteger(math.Float64bits(v.Float()))
	case v.Kind() == reflect.String:
		return hashString(v.String())
	case v.Kind() == reflect.Bool && v.Bool():
		return mix(1)
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			h = mix(h + hashValue(v.Index(i)))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() || v.Type().Field(i).Name != "_" {
				h = mix(h + hashValue(field))
			}
		}
	}
	return h
}
