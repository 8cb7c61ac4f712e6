package keys

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidemark/tidemark/internal/base/simd"
)

// ID numbers a key from when it becomes live until it is forgotten. Numbers rise
// in that order, which is also the order of results that tie.
type ID = int32

// None is no key. It indexes nothing, and neither does its complement.
const None ID = math.MinInt32

// Roster hands out the numbers. Those of forgotten keys are used again after
// [Table.Renumber], which closes the gaps and so keeps the order.
type Roster struct {
	// NextBirth is that of the next key to become live. Births order the keys as
	// their numbers do, but can be compared between the shards of a stream.
	NextBirth uint64
	births    []uint64
	live      int
	changes
}

const forgotten = math.MaxUint64

// Admit returns the number of a new key.
func (r *Roster) Admit() ID {
	r.births, r.live = Append(r.births, r.NextBirth), r.live+1
	if r.NextBirth++; r.tracking {
		r.changed = Append(r.changed, 1)
	}
	return ID(len(r.births) - 1)
}

// Forget ends a key's life.
func (r *Roster) Forget(id ID) {
	if r.births[id] < r.oldest {
		r.gone = append(r.gone, r.births[id])
	}
	r.births[id], r.live = forgotten, r.live-1
}

// IsLive reports whether id, which may be None, is that of a live key.
func (r *Roster) IsLive(id ID) bool {
	return uint(id) < uint(len(r.births)) && r.births[id] != forgotten
}

// Warm starts to fetch what IsLive and Birth need of some keys.
func (r *Roster) Warm(ids []ID) { simd.Prefetch(r.births, ids) }

// Birth returns a live key's birth.
func (r *Roster) Birth(id ID) uint64 { return r.births[id] }

// Born returns the key with a birth. No key must have been forgotten since the last renumbering.
func (r *Roster) Born(birth uint64) (ID, bool) {
	id, found := slices.BinarySearch(r.births, birth)
	return ID(id), found
}

// Live returns the number of live keys.
func (r *Roster) Live() int { return r.live }

// Top returns the least number that has not been handed out.
func (r *Roster) Top() ID { return ID(len(r.births)) }

// Each yields the live keys, in order.
func (r *Roster) Each(yield func(ID) bool) {
	for id, birth := range r.births {
		if birth != forgotten && !yield(ID(id)) {
			return
		}
	}
}

// Renumbering gives the live keys the lowest numbers.
type Renumbering struct {
	// New is indexed by old numbers, and Old by new ones.
	New, Old []ID
	inPlace  bool
}

func (r *Roster) renumber(shrink bool) Renumbering {
	n := Renumbering{New: make([]ID, len(r.births)), Old: slices.AppendSeq(make([]ID, 0, r.live), r.Each)}
	// Only the keys of a snapshot come out of order.
	byBirth := func(a, b ID) int { return cmp.Compare(r.births[a], r.births[b]) }
	if !slices.IsSortedFunc(n.Old, byBirth) {
		slices.SortStableFunc(n.Old, byBirth)
		shrink = true
	}
	n.inPlace = !shrink
	for id, old := range n.Old {
		n.New[old] = ID(id)
	}
	if r.births = Reorder(r.births, n); r.tracking {
		r.changed = Reorder(r.changed, n)
	}
	return n
}

// Reorder returns what is kept for each key, by the new numbers. It may overwrite byOld,
// which may lack the last keys, or all.
func Reorder[T any](byOld []T, n Renumbering) []T {
	if len(byOld) == 0 {
		return byOld
	}
	byOld = Reach(byOld, ID(len(n.New)-1))
	byNew := byOld[:len(n.Old)]
	if !n.inPlace {
		byNew = make([]T, len(n.Old))
	}
	for id, old := range n.Old {
		byNew[id] = byOld[old]
	}
	clear(byOld[len(byNew):])
	return byNew
}

// Rekey is Reorder for what is kept for a few keys.
func Rekey[T any](byOld map[ID]T, n Renumbering) map[ID]T {
	byNew := make(map[ID]T, len(byOld))
	for id, item := range byOld {
		byNew[n.New[id]] = item
	}
	return byNew
}

// Append adds what is kept for a new key. It doubles the room, where the steps of
// append would copy a million keys five times over.
func Append[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list)+1)
	}
	return append(list, item)
}

// Reach extends a list with zero values, until it has a place for a key.
func Reach[T any](list []T, id ID) []T {
	var zero T
	for len(list) <= int(id) {
		list = Append(list, zero)
	}
	return list
}
