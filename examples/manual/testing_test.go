package manual_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func TestSales(t *testing.T) {
	p := must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
		Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second), Idle: 30 * time.Second},
		Lateness:  time.Minute,
	}))
	s := simtest.Pipeline(t, p)

	s.Send(Sale{time.Unix(10, 0), "north", 250})
	s.Expect() // no result yet

	s.Send(Sale{time.Unix(70, 0), "north", 400}) // moves the watermark to 65 s
	s.Expect("tumbling:1m north [0s, 1m) on_time 250")

	s.Send(Sale{time.Unix(20, 0), "north", 50}) // late, so the first minute is corrected
	s.Expect("tumbling:1m north [0s, 1m) late 300")

	s.Wait(2 * time.Minute) // the input is idle, so the watermark follows the clock
	s.Expect("tumbling:1m north [1m, 2m) on_time 400")
}

func TestRestart(t *testing.T) {
	s := simtest.Pipeline(t, newPipeline(perMinute))
	s.Send(Sale{time.Unix(10, 0), "north", 250})
	s.Checkpoint()
	s.Send(Sale{time.Unix(20, 0), "north", 50})
	s.Restart() // loses the second sale
	s.Flush()
	s.Expect("tumbling:1m north [0s, 1m) on_time 250")
}

func TestOrders(t *testing.T) {
	cfg := perMinute
	cfg.Lateness = time.Minute
	p := newPipeline(cfg)

	sales := []Sale{
		{time.Unix(10, 0), "north", 1},
		{time.Unix(58, 0), "north", 2},
		{time.Unix(62, 0), "north", 4},
		{time.Unix(90, 0), "north", 8},
	}
	simtest.CheckOrders(t, p, sales, simtest.OrderConfig{Disorder: time.Minute})
}

func TestFunction(t *testing.T) {
	xor := func(a, b int64) int64 { return a ^ b }
	spec := aggregate.Spec[int64, int64, int64]{
		Name:       "xor",
		Properties: aggregate.Properties{Associative: true, Commutative: true, Invertible: true},
		New:        func() int64 { return 0 },
		Add:        xor,
		Merge:      xor,
		Remove:     xor,
		Result:     func(acc int64) int64 { return acc },
	}
	draw := func(r *rand.Rand) int64 { return r.Int64N(7) - 3 }
	simtest.CheckFunction(t, spec, draw, simtest.FunctionConfig{})
}

func TestScenarios(t *testing.T) {
	simtest.Scenarios(t, "testdata", simtest.ScenarioConfig{})
}

// This is the case in docs/semantics.md, "Queries", which a scenario cannot express.
func TestQueryIsWidenedToWholeSlices(t *testing.T) {
	s := simtest.Pipeline(t, newPipeline(tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}}))
	s.Send(Sale{time.Unix(1, 0), "north", 1}, Sale{time.Unix(12, 0), "north", 2}, Sale{time.Unix(25, 0), "north", 4})
	sum, covered := s.Query("north", eventtime.Interval{Start: eventtime.Unix(5), End: eventtime.Unix(15)})
	if want := (eventtime.Interval{Start: 0, End: eventtime.Unix(20)}); sum != 3 || covered != want {
		t.Errorf("got %d over %v, want 3 over %v", sum, covered, want)
	}
}

func TestLateSaleCorrectsTheDay(t *testing.T) {
	tokyo := must(time.LoadLocation("Asia/Tokyo")) // its days end at 15:00 UTC
	p := must(tidemark.New(Sale.When, Sale.Shop, Sale.Cents, aggregate.Sum[int64](), tidemark.Config{
		Windows: []windowtypes.Definition{windowtypes.Calendar(windowtypes.Day, nil)},
		Watermark: watermark.Config{
			Strategy: watermark.Bounded(time.Minute),
			MaxAhead: 24 * time.Hour, // a step of up to a day is not far ahead
		},
		Lateness: 6 * time.Hour,
	}, tidemark.WithZone(func(Sale) *time.Location { return tokyo })))
	s := simtest.Pipeline(t, p)

	s.Send(sale("10:00:00", "osaka", 700), sale("16:00:00", "osaka", 100))
	s.Expect("calendar:day osaka [2024-04-30T15:00:00Z, 2024-05-01T15:00:00Z) on_time 700")

	s.Send(sale("14:00:00", "osaka", 200)) // late
	s.Expect("calendar:day osaka [2024-04-30T15:00:00Z, 2024-05-01T15:00:00Z) late 900")
}
