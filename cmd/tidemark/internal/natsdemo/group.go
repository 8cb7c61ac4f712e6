package natsdemo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/connectors/natsjs"
)

const jobFlags = "--keyed --time time --key device --value value --agg count,sum --window 1m --window session:10s --delay 3s --lateness 10s"

// group is the workers of one group, each with a connection of its own.
type group struct {
	show    *show
	name    string
	started int
	workers []*worker
}

type worker struct {
	number  int
	conn    *nats.Conn
	metrics *prometheus.Registry
	cancel  context.CancelFunc
	done    chan struct{}
	err     error // once done
}

func (g *group) start(ctx context.Context) error {
	job, err := g.show.newJob(strings.Fields(jobFlags + " --commit-every 200ms --group " + g.name))
	if err != nil {
		return err
	}
	g.started++
	w := &worker{number: g.started, metrics: prometheus.NewRegistry(), done: make(chan struct{})}
	w.metrics.MustRegister(job.Collector())
	if w.conn, err = nats.Connect(g.show.url, nats.Timeout(time.Minute)); err != nil {
		return err
	}
	ctx, w.cancel = context.WithCancel(ctx)
	go func() {
		defer close(w.done)
		defer w.conn.Close()
		w.err = natsjs.Run(ctx, w.conn, job, natsjs.Config{
			Subject: subject, Partitions: partitions, Group: g.name, SessionTimeout: 2 * time.Second,
		})
	}()
	g.workers = append(g.workers, w)
	return nil
}

func (g *group) join(ctx context.Context, workers int) error {
	for range workers {
		if err := g.start(ctx); err != nil {
			return err
		}
	}
	return g.awaitShares(ctx)
}

func (g *group) cutOff(ctx context.Context) error {
	g.workers[0].conn.Close()
	<-g.workers[0].done
	g.workers = g.workers[1:]
	return g.awaitShares(ctx)
}

func (g *group) stop() {
	for _, w := range g.workers {
		w.cancel()
	}
	for _, w := range g.workers {
		<-w.done
	}
}

// progress returns the events committed in each partition that the worker owns.
func (w *worker) progress() (map[string]float64, error) {
	select {
	case <-w.done:
		return nil, fmt.Errorf("worker %d has ended: %w", w.number, w.err)
	default:
	}
	events := map[string]float64{}
	families, err := w.metrics.Gather()
	for _, family := range families {
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if family.GetName() == "tidemark_events_total" && label.GetName() == "partition" {
					events[label.GetValue()] += series.GetCounter().GetValue()
				}
			}
		}
	}
	return events, err
}

// await returns each worker's progress, once the shares are even and hold that many events.
func (g *group) await(ctx context.Context, events float64) (shares []map[string]float64, err error) {
	ticker := clock.New().Ticker(50 * time.Millisecond)
	defer ticker.Stop()
	for ; ctx.Err() == nil; <-ticker.C {
		shares = make([]map[string]float64, len(g.workers))
		all, even := map[string]float64{}, true
		for i, w := range g.workers {
			if shares[i], err = w.progress(); err != nil {
				return nil, err
			}
			maps.Copy(all, shares[i])
			even = even && len(shares[i]) == partitions/len(g.workers)
		}
		committed := 0.0
		for _, n := range all {
			committed += n
		}
		if even && len(all) == partitions && committed >= events {
			return shares, nil
		}
	}
	return nil, ctx.Err()
}

func (g *group) awaitShares(ctx context.Context) error {
	shares, err := g.await(ctx, 0)
	for i, share := range shares {
		g.show.sayf("  Worker %d has the partitions %s.", g.workers[i].number, strings.Join(slices.Sorted(maps.Keys(share)), ", "))
	}
	return err
}

// finish waits until all events are committed, and returns the results by partition.
func (g *group) finish(ctx context.Context) (results [][]string, err error) {
	if _, err := g.await(ctx, allEvents); err != nil {
		return nil, err
	}
	g.stop()
	results = make([][]string, partitions)
	for p := range results {
		if results[p], err = g.show.results(ctx, g.name, p); err != nil {
			return nil, err
		}
	}
	return results, nil
}
