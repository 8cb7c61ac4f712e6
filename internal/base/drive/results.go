package drive

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// Results is a batch of results, as columns. The results of one window share a heading, so that they can be merged
// across shards, and delivered, a window at a time.
type Results[K comparable, R any] struct {
	Runs []Run
	// These have the results of all runs, one run after the other. Births is filled only for shards.
	Keys   []K
	Values []R
	Births []uint64
	sealed int // this many leading runs take no more results
}

// Heading is what the results of a window have in common. Its fields are as in slicer.Result.
type Heading struct {
	Start, End eventtime.Time
	Seq        int64
	Index      int32
	Kind       uint8
	Empty      bool
}

// Run is Count consecutive results with the same heading and error. A run with a Count of 0 marks the end of an
// advance, to the watermark End.
type Run struct {
	Heading
	Err   error
	Count int
}

// Head records the heading and error of the last n keys and values.
func (r *Results[K, R]) Head(h Heading, err error, n int) {
	if last := len(r.Runs) - 1; last >= r.sealed && err == nil && r.Runs[last].Err == nil && r.Runs[last].Count > 0 && r.Runs[last].Heading == h {
		r.Runs[last].Count += n
	} else {
		r.Runs = Extend(r.Runs, 1)
		run := &r.Runs[last+1]
		run.Heading, run.Err, run.Count = h, err, n
	}
}

// Seal makes the next result start a run of its own.
func (r *Results[K, R]) Seal() { r.sealed = len(r.Runs) }

// Reset empties r, and keeps its memory.
func (r *Results[K, R]) Reset() {
	r.Runs, r.Keys, r.Values, r.Births, r.sealed = r.Runs[:0], r.Keys[:0], r.Values[:0], r.Births[:0], 0
}

// Enough is the number of results at which an advance pauses. It may first finish the windows that share an end.
const Enough = 512

// Extend lengthens a column by n items, which are not zeroed. It doubles the capacity, because the smaller steps
// of append would copy a long column many times.
func Extend[T any](column []T, n int) []T {
	if len(column)+n > cap(column) {
		column = slices.Grow(column, len(column)+n)
	}
	return column[:len(column)+n]
}
