package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
)

const (
	zones    = 24
	patience = 2 * time.Minute // for any one wait
)

var noon = time.Date(2024, time.May, 1, 12, 0, 0, 0, time.UTC)

// demo is a NATS server in this process, with a producer of trips and a reader of results.
type demo struct {
	dir     string
	server  *server.Server
	js      jetstream.JetStream
	workers []*worker
	running sync.WaitGroup
	// unseen has the totals that the producer has sent and the reader has yet to receive.
	unseen  map[window]int64
	results jetstream.Consumer
}

// window has the field names of a published result.
type window struct {
	Key   string
	Start time.Time
}

type worker struct {
	conn    *nats.Conn
	metrics *prometheus.Registry
	stop    context.CancelFunc
}

func newDemo() *demo {
	dir, err := os.MkdirTemp("", "tidemark-example-")
	check(err)
	d := &demo{dir: dir, unseen: map[window]int64{}}
	d.server, err = server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: dir})
	check(err)
	if d.server.Start(); !d.server.ReadyForConnections(patience) {
		log.Fatal("the NATS server did not start")
	}
	d.js, err = jetstream.New(d.connect(), jetstream.WithDefaultTimeout(patience))
	check(err)
	return d
}

func (d *demo) connect() *nats.Conn {
	conn, err := nats.Connect(d.server.ClientURL(), nats.MaxReconnects(-1), nats.Timeout(patience))
	check(err)
	return conn
}

func (d *demo) close() {
	d.js.Conn().Close()
	d.server.Shutdown()
	d.server.WaitForShutdown()
	check(os.RemoveAll(d.dir))
}

func (d *demo) startWorker() *worker {
	ctx, stop := context.WithCancel(context.Background())
	w := &worker{d.connect(), prometheus.NewRegistry(), stop}
	d.workers = append(d.workers, w)
	d.running.Go(func() {
		defer w.conn.Close()
		if err := work(ctx, w.conn, w.metrics); !w.conn.IsClosed() { // a worker that is cut off is meant to fail
			check(err)
		}
	})
	return w
}

func (d *demo) stopWorkers() {
	for _, w := range d.workers {
		w.stop()
	}
	d.running.Wait()
}

// awaitShares waits until the workers have shared the partitions evenly.
func (d *demo) awaitShares(workers ...*worker) {
	share, timeout := partitions/len(workers), time.After(patience)
	for slices.ContainsFunc(workers, func(w *worker) bool { return w.owned() != share }) {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-timeout:
			log.Fatal("the workers did not share the partitions")
		}
	}
	fmt.Printf("  Each worker owns %d of the %d partitions.\n", share, partitions)
}

// owned reads the number of the worker's partitions from its metrics.
func (w *worker) owned() int {
	families, err := w.metrics.Gather()
	check(err)
	for _, family := range families {
		if family.GetName() == "tidemark_partitions" {
			return int(family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	return 0
}

// publishMinute sends a trip for each zone and each second of a minute, out of order.
func (d *demo) publishMinute(minute int) {
	start := noon.Add(time.Duration(minute) * time.Minute)
	for _, i := range rand.Perm(60 * zones) {
		t := trip{Zone: fmt.Sprint("zone-", i%zones), Pickup: start.Add(time.Duration(i/zones) * time.Second), Fare: 5 + rand.Int64N(20)}
		data, err := json.Marshal(t)
		check(err)
		_, err = d.js.Publish(context.Background(), "trips."+t.Zone, data)
		check(err)
		d.unseen[window{t.Zone, start}] += t.Fare
	}
	fmt.Printf("  %d trips of %s are published, out of order.\n", 60*zones, start.Format("15:04"))
}

// checkMinute reads a result for each zone. They come once the next minute's trips have moved the watermark.
func (d *demo) checkMinute(minute int) {
	if d.results == nil {
		var err error
		d.results, err = d.js.CreateConsumer(context.Background(), "TIDEMARK_fares", jetstream.ConsumerConfig{
			Durable: "reader", FilterSubject: "tidemark.fares.results.*", AckPolicy: jetstream.AckNonePolicy,
		})
		check(err)
	}
	for range zones {
		msg, err := d.results.Next(jetstream.FetchMaxWait(patience), jetstream.FetchHeartbeat(patience/4))
		check(err)
		var result struct {
			window
			Value int64
		}
		check(json.Unmarshal(msg.Data(), &result))
		if want, ok := d.unseen[result.window]; !ok || result.Value != want {
			log.Fatalf("this result is wrong or repeated: %s", msg.Data())
		}
		delete(d.unseen, result.window)
	}
	fmt.Printf("  The %d totals of %s are right.\n", zones, noon.Add(time.Duration(minute)*time.Minute).Format("15:04"))
}

func (d *demo) checkNoMoreResults() {
	info, err := d.results.Info(context.Background())
	if check(err); info.NumPending > 0 {
		log.Fatalf("%d results too many were published", info.NumPending)
	}
}
