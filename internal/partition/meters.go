package partition

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/metrics"
	"github.com/tidemark/tidemark/slicer"
)

// The causes for which a partition gives up its uncommitted work.
const (
	Fenced      = "fenced"
	BrokerFault = "broker"
)

// Meters are a job's metrics. They count only what has been committed.
type Meters struct {
	clock                         eventtime.Clock
	results, filtered, lost       prometheus.Counter
	deadLetters, failures         *prometheus.CounterVec
	commitSeconds, restoreSeconds prometheus.Histogram
	owned                         prometheus.Gauge

	mu         sync.Mutex
	partitions map[int]*Gauges
}

// Gauges are the metrics of a partition, for as long as it is owned.
type Gauges struct {
	stats                    atomic.Pointer[slicer.Stats]
	backlog, checkpointBytes atomic.Int64
	quietSeconds, paused     atomic.Int64
	collectors               []prometheus.Collector
}

func newMeters(clock eventtime.Clock) *Meters {
	histogram := func(name, help string) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 4, 9)})
	}
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		all := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			all.WithLabelValues(value) // Prometheus sees no increase in the first sample of a series
		}
		return all
	}
	return &Meters{
		clock:    clock,
		results:  prometheus.NewCounter(prometheus.CounterOpts{Name: "tidemark_results_total", Help: "Results committed."}),
		filtered: prometheus.NewCounter(prometheus.CounterOpts{Name: "tidemark_filtered_total", Help: "Messages that a filter has left out."}),
		lost:     prometheus.NewCounter(prometheus.CounterOpts{Name: "tidemark_lost_messages_total", Help: "Messages that the broker deleted before they were read."}),
		deadLetters: counters("tidemark_dead_letters_total", "Dead letters committed.", "outcome",
			unreadable, unpublishable, slicer.Dropped.String(), slicer.PartlyDropped.String(), slicer.Rejected.String()),
		failures:       counters("tidemark_partition_failures_total", "Times that a partition gave up its uncommitted work.", "cause", Fenced, BrokerFault),
		commitSeconds:  histogram("tidemark_commit_seconds", "Time to save the state and commit."),
		restoreSeconds: histogram("tidemark_restore_seconds", "Time to claim a partition and restore its state."),
		owned:          prometheus.NewGauge(prometheus.GaugeOpts{Name: "tidemark_partitions", Help: "Partitions that this worker owns."}),
		partitions:     map[int]*Gauges{},
	}
}

// CountFailure counts a partition that gave up its uncommitted work.
func (m *Meters) CountFailure(cause string) { m.failures.WithLabelValues(cause).Inc() }

// CountRestore counts a partition that was claimed.
func (m *Meters) CountRestore(took time.Duration) { m.restoreSeconds.Observe(took.Seconds()) }

// CountCommit counts a commit and its outputs.
func (m *Meters) CountCommit(out *Outbox, took time.Duration) {
	for outcome, n := range out.dead {
		m.deadLetters.WithLabelValues(outcome).Add(float64(n))
	}
	m.results.Add(float64(out.results))
	m.lost.Add(float64(out.lost))
	m.filtered.Add(float64(out.filtered))
	m.commitSeconds.Observe(took.Seconds())
}

// Watch adds the gauges of a partition.
func (m *Meters) Watch(partition int, stats slicer.Stats, checkpointBytes int) *Gauges {
	g, labels := &Gauges{}, map[string]string{"partition": strconv.Itoa(partition)}
	g.Show(stats, checkpointBytes)
	gauge := func(name, help string, value *atomic.Int64) prometheus.Collector {
		opts := prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}
		return prometheus.NewGaugeFunc(opts, func() float64 { return float64(value.Load()) })
	}
	g.collectors = []prometheus.Collector{
		metrics.NewCollector(func() slicer.Stats { return *g.stats.Load() }, metrics.Config{Labels: labels, Clock: m.clock}),
		gauge("tidemark_backlog_messages", "Messages that wait to be read.", &g.backlog),
		gauge("tidemark_checkpoint_bytes", "The size of the checkpoint, with its deltas.", &g.checkpointBytes),
		gauge("tidemark_quiet_seconds", "How long a partition that has had messages has had none, as the broker confirms.", &g.quietSeconds),
		gauge("tidemark_paused", "1 while a partition is not read, because it is ahead of another that has a backlog.", &g.paused),
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.partitions[partition] = g
	return g
}

// Forget removes them.
func (m *Meters) Forget(partition int, g *Gauges) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.partitions[partition] == g {
		delete(m.partitions, partition)
	}
}

// ShowBacklog sets the number of messages that wait to be read.
func (g *Gauges) ShowBacklog(messages int64) { g.backlog.Store(messages) }

// ShowQuiet sets how long no message has come.
func (g *Gauges) ShowQuiet(quiet time.Duration) { g.quietSeconds.Store(int64(quiet / time.Second)) }

// ShowPaused sets whether the partition waits for a slower one.
func (g *Gauges) ShowPaused(paused bool) {
	if paused {
		g.paused.Store(1)
	} else {
		g.paused.Store(0)
	}
}

// Show sets what holds as of a commit.
func (g *Gauges) Show(stats slicer.Stats, checkpointBytes int) {
	g.stats.Store(&stats)
	g.checkpointBytes.Store(int64(checkpointBytes))
}

// Describe sends nothing, since the series come and go with the partitions.
func (m *Meters) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *Meters) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	m.owned.Set(float64(len(m.partitions)))
	all := []prometheus.Collector{m.results, m.filtered, m.lost, m.deadLetters, m.failures, m.commitSeconds, m.restoreSeconds, m.owned}
	for _, g := range m.partitions {
		all = append(all, g.collectors...)
	}
	m.mu.Unlock()
	for _, collector := range all {
		collector.Collect(out)
	}
}
