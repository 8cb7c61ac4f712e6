// Package snapshot names the ways in which saving or restoring state fails.
//
// Operators, pipelines, and the trackers and guards of package watermark have
// the methods
//
//	Snapshot(w io.Writer) error
//	Restore(r io.Reader) error
//
// Restore reads exactly the bytes that Snapshot wrote, so several snapshots
// can follow each other in one file. After an error nothing has changed.
package snapshot

import "errors"

// Test for these with errors.Is.
var (
	// ErrTruncated means that the data ends before the snapshot does.
	ErrTruncated = errors.New("the snapshot is truncated")
	// ErrCorrupt means that the data is damaged, or is no snapshot.
	ErrCorrupt = errors.New("the snapshot is corrupt")
	// ErrNewer means that a later release wrote it, in a later format.
	ErrNewer = errors.New("the snapshot is from a newer version of tidemark")
	// ErrOtherJob means that its windows, function, key type or settings differ.
	ErrOtherJob = errors.New("the snapshot is from another job")
	// ErrNoCodec means that a key, value or accumulator cannot be written as bytes.
	ErrNoCodec = errors.New("no codec")
)
