// Package snapshot defines the errors of saving and restoring state.
//
// Operators, pipelines, and the trackers and guards of package watermark all have these methods:
//
//	Snapshot(w io.Writer) error
//	Restore(r io.Reader) error
//
// Restore reads exactly the bytes that Snapshot wrote, so one file can hold several snapshots in a
// row. If Restore fails, the state is unchanged.
//
// # Plain data
//
// A snapshot stores keys, values and accumulators of your own types. That needs no code from you if
// they are plain data:
//
//   - booleans, numbers and strings
//   - types that have the methods MarshalBinary and UnmarshalBinary
//   - arrays, slices, maps and structs of these, including unexported fields
//
// A type that holds a pointer or an interface is not plain data until you give it those two
// methods. For an accumulator, you can set Marshal and Unmarshal in its aggregate.Spec instead.
package snapshot

import "errors"

// Errors of Snapshot and Restore. Test for them with errors.Is.
var (
	// ErrTruncated means that the data ends before the snapshot does.
	ErrTruncated = errors.New("the snapshot is truncated")
	// ErrCorrupt means that the data is damaged, or is not a snapshot.
	ErrCorrupt = errors.New("the snapshot is corrupt")
	// ErrNewer means that a later release wrote the snapshot, in a format that this one cannot
	// read.
	ErrNewer = errors.New("the snapshot is from a newer version of tidemark")
	// ErrOtherJob means that the snapshot was written by a job with different windows, settings,
	// aggregate function or key type.
	ErrOtherJob = errors.New("the snapshot is from another job")
	// ErrNoCodec means that a key, value or accumulator cannot be stored, because it is not plain
	// data.
	ErrNoCodec = errors.New("no codec")
)
