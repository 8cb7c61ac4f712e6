package metrics_test

import (
	"fmt"
	"log"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/metrics"
	"github.com/tidemark/tidemark/windowtypes"
)

func ExampleNewCollector() {
	p, err := tidemark.New(time.Time.UTC, time.Time.Weekday, time.Time.Hour, aggregate.Max[int](), tidemark.Config{
		Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Hour)},
	})
	if err != nil {
		log.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.NewCollector(p.Stats, metrics.Config{Labels: map[string]string{"pipeline": "visits"}}))

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		fmt.Println(family.GetName())
	}
	// Output:
	// tidemark_events_total
	// tidemark_far_ahead_events
	// tidemark_keys
	// tidemark_lateness_needed_seconds
	// tidemark_slices
}
