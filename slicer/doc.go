// Package slicer computes event-time windows in a loop that you write yourself.
//
// Use it when you want to decide when the watermark moves. Most programs should use package tidemark instead,
// whose pipeline runs this loop and moves the watermark for them.
//
// An [Operator] takes events with Add, and emits results when Advance moves the watermark. It has no goroutine,
// clock or I/O, so the same calls always give the same results. This loop sums by the minute, keeps the watermark
// two seconds behind the newest event, and corrects a window for up to five minutes:
//
//	op, err := slicer.New[string](aggregate.Sum[int64](), slicer.Config{
//		Windows:  []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
//		Lateness: 5 * time.Minute,
//	})
//	if err != nil {
//		return err
//	}
//	emit := func(r slicer.Result[string, int64]) { fmt.Println(r.Key, r.Start, r.Kind, r.Value) }
//	for e := range events {
//		if _, err := op.Add(e.Key, e.Time, e.Value); err != nil {
//			return err
//		}
//		op.Advance(e.Time.Add(-2*time.Second), emit)
//	}
//	op.Flush(emit)
//
// The operator trusts the watermark that you give it. In this loop, one event dated next year would make it drop
// all the events that follow. A pipeline guards against that.
//
// The package is named after slices: the intervals between neighbouring window edges. An event updates the
// accumulator of its slice, and a window's result is the merge of the slices that it covers. docs/concepts.md
// introduces these terms, and docs/semantics.md says exactly what is computed.
package slicer
