package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"reflect"
	"unsafe"
)

// fingerprint is an integer or a string of up to 15 bytes itself, and a hash of any other key.
type fingerprint struct{ low, high uint64 }

const hashed = 1 << 63

// exact reports whether equal fingerprints mean equal keys.
func (p fingerprint) exact() bool { return p.high < hashed }

type printer struct {
	seed                maphash.Seed
	salt                fingerprint
	isString, isInteger bool
}

func newPrinter(t reflect.Type) printer {
	seed, zero := maphash.MakeSeed(), reflect.Zero(t)
	return printer{
		seed: seed, salt: fingerprint{maphash.String(seed, "low"), maphash.String(seed, "high") | hashed},
		isString: t.Kind() == reflect.String, isInteger: zero.CanInt() || zero.CanUint(),
	}
}

func (p *printer) hash(of fingerprint) uint32 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	high, low := bits.Mul64(of.low^p.salt.low, of.high^p.salt.high)
	return uint32((high ^ low) * odd >> 32)
}

// print tests sizes first, since the compiler knows them.
func (t *Table[K]) print(key K) fingerprint {
	switch at, size := unsafe.Pointer(&key), unsafe.Sizeof(key); {
	case size == unsafe.Sizeof("") && t.isString:
		s := *(*string)(at)
		switch b, n := unsafe.Slice(unsafe.StringData(s), len(s)), uint(len(s)); {
		case n-8 < 8:
			return fingerprint{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[n-8:])>>8 | uint64(n)<<56}
		case n-4 < 4:
			return fingerprint{uint64(binary.LittleEndian.Uint32(b))<<32 | uint64(binary.LittleEndian.Uint32(b[n-4:])), uint64(n)}
		case n-1 < 3:
			return fingerprint{uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16, uint64(n)}
		case n == 0:
			return fingerprint{}
		}
		return fingerprint{maphash.String(t.seed, s), hashed}
	case size == 8 && t.isInteger:
		return fingerprint{low: *(*uint64)(at)}
	case size == 4 && t.isInteger:
		return fingerprint{low: uint64(*(*uint32)(at))}
	case t.mayBeUnhashable && !hashable(key):
		return fingerprint{high: hashed + 1} // which no key in the table has
	}
	return fingerprint{maphash.Comparable(t.seed, key), hashed}
}

func hashable[K comparable](key K) bool { return reflect.ValueOf(&key).Elem().Comparable() }
