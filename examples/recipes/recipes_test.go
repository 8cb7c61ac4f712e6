package recipes_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"
	_ "time/tzdata" // for a machine without zones

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func Example_errorRate() {
	failed := func(e Event) int {
		if e.Value() >= 500 { // the value is an HTTP status
			return 1
		}
		return 0
	}
	p := must(tidemark.New(Event.Time, Event.Key, failed, aggregate.Mean[int](), perMinute))
	run(p, []Event{
		{at("12:00:10"), "/pay", 200},
		{at("12:00:20"), "/pay", 503},
		{at("12:00:30"), "/pay", 200},
		{at("12:00:40"), "/pay", 200},
	})
	// Output:
	// tumbling:1m /pay 12:00:00-12:01:00 on_time 0.25
}

func Example_topN() {
	totals := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), perMinute))
	top := must(tidemark.Top(totals, 2, func(a, b slicer.Result[string, int]) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(b.Key, a.Key))
	}))
	run(top, []Event{
		{at("12:00:10"), "tea", 5},
		{at("12:00:20"), "jam", 3},
		{at("12:00:30"), "oil", 9},
	})
	// Output:
	// tumbling:1m oil 12:00:00-12:01:00 on_time 9
	// tumbling:1m tea 12:00:00-12:01:00 on_time 5
}

func Example_sessions() {
	cfg := perMinute
	cfg.Windows = []windowtypes.Definition{windowtypes.Session(30 * time.Second)}
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Count[int](), cfg))
	run(p, []Event{
		{at("12:00:00"), "user-1", 0},
		{at("12:00:50"), "user-1", 0},
		{at("12:00:25"), "user-1", 0}, // late
	})
	// Output:
	// session:30s user-1 12:00:00-12:00:30 on_time 1
	// session:30s user-1 12:00:00-12:00:30 retract
	// session:30s user-1 12:00:00-12:01:20 on_time 3
}

func Example_candles() {
	type Candle struct{ Open, High, Low, Close int }
	candle := aggregate.All(
		aggregate.Into(aggregate.First[int](), func(c *Candle, v int) { c.Open = v }),
		aggregate.Into(aggregate.Max[int](), func(c *Candle, v int) { c.High = v }),
		aggregate.Into(aggregate.Min[int](), func(c *Candle, v int) { c.Low = v }),
		aggregate.Into(aggregate.Last[int](), func(c *Candle, v int) { c.Close = v }),
	)
	cfg := perMinute
	cfg.Windows = []windowtypes.Definition{windowtypes.Tumbling(time.Minute), windowtypes.Tumbling(time.Hour)}
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, candle, cfg))
	run(p, []Event{
		{at("12:00:20"), "gold", 14},
		{at("12:00:10"), "gold", 11}, // out of order
		{at("12:01:10"), "gold", 9},
	})
	// Output:
	// tumbling:1m gold 12:00:00-12:01:00 on_time {11 14 11 14}
	// tumbling:1m gold 12:01:00-12:02:00 on_time {9 9 9 9}
	// tumbling:1h gold 12:00:00-13:00:00 on_time {11 14 9 9}
}

var cardPayments = []Event{ // in order of arrival
	{at("12:00:00"), "card-1", 600},
	{at("12:05:00"), "card-1", 300},
	{at("12:04:00"), "card-1", 200}, // out of order
	{at("12:08:00"), "card-1", 400},
	{at("12:12:00"), "card-1", 50},
}

func Example_fraudCheck() {
	const lookBack, limit = 10 * time.Minute, 1000
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), tidemark.Config{
		Windows:     []windowtypes.Definition{windowtypes.Trailing(lookBack)},
		Watermark:   watermark.Config{Strategy: watermark.Bounded(2 * time.Minute)},
		AnswersOnly: true, // emit no results, so show is never called
	}))
	ctx := context.Background()
	svc := must(p.Serve(ctx, show[int]))

	for _, payment := range cardPayments { // the body of this loop is your request handler
		spent, err := svc.PushAndQuery(ctx, payment, lookBack)
		verdict := "approve"
		if err != nil || spent > limit {
			verdict = "review"
		}
		fmt.Println(payment.Time().Format(time.TimeOnly), spent, verdict)
	}
	check(svc.Stop(ctx))
	// Output:
	// 12:00:00 600 approve
	// 12:05:00 900 approve
	// 12:04:00 800 approve
	// 12:08:00 1500 review
	// 12:12:00 950 approve
}

