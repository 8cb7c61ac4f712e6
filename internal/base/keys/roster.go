package keys

import (
	"cmp"
	"math"
	"slices"

	"github.com/tidemark/tidemark/internal/base/simd"
)

// ID is the number of a live key: one for which the operator has state. IDs rise in the order in which keys become
// live, which is also the order of results that tie. They change at a renumbering, but keep their order.
type ID = int32

// None is the ID of no key. Neither it nor its bitwise complement is a valid index.
const None ID = math.MinInt32

// Roster hands out IDs in increasing order. A forgotten key leaves a gap, until [Table.Renumber] closes the gaps.
type Roster struct {
	// NextBirth is the birth of the next key to become live. A birth is a serial number that orders keys as their
	// IDs do. Unlike an ID it never changes, and can be compared across shards and checkpoints.
	NextBirth uint64
	births    []uint64
	live      int
	changes
}

const forgotten = math.MaxUint64

// Admit returns the ID for a new key.
func (r *Roster) Admit() ID {
	r.births, r.live = Append(r.births, r.NextBirth), r.live+1
	if r.NextBirth++; r.tracking {
		r.changed = Append(r.changed, 1)
	}
	return ID(len(r.births) - 1)
}

// Forget marks a key as no longer live.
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

// Warm prefetches what IsLive and Birth will need for the given keys.
func (r *Roster) Warm(ids []ID) { simd.Prefetch(r.births, ids) }

// Birth returns a live key's birth.
func (r *Roster) Birth(id ID) uint64 { return r.births[id] }

// Born returns the key with a birth. No key may have been forgotten since the last renumbering.
func (r *Roster) Born(birth uint64) (ID, bool) {
	id, found := slices.BinarySearch(r.births, birth)
	return ID(id), found
}

// Live returns the number of live keys.
func (r *Roster) Live() int { return r.live }

// Top returns the least ID that has not been handed out.
func (r *Roster) Top() ID { return ID(len(r.births)) }

// Each yields the live keys, in order.
func (r *Roster) Each(yield func(ID) bool) {
	for id, birth := range r.births {
		if birth != forgotten && !yield(ID(id)) {
			return
		}
	}
}

// Renumbering maps the live keys to consecutive IDs from 0, in order of birth.
type Renumbering struct {
	// New maps an old ID to the new one, and Old a new ID to the old one.
	New, Old []ID
	inPlace  bool
}

func (r *Roster) renumber(shrink bool) Renumbering {
	n := Renumbering{New: make([]ID, len(r.births)), Old: slices.AppendSeq(make([]ID, 0, r.live), r.Each)}
	// Keys are out of order only after a restore.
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

// Reorder returns a slice of per-key state, indexed by the new IDs. It may overwrite byOld, which may be shorter
// than the roster, or empty.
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

// Rekey is Reorder for a map.
func Rekey[T any](byOld map[ID]T, n Renumbering) map[ID]T {
	byNew := make(map[ID]T, len(byOld))
	for id, item := range byOld {
		byNew[n.New[id]] = item
	}
	return byNew
}

// Append is like append, but doubles the capacity. The smaller steps of append would copy a million keys five
// times over.
func Append[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list)+1)
	}
	return append(list, item)
}

// Reach extends list with zero values until list[id] exists.
func Reach[T any](list []T, id ID) []T {
	var zero T
	for len(list) <= int(id) {
		list = Append(list, zero)
	}
	return list
}
