// Nats totals taxi fares by zone and minute, with a group of workers on NATS JetStream. Workers join
// and one is cut off while trips arrive, and the program checks that each total is published exactly once.
//
// This file is what a service would have: the job, and a worker that runs it. In production each worker is
// a process of its own. The file demo.go stands in for the NATS server, the producer and the reader.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/connectors"
	"github.com/tidemark/tidemark/connectors/natsjs"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

const partitions = 6

// A trip is published as JSON on the subject trips.ZONE.
type trip struct {
	Zone   string
	Pickup time.Time
	Fare   int64
}

func decode(m connectors.Message) (connectors.Event[string, int64], error) {
	var t trip
	err := json.Unmarshal(m.Value, &t)
	return connectors.Event[string, int64]{Key: t.Zone, Time: eventtime.FromTime(t.Pickup), Value: t.Fare}, err
}

// work runs one worker until ctx ends or the connection closes. The results go to tidemark.fares.results.*.
func work(ctx context.Context, conn *nats.Conn, metrics prometheus.Registerer) error {
	job, err := connectors.NewJob(aggregate.Sum[int64](), decode, nil, connectors.Config{
		Operator:  slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(time.Minute)}},
		Watermark: watermark.Config{Strategy: watermark.Bounded(5 * time.Second)},
		Keyed:     true, // the server partitions by the zone in the subject, so no repartition is needed
		Logger:    slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	metrics.MustRegister(job.Collector())
	// The short session timeout only makes the takeover quick to watch.
	return natsjs.Run(ctx, conn, job, natsjs.Config{Subject: "trips", Group: "fares", Partitions: partitions, SessionTimeout: 2 * time.Second})
}

func main() {
	d := newDemo()
	defer d.close()

	fmt.Println("Worker 1 starts.")
	first := d.startWorker()
	d.awaitShares(first)
	d.publishMinute(0)

	fmt.Println("Workers 2 and 3 join.")
	second, third := d.startWorker(), d.startWorker()
	d.awaitShares(first, second, third)
	d.publishMinute(1)
	d.checkMinute(0)

	fmt.Println("Worker 1 is cut off. After its session timeout, the others restore its open windows.")
	first.conn.Close()
	d.publishMinute(2)
	d.awaitShares(second, third)
	d.checkMinute(1)

	d.stopWorkers()
	d.checkNoMoreResults()
	fmt.Println("Each total was published exactly once.")
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
