// Command first totals each shop's sales by the minute.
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

type sale struct {
	second int64
	shop   string
	cents  int64
}

func main() {
	p, err := tidemark.New(
		func(s sale) time.Time { return time.Unix(s.second, 0) },
		func(s sale) string { return s.shop },
		func(s sale) int64 { return s.cents },
		aggregate.Sum[int64](),
		tidemark.Config{
			Windows:   []windowtypes.Definition{windowtypes.Tumbling(time.Minute)},
			Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)}, // how long a result waits
			Lateness:  time.Hour,                                                      // how long it can be corrected
		},
	)
	if err != nil {
		log.Fatal(err)
	}
	sales := []sale{{10, "north", 250}, {62, "north", 400}, {58, "north", 100}, {90, "north", 300}, {20, "north", 50}}
	for r, err := range p.Results(context.Background(), tidemark.FromSeq(slices.Values(sales))) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(r.Key, r.Start, r.Kind, r.Value)
	}
}
