package connectors_test

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

func decodeTrip(m connectors.Message) (connectors.Event[string, float64], error) {
	var trip struct {
		Zone   string
		Pickup time.Time
		Fare   float64
	}
	err := json.Unmarshal(m.Value, &trip)
	return connectors.Event[string, float64]{Key: trip.Zone, Time: eventtime.FromTime(trip.Pickup), Value: trip.Fare}, err
}

// The job is ready for natsjs.Run or kafka.Run.
func ExampleNewJob() {
	job, err := connectors.NewJob(aggregate.Sum[float64](), decodeTrip, nil, connectors.Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Minute)}, Lateness: time.Hour},
		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(prometheus.NewRegistry().Register(job.Collector()))
	// Output: <nil>
}