func Example_fraudAudit() {
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Trailing(10 * time.Minute)},
		Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Minute)},
	}))
	run(p, cardPayments)
	// Output:
	// trailing:10m card-1 11:50:00-12:00:00 on_time 600
	// trailing:10m card-1 11:54:00-12:04:00 on_time 800
	// trailing:10m card-1 11:55:00-12:05:00 on_time 1100
	// trailing:10m card-1 11:58:00-12:08:00 on_time 1500
	// trailing:10m card-1 12:02:00-12:12:00 on_time 950
}

func Example_service() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(dir)

	for range 2 { // the second round stands for a restart of the program
		p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), perMinute))
		svc := must(checkpoint.Serve(ctx, dir, p, show[int]))

		check(svc.Push(ctx, Event{at("12:00:10"), "north", 250}))
		for _, window := range must(svc.Peek(ctx, "north")) {
			fmt.Println("so far:", window.Value)
		}
		check(svc.Stop(ctx))
	}
	// Output:
	// so far: 250
	// so far: 500
}

func Example_processingTime() {
	cfg := perMinute
	cfg.Watermark = watermark.Config{Strategy: watermark.ClockLag(time.Second)}
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Count[int](), cfg))

	s := simtest.Pipeline(t, p)               // its clock starts at midnight
	s.Send(Event{s.Clock().Now(), "jobs", 0}) // in production, time.Now()
	s.Wait(61 * time.Second)
	for _, r := range s.Results() {
		check(show(r))
	}
	// Output:
	// tumbling:1m jobs 00:00:00-00:01:00 on_time 1
}

func Example_fleet() {
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), tidemark.Config{
		Windows:    []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
		Watermark:  watermark.Config{Strategy: watermark.Bounded(5 * time.Second), PerKey: true},
		AlertAfter: 5 * time.Minute,     // report a device that has stopped sending
		EvictAfter: 30 * 24 * time.Hour, // forget a device that is gone for good
	}))

	s := simtest.Pipeline(t, p)
	s.Send(Event{at("12:00:00"), "meter-1", 1}, Event{at("12:01:10"), "meter-1", 2})
	s.Wait(4 * time.Minute)
	s.Send(Event{at("03:00:10"), "meter-2", 3}, Event{at("03:01:10"), "meter-2", 4}) // nine hours behind
	s.Wait(2 * time.Minute)
	for _, r := range s.Results() {
		if r.Kind == slicer.Silence {
			fmt.Println(r.Key, "is silent")
		} else {
			check(show(r))
		}
	}
	// Output:
	// tumbling:1m meter-1 12:00:00-12:01:00 on_time 1
	// tumbling:1m meter-2 03:00:00-03:01:00 on_time 3
	// meter-1 is silent
}

func Example_billing() {
	zones := map[string]*time.Location{ // load each zone once, since loading is slow
		"osaka": must(time.LoadLocation("Asia/Tokyo")),
		"lima":  must(time.LoadLocation("America/Lima")),
	}
	cfg := perMinute
	cfg.Windows = []windowtypes.Definition{windowtypes.Calendar(windowtypes.Day, nil)}
	cfg.Final = true // emit each day once, when the hour of lateness is over
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), cfg,
		tidemark.WithZone(func(e Event) *time.Location { return zones[e.Key()] })))

	usage := []Event{{at("20:00:00"), "osaka", 7}, {at("20:00:00"), "lima", 9}}
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values(usage))) {
		check(err)
		fmt.Println(r.Key, r.Start.Time().In(zones[r.Key]).Format(time.DateOnly), r.Value)
	}
	// Output:
	// lima 2024-05-01 9
	// osaka 2024-05-02 7
}

func Example_asOfJoin() {
	marks := watermark.Config{Strategy: watermark.Bounded(5 * time.Second)}
	p := must(tidemark.AsOfJoin(
		tidemark.NewStream(Event.Time, Event.Key, marks), // trades
		tidemark.NewStream(Event.Time, Event.Key, marks), // quotes
		eventtime.Forever, // a quote of any age will do
		tidemark.InnerJoin, tidemark.Config{}))

	trades := []Event{{at("12:00:12"), "gold", 3}, {at("12:00:20"), "gold", 1}}
	quotes := []Event{{at("12:00:10"), "gold", 95}, {at("12:00:14"), "gold", 99}, {at("12:00:11"), "gold", 97}}
	both := tidemark.FromBoth(tidemark.FromSeq(slices.Values(trades)), tidemark.FromSeq(slices.Values(quotes)))
	for r, err := range p.Results(context.Background(), both) {
		check(err)
		trade, quote := r.Value.Left, r.Value.Right
		fmt.Println(trade.Value(), r.Key, "at", quote.Value())
	}
	// Output:
	// 3 gold at 97
	// 1 gold at 99
}
