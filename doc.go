// Package tidemark computes event-time windows over a live stream whose events arrive out of order.
//
// A [Pipeline] reads events of your own type from a channel or an iterator. It delivers results to
// a callback, an iterator or a channel. This one sums each shop's sales by the minute:
//
//	p, err := tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
//		Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
//		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
//	})
//	if err != nil {
//		return err
//	}
//	for r, err := range p.Results(ctx, tidemark.FromChan(sales)) {
//		if err != nil {
//			return err
//		}
//		fmt.Println(r.Key, r.Start, r.Value)
//	}
//
// # When results are emitted
//
// The watermark is the pipeline's estimate of the time before which no more events will arrive.
// Above, it trails the newest event by five seconds. A window is complete when the watermark
// reaches its end, and its result is then emitted. For Config.Lateness after that, a late event
// still updates the window, which is emitted again as a correction. Then the window expires, and
// drops any further event.
//
// Each move of the watermark is called an advance. At the end of the input, a last advance, the
// flush, emits every remaining window.
//
// # Beyond one aggregate for each key
//
// [Top] ranks the keys of each window, and [Rollup] aggregates results again under new keys and
// windows. Each adds a stage to a pipeline. [AsOfJoin] and [IntervalJoin] pair the events of two
// streams, and [Join] aggregates two streams in the same windows.
//
// Inside a server, use [Pipeline.Serve]. It returns a [Service], which accepts events and queries
// from any goroutine.
//
// # Related packages
//
//   - windowtypes defines the windows.
//   - aggstore/aggregate has the aggregate functions.
//   - watermark configures how the watermark moves.
//   - slicer defines results and outcomes. It also has the operator that a pipeline runs, for
//     programs that want their own loop.
//   - checkpoint keeps a pipeline's state on disk across restarts.
//   - simulator/simtest tests a pipeline on a virtual clock.
//   - metrics exports a pipeline's counters to Prometheus.
//
// Any struct in this module may gain fields, so use field names in struct literals.
package tidemark
