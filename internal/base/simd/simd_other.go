//go:build !amd64 || purego

package simd

import (
	"unsafe"

	"github.com/tidemark/tidemark/eventtime"
)

// Prefetching is only a hint, and portable Go cannot express it, so these do nothing.
func prefetch(unsafe.Pointer, uintptr, unsafe.Pointer, int) {}
func claim(unsafe.Pointer, uintptr)                         {}

// Without assembly the Go loops take everything, and nothing calls the functions below.
var accelerated = false

func withinBlocks([]eventtime.Time, eventtime.Time, eventtime.Time) (int, eventtime.Time) {
	return 0, eventtime.MinTime
}

func sumBlocks([]int64) (uint64, int64) { return 0, 0 }
func maxBlocks([]int64, int64) int64    { return 0 }

func partBlocks([]eventtime.Time, unsafe.Pointer, eventtime.Time, unsafe.Pointer, unsafe.Pointer) int {
	return 0
}
