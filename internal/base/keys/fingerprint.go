package keys

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/tidemark/tidemark/internal/base/inspect"
)

// fingerprint stands in for a key in the index. For an integer, or a string of up to 15 bytes, it encodes the key
// exactly. For any other key it is a hash.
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

// print returns a key's fingerprint. It tests sizes first, because they are constants and the compiler can remove
// the other cases.
func (t *Table[K]) print(key K) fingerprint {
	switch at, size := unsafe.Pointer(&key), unsafe.Sizeof(key); {
	case size == unsafe.Sizeof("") && t.isString:
		return t.printString(*(*string)(at))
	case size == 8 && t.isInteger:
		return fingerprint{low: *(*uint64)(at)}
	case size == 4 && t.isInteger:
		return fingerprint{low: uint64(*(*uint32)(at))}
	case t.MayBeUnhashable && !inspect.Hashable(key):
		return fingerprint{high: hashed + 1} // which no key in the table has
	}
	return fingerprint{maphash.Comparable(t.seed, key), hashed}
}

func (t *Table[K]) printEach(keys []K, prints []fingerprint) {
	var key K
	switch at, size := unsafe.Pointer(unsafe.SliceData(keys)), unsafe.Sizeof(key); {
	case size == unsafe.Sizeof("") && t.isString:
		t.printStrings(unsafe.Slice((*string)(at), len(keys)), prints)
	case size == 8 && t.isInteger:
		printWords(unsafe.Slice((*uint64)(at), len(keys)), prints)
	case size == 4 && t.isInteger:
		printWords(unsafe.Slice((*uint32)(at), len(keys)), prints)
	default:
		for i, key := range keys {
			prints[i] = t.print(key)
		}
	}
}

func printWords[W uint32 | uint64](words []W, prints []fingerprint) {
	prints = prints[:len(words)]
	for i, word := range words {
		prints[i] = fingerprint{low: uint64(word)}
	}
}

func (p *printer) printStrings(keys []string, prints []fingerprint) {
	prints = prints[:len(keys)]
	for i, s := range keys {
		if isTwoWords(s) {
			prints[i] = twoWords(s)
		} else {
			prints[i] = p.printString(s)
		}
	}
}

func isTwoWords(s string) bool { return len(s) >= 8 && len(s) < 16 }

// twoWords reads the first and the last eight bytes, which overlap by at least one.
func twoWords(s string) fingerprint {
	b := unsafe.Slice(unsafe.StringData(s), len(s))
	return fingerprint{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[len(b)-8:])>>8 | uint64(len(b))<<56}
}

func (p *printer) printString(s string) fingerprint {
	switch n := len(s); {
	case isTwoWords(s):
		return twoWords(s)
	case n >= 16:
		return fingerprint{maphash.String(p.seed, s), hashed}
	case n >= 4:
		return fingerprint{uint64(binary.LittleEndian.Uint32([]byte(s[:4])))<<32 | uint64(binary.LittleEndian.Uint32([]byte(s[n-4:]))), uint64(n)}
	case n > 0:
		return fingerprint{uint64(s[0]) | uint64(s[n/2])<<8 | uint64(s[n-1])<<16, uint64(n)}
	}
	return fingerprint{}
}
