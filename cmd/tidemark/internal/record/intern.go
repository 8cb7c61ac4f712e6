package record

import (
	"encoding/binary"
	"hash/maphash"
)

const (
	internPairBits = 15
	internLongest  = 128
	// shortText is the longest text that fits into its tag.
	shortText = 7
)

var internSeed = maphash.MakeSeed()

// interner remembers recent strings, so that a text that recurs is not allocated
// again. New ones push old ones out, so its size is bounded.
type interner struct {
	// The cache is two-way associative, with the newer entry of each pair first.
	pairs [1 << internPairBits][2]interned
}

type interned struct {
	tag  uint64
	text string
}

// tagOf packs a short text and its length into a word, and hashes any other.
func tagOf(text []byte) uint64 {
	n := len(text)
	if n > shortText {
		return maphash.Bytes(internSeed, text) | 1<<63
	}
	var word uint64
	if cap(text) >= 8 {
		word = binary.LittleEndian.Uint64(text[:8]) & (1<<(8*n) - 1)
	} else {
		for i, c := range text {
			word |= uint64(c) << (8 * i)
		}
	}
	return word | uint64(n)<<56
}

func (in *interner) pair(tag uint64) *[2]interned {
	return &in.pairs[tag*0x9e3779b97f4a7c15>>(64-internPairBits)]
}

// find returns text as a string, if it is remembered.
func (in *interner) find(text []byte) (string, bool) {
	tag := tagOf(text)
	pair := in.pair(tag)
	slot := &pair[0]
	if slot.tag != tag {
		slot = &pair[1]
	}
	return slot.text, slot.tag == tag && (len(text) <= shortText || slot.text == string(text))
}

// add returns text as a string, and remembers it.
func (in *interner) add(text []byte) string {
	if known, ok := in.find(text); ok {
		return known
	}
	added := interned{tag: tagOf(text), text: string(text)}
	if len(text) <= internLongest {
		pair := in.pair(added.tag)
		pair[0], pair[1] = added, pair[0]
	}
	return added.text
}
