//go:build !purego

package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark/eventtime"
)

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// These take a positive multiple of blockSize numbers.

// withinBlocks stops at the first block with a time outside [first, last].
//
//go:noescape
func withinBlocks(times []eventtime.Time, first, last eventtime.Time) (n int, greatest eventtime.Time)

// sumBlocks returns the sum modulo 2^64, and the sum of (v>>32 + 2^31).
//
//go:noescape
func sumBlocks(values []int64) (wrapped uint64, uppers int64)

//go:noescape
func maxBlocks(values []int64, flip int64) int64

// partBlocks fills two Events of eight-byte values.
//
//go:noescape
func partBlocks(times []eventtime.Time, values unsafe.Pointer, at eventtime.Time, before, rest unsafe.Pointer) int

// compress has, for each set of four lanes, the permutation that moves them to the front.
var compress = func() (table [16][8]int32) { //nolint:unused // the assembly reads it
	for set := range table {
		front := table[set][:0]
		for lane := range int32(4) {
			if set&(1<<lane) != 0 {
				front = append(front, 2*lane, 2*lane+1)
			}
		}
	}
	return table
}()

// prefetch needs no AVX2. It takes n positions of 32 bits.
//
//go:noescape
func prefetch(items unsafe.Pointer, size uintptr, positions unsafe.Pointer, n int)

// claimBytes uses PREFETCHW, which does no harm on any processor that has AVX2.
//
//go:noescape
func claimBytes(start unsafe.Pointer, size uintptr)

func claim(start unsafe.Pointer, size uintptr) {
	if accelerated {
		claimBytes(start, size)
	}
}
