// Package watermark decides how far event time has come.
//
// A [Config] names a [Strategy], and says what to do about silent sources,
// quiet input and times far ahead. It is a plain value, which any number of
// pipelines may share. Most programs just hand one to tidemark.New.
//
// To drive an operator yourself, make a [Tracker] and a [Guard] of it. They are
// state machines without goroutines or timers, and not safe for concurrent use:
//
//	take := func(e Event, err error) {
//		if err != nil {
//			return // far ahead: report it
//		}
//		if _, err := op.Add(e.Key, e.Time, e.Value); !errors.Is(err, slicer.ErrTimeRange) {
//			tracker.Observe(e.Source, e.Time)
//		}
//		op.Advance(tracker.Watermark(), emit)
//	}
//	guard := watermark.NewGuard(tracker, take)
//	for {
//		select {
//		case e := <-events:
//			guard.Offer(e.Source, e.Time, e)
//		case <-ticker.C:
//			guard.Poll()
//			tracker.Poll()
//			op.Advance(tracker.Watermark(), emit)
//		}
//	}
package watermark
