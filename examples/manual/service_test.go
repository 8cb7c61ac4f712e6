package manual_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func Example_service() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(dir)

	start := func() *tidemark.Service[Sale, string, int64] {
		p := must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
			Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
			Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
		}))
		return must(checkpoint.Serve(ctx, dir, p, show)) // show is the emit function: it prints each result
	}

	svc := start()
	check(svc.Push(ctx, sale("12:00:10", "north", 250))) // once this returns nil, the sale is on disk
	check(svc.Stop(ctx))

	svc = start() // after a restart, the same call recovers the state
	check(svc.Push(ctx, sale("12:00:40", "north", 100)))
	open := must(svc.Peek(ctx, "north"))
	fmt.Println("so far:", open[0].Value)

	check(svc.Push(ctx, sale("12:01:30", "north", 300))) // moves the watermark past 12:01
	check(svc.Stop(ctx))
	// Output:
	// so far: 350
	// tumbling:1m north 12:00 on_time 350
}

func Example_answers() {
	ctx := context.Background()

	p := must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
		Windows:     []windowtypes.Definition{windowtypes.Trailing(10 * time.Minute)},
		Watermark:   watermark.Config{Strategy: watermark.Bounded(2 * time.Minute)},
		AnswersOnly: true, // otherwise the trailing window also emits a result for each event
	}))
	svc := must(p.Serve(ctx, show))
	for _, s := range []Sale{
		sale("12:00:00", "north", 100),
		sale("12:06:00", "north", 20),
		sale("12:05:00", "north", 3), // out of order: the sale at 12:06 is not in its ten minutes
		sale("12:12:00", "north", 4000),
	} {
		total := must(svc.PushAndQuery(ctx, s, 10*time.Minute))
		fmt.Println(s.When().Format("15:04"), total)
	}
	check(svc.Stop(ctx))
	// Output:
	// 12:00 100
	// 12:06 120
	// 12:05 103
	// 12:12 4023
}

func Example_onDropped() {
	ctx := context.Background()

	p := newPipeline(perMinute, tidemark.OnDropped(func(s Sale, outcome slicer.Outcome, _ error) {
		fmt.Println(outcome, s.When().Format(time.TimeOnly), s.Shop())
	}))
	svc := must(p.Serve(ctx, show))
	check(svc.Push(ctx, sale("12:00:10", "north", 250), sale("12:01:30", "north", 300)))
	check(svc.Push(ctx, sale("12:00:20", "north", 50))) // too late, but Push returns nil
	check(svc.Stop(ctx))
	// Output:
	// tumbling:1m north 12:00 on_time 250
	// dropped 12:00:20 north
}

func Example_retry() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(dir)

	type payment struct {
		id    string
		at    time.Time
		shop  string
		cents int64
	}
	sum := aggregate.Over(func(p payment) int64 { return p.cents }, aggregate.Sum[int64]())
	p := must(tidemark.New(
		func(p payment) time.Time { return p.at },
		func(p payment) string { return p.shop },
		func(p payment) payment { return p }, // the value is the whole event, so it has the id
		slicer.Dedupe(func(p payment) string { return p.id }, sum),
		perMinute))
	svc := must(checkpoint.Serve(ctx, dir, p, show))

	paid := payment{"receipt-17", time.Unix(10, 0), "north", 250}
	check(svc.Push(ctx, paid))
	check(svc.Push(ctx, paid)) // a retry
	check(svc.Finish(ctx))
	// Output:
	// tumbling:1m north 00:00 on_time 250
}
