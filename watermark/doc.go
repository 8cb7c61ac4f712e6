// Package watermark decides how far event time has come.
//
// A [Config] names a [Strategy], and says what to do about silent sources,
// quiet input and times far ahead. It is a plain value, which any number of
// pipelines may share. Most programs just hand one to tidemark.New.
//
// To drive an operator yourself, make a [Tracker] and a [Guard] of it. They are
// state machines without goroutines or timers, and not safe for concurrent use:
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
