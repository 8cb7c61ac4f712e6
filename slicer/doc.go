// Package slicer is the operator: it routes events to slices of time, fires
// windows as the watermark advances, and expires what is done.
//
// An [Operator] is a pure state machine, with no goroutine, clock or I/O, so
// the same calls give the same results. The caller supplies events and
// watermarks:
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
// docs/semantics.md says exactly what is computed.
package slicer
