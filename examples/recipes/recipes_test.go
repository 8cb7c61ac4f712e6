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

// .ci/checks/10-readme requires the bodies of these examples to be the Go blocks of docs/recipes.md.

var perMinute = tidemark.Config{
	Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
	Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
	Lateness:  time.Hour,
}

func Example_errorRate() {
	failed := func(e Event) int {
		if e.Value() >= 500 {
			return 1
		}
		return 0
	}
	p := must(tidemark.New(Event.Time, Event.Key, failed, aggregate.Mean[int](), perMinute))
	run(p, []Event{{10, "/pay", 200}, {20, "/pay", 503}, {30, "/pay", 200}, {40, "/pay", 200}})
	// Output:
	// /pay [0,60) on_time 0.25
}

func Example_topN() {
	totals := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), perMinute))
	top := must(tidemark.Top(totals, 2, func(a, b slicer.Result[string, int]) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(b.Key, a.Key))
	}))
	run(top, []Event{{10, "tea", 5}, {20, "jam", 3}, {30, "oil", 9}})
	// Output:
	// oil [0,60) on_time 9
	// tea [0,60) on_time 5
}

func Example_sessions() {
	cfg := perMinute
	cfg.Windows = []windowtypes.Definition{windowtypes.Session(30 * time.Second)}
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Count[int](), cfg))
	run(p, []Event{{0, "user-1", 0}, {50, "user-1", 0}, {25, "user-1", 0}})
	// Output:
	// user-1 [0,30) on_time 1
	// user-1 [0,30) retract
	// user-1 [0,80) on_time 3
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
	run(p, []Event{{20, "gold", 14}, {10, "gold", 11}, {70, "gold", 9}})
	// Output:
	// gold [0,60) on_time {11 14 11 14}
	// gold [60,120) on_time {9 9 9 9}
	// gold [0,3600) on_time {11 14 9 9}
}

func Example_service() {
	ctx, path := context.Background(), must(os.MkdirTemp("", "state"))
	defer os.RemoveAll(path)
	for range 2 { // the second round is a restart
		p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), perMinute))
		svc := must(checkpoint.Serve(ctx, path, p, show[int]))
		check(svc.Push(ctx, Event{10, "north", 250}))
		fmt.Println(must(svc.Peek(ctx, "north"))[0].Value)
		check(svc.Stop(ctx))
	}
	// Output:
	// 250
	// 500
}

func Example_processingTime() {
	cfg := perMinute
	cfg.Watermark = watermark.Config{Strategy: watermark.ClockLag(time.Second)}
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Count[int](), cfg))
	s := simtest.Pipeline(exampleT{}, p)
	s.Send(Event{s.Clock().Now().Unix(), "jobs", 0}) // in production, time.Now()
	s.Wait(61 * time.Second)
	check(show(s.Results()[0]))
	// Output:
	// jobs [0,60) on_time 1
}

func Example_fleet() {
	cfg := perMinute
	cfg.Watermark.PerKey, cfg.Lateness, cfg.AlertAfter, cfg.EvictAfter = true, 0, 5*time.Minute, 30*24*time.Hour
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), cfg))
	s := simtest.Pipeline(exampleT{}, p)
	s.Send(Event{86400, "online", 1}, Event{86470, "online", 2})
	s.Wait(4 * time.Minute)
	s.Send(Event{10, "offline", 3}, Event{70, "offline", 4}) // a day behind, and on time
	s.Wait(2 * time.Minute)
	for _, r := range s.Results() {
		if r.Kind == slicer.Silence {
			fmt.Println(r.Key, "is silent")
		} else {
			check(show(r))
		}
	}
	// Output:
	// online [86400,86460) on_time 1
	// offline [0,60) on_time 3
	// online is silent
}

func Example_billing() {
	zones := map[string]*time.Location{"osaka": must(time.LoadLocation("Asia/Tokyo")), "lima": must(time.LoadLocation("America/Lima"))}
	cfg := perMinute
	cfg.Windows = []windowtypes.Definition{windowtypes.Calendar(windowtypes.Day, nil)}
	zoneOf := tidemark.WithZone(func(e Event) *time.Location { return zones[e.Key()] })
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Sum[int](), cfg, zoneOf))
	evening := time.Date(2024, time.May, 1, 20, 0, 0, 0, time.UTC).Unix()
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values([]Event{{evening, "osaka", 7}, {evening, "lima", 9}}))) {
		check(err)
		fmt.Println(r.Key, r.Start.Time().In(zones[r.Key]).Format(time.DateOnly), r.Value)
	}
	// Output:
	// lima 2024-05-01 9
	// osaka 2024-05-02 7
}

func Example_asOfJoin() {
	marks := watermark.Config{Strategy: watermark.Bounded(5 * time.Second)}
	trades, quotes := tidemark.NewStream(Event.Time, Event.Key, marks), tidemark.NewStream(Event.Time, Event.Key, marks)
	p := must(tidemark.AsOfJoin(trades, quotes, eventtime.Forever, tidemark.InnerJoin, tidemark.Config{}))
	both := tidemark.FromBoth(
		tidemark.FromSeq(slices.Values([]Event{{12, "gold", 3}, {20, "gold", 1}})),
		tidemark.FromSeq(slices.Values([]Event{{10, "gold", 95}, {14, "gold", 99}, {11, "gold", 97}})),
	)
	for r, err := range p.Results(context.Background(), both) {
		check(err)
		fmt.Println(r.Value.Left.Value(), r.Key, "at", r.Value.Right.Value())
	}
	// Output:
	// 3 gold at 97
	// 1 gold at 99
}
