package sketch

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
)

// bulk is a list of hashes, which turns into HyperLogLog registers once those would be about as
// small. It does not use axiomhq/hyperloglog's registers, because that library hides them and reads
// them all for each estimate.
type bulk struct {
	list      []uint64 // sorted
	registers []uint8  // each has the highest rank of its hashes, or 0
	totals             // of the registers
	shared    bool     // by several sets, so it must not change
}

var noHashes = new(bulk)

func mostListed(precision uint8) int { return 1 << precision / 16 }

// place returns a hash's register, from its first bits, and its rank: the position of the first 1 among the rest.
func place(hash uint64, precision uint8) (register uint64, rank uint8) {
	return hash >> (64 - precision), uint8(bits.LeadingZeros64(hash<<precision|1<<(precision-1))) + 1
}

// covers reports whether adding a hash would change nothing.
func (b *bulk) covers(hash uint64, precision uint8) bool {
	if b.registers != nil {
		i, rank := place(hash, precision)
		return b.registers[i] >= rank
	}
	_, found := slices.BinarySearch(b.list, hash)
	return found
}

// with returns b with sorted hashes added.
func (b *bulk) with(hashes []uint64, precision uint8) *bulk {
	if len(hashes) == 0 {
		return b
	}
	more := &bulk{registers: slices.Clone(b.registers), totals: b.totals}
	if b.registers == nil {
		if hashes = mergeSorted(b.list, hashes); len(hashes) <= mostListed(precision) {
			more.list = hashes
			return more
		}
		more.registers, more.totals = make([]uint8, 1<<precision), totals{zeros: 1 << precision, sum: one << precision}
	}
	for _, hash := range hashes {
		more.raise(hash, precision)
	}
	return more
}

// raise adds a hash to the registers, in place.
func (b *bulk) raise(hash uint64, precision uint8) {
	if i, rank := place(hash, precision); rank > b.registers[i] {
		b.replace(b.registers[i], rank)
		b.registers[i] = rank
	}
}

func (b *bulk) union(other *bulk, precision uint8) *bulk {
	switch {
	case b.registers != nil && other.registers != nil:
		return highest(b.registers, other.registers)
	case b == noHashes:
		other.shared = true
		return other
	case other.registers != nil:
		return other.with(b.list, precision)
	}
	return b.with(other.list, precision)
}

// highest returns the bulk that has the higher of each pair of registers.
func highest(a, b []uint8) *bulk {
	registers, b, sum := make([]uint8, len(a)), b[:len(a)], uint64(0)
	for i := range registers {
		rank := max(uint(a[i]), uint(b[i])) // the compiler would branch for bytes
		registers[i], sum = uint8(rank), sum+one>>(rank&63)
	}
	return &bulk{registers: registers, totals: totals{bytes.Count(registers, []byte{0}), sum}}
}

// mergeSorted returns a new sorted list of the hashes that are in either.
func mergeSorted(a, b []uint64) []uint64 {
	both := make([]uint64, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		least := min(a[0], b[0])
		if both = append(both, least); a[0] == least {
			a = a[1:]
		}
		if b[0] == least {
			b = b[1:]
		}
	}
	return append(append(both, a...), b...)
}

// totals is all that an estimate needs to know of the registers.
type totals struct {
	zeros int
	// sum is the sum of 2^-rank over the registers. It is in fixed point, so that it does not
	// depend on the order of additions.
	sum uint64
}

// one is 1 in that fixed point. It leaves room for 2^18 registers.
const one uint64 = 1 << 45

// replace updates the totals when a register rises from old to rank.
func (t *totals) replace(old, rank uint8) {
	if t.sum += one>>rank - one>>old; old == 0 {
		t.zeros--
	}
}

// totalsWith returns the totals that b would have after adding hashes. They must be sorted, and not
// already covered by b.
func (b *bulk) totalsWith(hashes []uint64, precision uint8) totals {
	t, previous := b.totals, uint64(math.MaxUint64)
	for _, hash := range hashes {
		if i, rank := place(hash, precision); i != previous { // a register's least hash has its highest rank
			t.replace(b.registers[i], rank)
			previous = i
		}
	}
	return t
}

// estimate is Ertl's improved estimator. It needs no table of biases, because a series replaces the
// empty registers' part of the sum. The float64 conversions prevent fused multiply-add, so that all
// platforms agree.
func (t totals) estimate(registers int) int64 {
	m := float64(registers)
	power := float64(t.zeros) / m
	series := power
	for factor := 1.0; power > 0 && factor < 0x1p32; factor *= 2 {
		power *= power
		series += float64(power * factor)
	}
	sum := float64(float64(t.sum-uint64(t.zeros)*one)/float64(one)) + float64(m*series)
	return int64(math.Round(min(m*m/(2*math.Ln2*sum), 0x1p62)))
}
