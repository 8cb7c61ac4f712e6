package simd

import "unsafe"

// Prefetch starts to bring some items into the processor's cache, and does not
// wait for them. A position out of range does no harm.
func Prefetch[T any, P ~int32](items []T, positions []P) {
	var item T
	start, size, at := unsafe.Pointer(unsafe.SliceData(items)), unsafe.Sizeof(item), unsafe.Pointer(unsafe.SliceData(positions))
	if prefetch(start, size, at, len(positions)); size&(size-1) != 0 && len(items) > 0 { // an item may straddle two cache lines
		prefetch(unsafe.Add(start, size-1), size, at, len(positions))
	}
}

// Claim is Prefetch for items that are about to be written.
func Claim[T any](items []T) {
	var item T
	claim(unsafe.Pointer(unsafe.SliceData(items)), uintptr(len(items))*unsafe.Sizeof(item))
}
