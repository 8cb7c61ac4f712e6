package record

import "hash/maphash"

const (
	internSlots   = 1 << 16
	internLongest = 128
)

var internSeed = maphash.MakeSeed()

// interner remembers recent strings, so that a text that recurs is not allocated
// again. New ones push old ones out, so its size is bounded.
type interner struct {
	// A text is in one of a pair of slots, the newer one first.
	pairs [internSlots / 2][2]string
}

func (in *interner) pair(text []byte) *[2]string {
	return &in.pairs[maphash.Bytes(internSeed, text)%uint64(len(in.pairs))]
}

// find returns text as a string, if it is remembered.
func (in *interner) find(text []byte) (string, bool) {
	pair := in.pair(text)
	if pair[0] == string(text) {
		return pair[0], true
	}
	return pair[1], pair[1] == string(text)
}

// add returns text as a string, and remembers it.
func (in *interner) add(text []byte) string {
	if len(text) > internLongest {
		return string(text)
	}
	pair := in.pair(text)
	if pair[0] != string(text) {
		pair[0], pair[1] = string(text), pair[0]
	}
	return pair[0]
}
