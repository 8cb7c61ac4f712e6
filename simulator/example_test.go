package simulator_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Replay a job, explain one of its events, get advice, and draw it all.
func Example() {
	ctx := context.Background()
	readings, err := generate.Stream(generate.Config{Delays: generate.Exponential(time.Second)})
	if err != nil {
		log.Fatal(err)
	}
	rec, err := simulator.Record(readings, func(e generate.Event) (string, int64, simulator.Stamp) {
		return e.Key, e.Value, simulator.Stamp{Time: e.Time, Arrival: e.Arrival}
	})
	if err != nil {
		log.Fatal(err)
	}
	cfg := simulator.Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}},
		Watermark: watermark.Config{Strategy: watermark.Bounded(time.Second)},
	}

	summary, err := simulator.Replay(ctx, rec, aggregate.Sum[int64](), cfg, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Dropped, "dropped;", summary.Final.Wrong, "of", summary.Windows, "windows wrong")

	story, err := simulator.Explain(ctx, rec, cfg, 1200)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("event 1200:", story.Outcome)

	advice, err := simulator.Tune(ctx, rec, cfg, 0.999)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(advice.Flags())

	var page strings.Builder
	if err := simulator.WriteReport(&page, "Readings", summary, advice); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 348 dropped; 85 of 100 windows wrong
	// event 1200: late
	// --delay 7s --lateness 400ms
}
