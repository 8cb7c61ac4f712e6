// Package simd has vectorised loops over columns of events, and prefetch hints. On amd64 with AVX2, assembly
// handles the whole blocks of a column, and a Go loop the remainder. Elsewhere the Go loop handles everything.
package simd

import (
	"math/bits"
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
)

// blockSize is how many numbers the assembly takes at a time.
const blockSize = 8

// blocks returns how many of n numbers are for the assembly.
func blocks(n int) int {
	if !accelerated {
		return 0
	}
	return n &^ (blockSize - 1)
}

// Within returns how many leading times lie in [start, end), and the greatest of those.
func Within(times []eventtime.Time, start, end eventtime.Time) (n int, greatest eventtime.Time) {
	greatest = eventtime.MinTime
	if whole := blocks(len(times)); whole > 0 && start < end {
		n, greatest = withinBlocks(times[:whole], start, end-1)
	}
	for ; n < len(times) && start <= times[n] && times[n] < end; n++ {
		greatest = max(greatest, times[n])
	}
	return n, greatest
}

// Sum returns the exact sum of fewer than 2^32 values, in 128 bits.
func Sum(values []int64) (low, high uint64) {
	whole := blocks(len(values))
	if whole > 0 {
		// The sum of the upper halves tells how often the 64-bit sum wrapped.
		wrapped, uppers := sumBlocks(values[:whole])
		uppers -= int64(whole) << 31
		var carry uint64
		low, carry = bits.Add64(uint64(uppers)<<32, wrapped-uint64(uppers)<<32, 0)
		high = uint64(uppers>>32) + carry
	}
	for _, v := range values[whole:] {
		var carry uint64
		low, carry = bits.Add64(low, uint64(v), 0)
		high += uint64(v>>63) + carry
	}
	return low, high
}

// Max returns the greatest of best and values.
func Max(best int64, values []int64) int64 { return maxFlipped(best, values, 0) }

// Latest is Max for times.
func Latest(latest eventtime.Time, times []eventtime.Time) eventtime.Time {
	return eventtime.Time(Max(int64(latest), unsafe.Slice((*int64)(unsafe.SliceData(times)), len(times))))
}

// Min returns the least of best and values.
func Min(best int64, values []int64) int64 { return ^maxFlipped(^best, values, -1) }

// maxFlipped returns the greatest of best and each value xor flip.
func maxFlipped(best int64, values []int64, flip int64) int64 {
	whole := blocks(len(values))
	if whole > 0 {
		best = max(best, maxBlocks(values[:whole], flip))
	}
	for _, v := range values[whole:] {
		best = max(best, v^flip)
	}
	return best
}
