//go:build unix

package main

import "syscall"

// dataLimit returns half of what ulimit -d allows, since memory that the heap has given back still counts there.
func dataLimit() (uint64, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_DATA, &limit)
	return uint64(limit.Cur) / 2, err //nolint:unconvert // it is signed on some systems
}
