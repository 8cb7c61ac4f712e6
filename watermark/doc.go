// Package watermark computes a stream's watermark: the time before which no more events are
// expected.
//
// Most programs only fill in a [Config] and pass it to tidemark.New. It names a [Strategy], such as
// [Bounded], and says how to handle idle sources, quiet input and timestamps from wrong clocks. A
// Config is a plain value, so any number of pipelines may share one.
//
// If you drive a slicer.Operator yourself, create a [Tracker] from the Config, and a [Guard] from
// the tracker. They start no goroutines or timers, and are not safe for concurrent use:
//
//	guard := watermark.NewGuard(tracker)
//	for {
//		select {
//		case e := <-events:
//			if _, err := op.Add(e.Key, e.Time, e.Value); !errors.Is(err, slicer.ErrTimeRange) {
//				guard.Observe(e.Source, e.Key, e.Time)
//			}
//		case <-ticker.C:
//			guard.Poll()
//		}
//		op.Advance(guard.Watermark(), emit)
//	}
package watermark
