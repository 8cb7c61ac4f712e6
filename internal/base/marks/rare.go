package marks

import (
	"slices"

	"github.com/tidemark/tidemark/internal/base/simd"
)

// rare is the state that a key with frequent events, a steady clock and a fixed delay does not need.
type rare struct {
	pace     Pace
	suspects []Row // the far-ahead rows since the last believed row
	disorder *Disorder
}

func (x *rare) onlyPace() bool { return len(x.suspects) == 0 && x.disorder == nil }

// rares stores the rare state of the keys that have some. A Key refers to it by position and not by pointer, so
// the garbage collector need not scan millions of keys.
type rares struct {
	all  []rare // indexed by Key.rare-1
	free []int32
}

// of returns the rare state of a key that has some. It is valid until the next ensure.
func (rs *rares) of(k *Key) *rare { return &rs.all[k.rare-1] }

func (rs *rares) ensure(k *Key) *rare {
	switch n := len(rs.free); {
	case k.rare != 0:
	case n > 0:
		k.rare, rs.free = rs.free[n-1], rs.free[:n-1]
	default:
		if len(rs.all) == cap(rs.all) { // as keys.Append does, which cannot be imported from here without a cycle
			rs.all = slices.Grow(rs.all, len(rs.all))
		}
		rs.all = append(rs.all, rare{})
		k.rare = int32(len(rs.all))
	}
	return rs.of(k)
}

func (rs *rares) release(k *Key) {
	const mostUnused = 1024
	if k.rare == 0 {
		return
	}
	*rs.of(k) = rare{}
	rs.free, k.rare = append(rs.free, k.rare), 0
	if len(rs.free) == len(rs.all) && len(rs.all) > mostUnused {
		*rs = rares{}
	}
}

// tidy releases a key's rare state if that has returned to its zero value.
func (rs *rares) tidy(k *Key) {
	if k.rare != 0 && rs.of(k).onlyPace() && rs.of(k).pace.Brisk() {
		rs.release(k)
	}
}

// Warm prefetches what See will need of a key.
func (rs *rares) Warm(k *Key) {
	if k.rare != 0 {
		simd.Claim(rs.all[k.rare-1:][:1])
	}
}
