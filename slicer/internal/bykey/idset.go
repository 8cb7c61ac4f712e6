package bykey

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/eventtime"
)

// idSet maps event ids to timestamps. It replaces a Go map, which reads every id again whenever it grows: those
// cache misses would be most of the cost of an event. idSet stores the hashes instead.
type idSet struct {
	entries []idEntry
	saved   int // this many leading entries are in the last checkpoint
	// slots is a hash table that is at most half full. A slot has an entry's hash in its high half, and the
	// entry's position plus one in its low half.
	slots []uint64
}

type idEntry struct {
	id    string
	first eventtime.Time
	hash  uint32
}

var idSeed = maphash.MakeSeed()

func hashOf(id string) uint32 { return uint32(maphash.String(idSeed, id)) }

// find returns the position of an id's entry, or -1.
func (s *idSet) find(id string, hash uint32) int {
	mask := uint32(len(s.slots) - 1)
	for at := hash & mask; len(s.slots) > 0 && s.slots[at] != 0; at = (at + 1) & mask {
		if position := int(uint32(s.slots[at])) - 1; uint32(s.slots[at]>>32) == hash && s.entries[position].id == id {
			return position
		}
	}
	return -1
}

func (s *idSet) put(id string, first eventtime.Time) {
	hash := hashOf(id)
	if known := s.find(id, hash); known >= 0 {
		s.entries[known].first, s.saved = first, min(s.saved, known)
	} else if s.entries = append(s.entries, idEntry{strings.Clone(id), first, hash}); 2*len(s.entries) > len(s.slots) {
		s.reindex()
	} else {
		s.index(len(s.entries) - 1)
	}
}

// keep removes the ids whose timestamps counts rejects, and frees their memory.
func (s *idSet) keep(counts func(first eventtime.Time) bool) {
	before, gone := len(s.entries), func(e idEntry) bool { return !counts(e.first) }
	unsaved := slices.DeleteFunc(s.entries[s.saved:], gone)
	s.saved = len(slices.DeleteFunc(s.entries[:s.saved], gone))
	s.entries = append(s.entries[:s.saved], unsaved...)
	if clear(s.entries[len(s.entries):before]); len(s.entries) < cap(s.entries)/4 {
		s.entries = slices.Clone(s.entries)
	}
	if len(s.entries) < before {
		s.reindex()
	}
}

func (s *idSet) reindex() {
	s.slots = make([]uint64, 2<<bits.Len(uint(len(s.entries))))
	for i := range s.entries {
		s.index(i)
	}
}

func (s *idSet) index(position int) {
	hash, mask := s.entries[position].hash, uint32(len(s.slots)-1)
	at := hash & mask
	for s.slots[at] != 0 {
		at = (at + 1) & mask
	}
	s.slots[at] = uint64(hash)<<32 | uint64(position+1)
}
