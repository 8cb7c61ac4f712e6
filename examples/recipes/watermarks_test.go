package recipes_test

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func Example_bounded() {
	cfg := tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
	}
	report := tidemark.OnDropped(func(e Event, outcome slicer.Outcome, _ error) {
		fmt.Println(outcome, e.Time().Format(time.TimeOnly))
	})
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Count[int](), cfg, report))
	run(p, []Event{
		{at("12:00:50"), "north", 0}, // the watermark is 12:00:45
		{at("12:01:03"), "north", 0}, // 12:00:58
		{at("12:00:59"), "north", 0}, // out of order, but not behind the watermark
		{at("12:01:06"), "north", 0}, // 12:01:01, which completes the first minute
		{at("12:00:55"), "north", 0}, // too late
	})
	// Output:
	// tumbling:1m north 12:00:00-12:01:00 on_time 2
	// dropped 12:00:55
	// tumbling:1m north 12:01:00-12:02:00 on_time 2
}

func Example_idle() {
	cfg := perMinute
	cfg.Watermark = watermark.Config{Strategy: watermark.Bounded(5 * time.Second), Idle: 10 * time.Second}
	p := must(tidemark.New(Event.Time, Event.Key, Event.Value, aggregate.Count[int](), cfg))

	s := simtest.Pipeline(t, p)
	s.Send(Event{at("12:00:40"), "north", 0}, Event{at("12:00:50"), "north", 0})
	s.Wait(14 * time.Second)
	fmt.Println("results after 14 s:", len(s.Results()))
	s.Wait(2 * time.Second)
	fmt.Println("results after 16 s:", len(s.Results()))
	// Output:
	// results after 14 s: 0
	// results after 16 s: 1
}
