// Package changelog defines the output that an owner pulls from a job: the results, and the end of
// each advance that produced them.
package changelog

import (
	"context"
	"io"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Source is a flow, or a stage behind one.
type Source[K comparable, R any] interface {
	// Next works until it has some output, and returns nil if there is none. The previous Ready
	// must have been delivered in full. Shards work in the background, and if wait is false, Next
	// lets them fall a few batches behind.
	Next(wait bool) *Ready[K, R]
	// Pending reports whether there is work that Next has yet to do.
	Pending() bool
	Stats() slicer.Stats

	// CanSave reports whether Save could store the pending work.
	CanSave() bool
	Save(io.Writer, codec.Layer) error
	// Load restores a snapshot into an unused source. After an error, discard the source.
	Load(codec.Layers) error
}

// Ready is a part of a changelog. It has about drive.Enough results, or all the results of one
// window.
type Ready[K comparable, R any] struct {
	drive.Results[K, R]
	Windows []windowtypes.Definition
	// These count the delivered runs, the delivered results, and the delivered results of the next
	// run.
	runs, results, partly int
}

// A run without results has one of these kinds.
const (
	ended uint8 = iota
	reached
)

// Sink receives a changelog. An error stops the delivery, and the next delivery repeats the failed
// call.
type Sink[K comparable, R any] struct {
	Result func(slicer.Result[K, R]) error
	// Ended is called after the last result of an advance. Reached gives the watermark of advances
	// that had no results, and may repeat an earlier watermark. Either may be nil.
	Ended, Reached func(watermark eventtime.Time) error
}

// Deliver passes the undelivered part of r to sink, until sink fails or ctx ends.
func (r *Ready[K, R]) Deliver(ctx context.Context, sink *Sink[K, R]) error {
	mayEnd, emit := ctx.Done() != nil, sink.Result
	var result slicer.Result[K, R]
	for ; r.runs < len(r.Runs); r.runs, r.partly = r.runs+1, 0 {
		run := &r.Runs[r.runs]
		if run.Count == 0 {
			if mayEnd && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := sink.advance(run); err != nil {
				return err
			}
			continue
		}
		r.describe(&result, run)
		keys, values := r.Keys[r.results:][:run.Count-r.partly], r.Values[r.results:][:run.Count-r.partly]
		for i := range keys {
			var err error
			if result.Key, result.Value = keys[i], values[i]; mayEnd && ctx.Err() != nil {
				err = context.Cause(ctx)
			} else {
				err = emit(result)
			}
			if err != nil {
				r.results, r.partly = r.results+i, r.partly+i
				return err
			}
		}
		r.results += len(keys)
	}
	return nil
}

func (s *Sink[K, R]) advance(run *drive.Run) error {
	tell := s.Ended
	if run.Kind == reached {
		tell = s.Reached
	}
	if tell == nil {
		return nil
	}
	return tell(run.End)
}

// describe sets every field of a result except Key and Value. It writes in place to avoid a copy,
// since many runs have only one result.
func (r *Ready[K, R]) describe(result *slicer.Result[K, R], run *drive.Run) {
	result.Index, result.Start, result.End, result.Seq = int(run.Index), run.Start, run.End, run.Seq
	result.Kind, result.Empty, result.Err, result.Window = slicer.Kind(run.Kind), run.Empty, run.Err, windowtypes.Definition{}
	if uint(result.Index) < uint(len(r.Windows)) {
		result.Window = r.Windows[result.Index]
	}
}

// Drain is Deliver to a sink that cannot fail.
func (r *Ready[K, R]) Drain(result func(slicer.Result[K, R]), advanced func(eventtime.Time)) {
	sink := Sink[K, R]{Result: func(r slicer.Result[K, R]) error { result(r); return nil }}
	if advanced != nil {
		sink.Ended = func(w eventtime.Time) error { advanced(w); return nil }
		sink.Reached = sink.Ended
	}
	_ = r.Deliver(context.Background(), &sink)
}

// Spent reports whether all has been delivered.
func (r *Ready[K, R]) Spent() bool { return r.runs == len(r.Runs) }

// Left returns the number of results that have not been delivered.
func (r *Ready[K, R]) Left() int { return len(r.Keys) - r.results }

// Full reports whether whoever fills r should stop as soon as it can.
func (r *Ready[K, R]) Full() bool { return len(r.Keys) >= drive.Enough }

// Reset empties r.
func (r *Ready[K, R]) Reset() {
	r.Results.Reset()
	r.runs, r.results, r.partly = 0, 0, 0
}

// Add appends a result.
func (r *Ready[K, R]) Add(result slicer.Result[K, R]) {
	r.Keys, r.Values = append(r.Keys, result.Key), append(r.Values, result.Value)
	r.Head(drive.Heading{Start: result.Start, End: result.End, Seq: result.Seq, Index: int32(result.Index), Kind: uint8(result.Kind), Empty: result.Empty}, result.Err, 1)
}

// End appends the end of an advance.
func (r *Ready[K, R]) End(w eventtime.Time) {
	r.Runs = append(r.Runs, drive.Run{Heading: drive.Heading{End: w, Kind: ended}})
}

// Reach inserts, before the run at position, a note that advances without results have reached w.
func (r *Ready[K, R]) Reach(w eventtime.Time, position int) {
	r.Runs = slices.Insert(r.Runs, position, drive.Run{Heading: drive.Heading{End: w, Kind: reached}})
}

// Revises reports whether a run may change an earlier result. Before such a run, a later stage must
// be told how far the watermark had moved.
func Revises(run drive.Run) bool {
	return run.Count > 0 && (slicer.Kind(run.Kind) == slicer.Correction || slicer.Kind(run.Kind) == slicer.Retract)
}
