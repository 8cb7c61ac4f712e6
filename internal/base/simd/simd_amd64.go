//go:build !purego

package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/tidemark/tidemark/eventtime"
)

var accelerated = cpu.X86.HasAVX2

// All three take a positive multiple of blockSize numbers.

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

// prefetch needs no AVX2. It takes n positions of 32 bits.
//
//go:noescape
func prefetch(items unsafe.Pointer, size uintptr, positions unsafe.Pointer, n int)
