// Latency prints each endpoint's p99 latency over the last five minutes, every
// ten seconds. A request that is reported late corrects the windows it is in.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type request struct {
	at       time.Time
	endpoint string
	took     time.Duration
}

func newPipeline() (*tidemark.Pipeline[request, string, time.Duration], error) {
	// A quantile lies between two values, so it is a float64, here of nanoseconds.
	p99 := aggregate.Map(aggregate.Quantile[time.Duration](0.99), func(ns float64) time.Duration {
		return time.Duration(ns).Round(time.Millisecond)
	})
	return tidemark.New(
		func(r request) time.Time { return r.at },
		func(r request) string { return r.endpoint },
		func(r request) time.Duration { return r.took },
		p99,
		tidemark.Config{
			Windows: []windowtypes.Definition{windowtypes.Sliding(5*time.Minute, 10*time.Second)},
			Watermark: watermark.Config{
				Strategy: watermark.Bounded(2 * time.Second),
				Idle:     10 * time.Second, // keep reporting when the traffic stops
			},
			Lateness: time.Minute,
		},
	)
}

func main() {
	p, err := newPipeline()
	if err != nil {
		log.Fatal(err)
	}
	// A server would send its requests to a channel, and use tidemark.FromChan.
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values(sample))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v  %-9s  p99 %-5v  %v\n", r.End, r.Key, r.Value, r.Kind)
	}
}

var noon = time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)

// sample is in order of arrival.
var sample = []request{
	{noon.Add(1 * time.Second), "/search", 40 * time.Millisecond},
	{noon.Add(4 * time.Second), "/checkout", 120 * time.Millisecond},
	{noon.Add(13 * time.Second), "/search", 60 * time.Millisecond},
	{noon.Add(23 * time.Second), "/checkout", 150 * time.Millisecond},
	{noon.Add(7 * time.Second), "/search", 900 * time.Millisecond}, // late
}
