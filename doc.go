// Package tidemark computes event-time windows over a live stream whose events
// come out of order.
//
// A [Pipeline] reads your own type from a channel or an iterator, and gives
// results to a callback, an iterator or a channel:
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
// [Top] and [Rollup] add a stage that crosses keys. [AsOfJoin] and [IntervalJoin] pair
// the events of two streams, and [Join] aggregates two streams in the same windows.
//
// Inside a server, [Pipeline.Serve] takes events and questions from any goroutine,
// and package checkpoint keeps the state across restarts.
//
// Windows come from package windowtypes, functions from aggstore/aggregate, and
// the rules for time from watermark. Package slicer defines results and
// outcomes, and has the bare operator, for callers with a loop of their own.
// Package simulator/simtest tests a pipeline without sleeps, and metrics
// exports its counters.
//
// Throughout the module, structs may gain fields, so name those that you set.
package tidemark
