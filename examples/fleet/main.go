// Fleet totals the hourly energy of meters that do not share a clock. Some go offline and upload
// hours at once, some have slow clocks, and one is a year ahead. Each meter has its own watermark, so no reading
// is lost, and the alert of a silent meter goes by the time of arrival, so a slow clock raises none.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type reading struct {
	meter     string
	at        time.Time // by the meter's own clock
	wattHours int64
}

type pipeline = tidemark.Pipeline[reading, string, int64]

// newPipeline is all that a service needs. That would call Serve, and push the readings as they arrive.
func newPipeline(clock eventtime.Clock) (*pipeline, error) {
	return tidemark.New(
		func(r reading) time.Time { return r.at },
		func(r reading) string { return r.meter },
		func(r reading) int64 { return r.wattHours },
		aggregate.Sum[int64](),
		tidemark.Config{
			Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)},
			// A quiet meter's open hour is shown after 20 minutes, and stays open for what it uploads later.
			Watermark:  watermark.Config{Strategy: watermark.Bounded(time.Minute), PerKey: true, Idle: 20 * time.Minute},
			AlertAfter: 30 * time.Minute,
			EvictAfter: 7 * 24 * time.Hour, // longer than any meter stays offline and comes back
			Clock:      clock,
		},
	)
}

func main() {
	results, err := play(sampleFleet)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		if r.Kind == slicer.Silence {
			fmt.Printf("ALERT: %s has sent nothing since %s\n", r.Key, r.Start.Time().Format("15:04"))
		} else {
			fmt.Printf("%-7s %s %-7s %d\n", r.Key, r.Start.Time().Format("2006-01-02 15:04"), r.Kind, r.Value)
		}
	}
}
