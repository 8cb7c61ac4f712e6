// Package metrics exports the counters of a pipeline or an operator to Prometheus.
//
//	tidemark_events_total{outcome}   events by outcome, such as on_time, late or dropped
//	tidemark_watermark_seconds       the watermark, as a Unix time
//	tidemark_watermark_lag_seconds   how far the watermark is behind the clock
//	tidemark_keys                    keys in memory
//	tidemark_slices                  slices (partial aggregates) in memory
//	tidemark_lateness_needed_seconds a lateness with which no event would have been dropped
//	tidemark_far_ahead_events        events dated far ahead of the stream, as by a wrong clock
//
// The two watermark series are absent while the watermark is infinite, which is before it first
// moves and after the input has ended.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
)

// Config holds a collector's settings. The zero value is ready to use.
type Config struct {
	// Labels are added to every series. Use them to tell apart several collectors in one registry.
	Labels map[string]string
	// Clock is the clock against which the watermark's lag is measured. The default is the system
	// clock.
	Clock eventtime.Clock
}

type collector struct {
	stats                                                    func() slicer.Stats
	clock                                                    eventtime.Clock
	events, watermark, lag, keys, slices, lateness, farAhead *prometheus.Desc
}

// NewCollector returns a collector that calls stats at each scrape, on the scrape's goroutine. You
// can pass a pipeline's Stats method directly. An operator is not safe for concurrent use, so wrap
// its Stats method in your own lock.
func NewCollector(stats func() slicer.Stats, cfg Config) prometheus.Collector {
	if cfg.Clock == nil {
		cfg.Clock = eventtime.SystemClock()
	}
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc("tidemark_"+name, help, labels, cfg.Labels)
	}
	return &collector{
		stats:     stats,
		clock:     cfg.Clock,
		events:    describe("events_total", "Events, by what became of them.", "outcome"),
		watermark: describe("watermark_seconds", "The watermark, as a Unix time."),
		lag:       describe("watermark_lag_seconds", "How far the watermark is behind the clock."),
		keys:      describe("keys", "Live keys."),
		slices:    describe("slices", "Live slices."),
		lateness:  describe("lateness_needed_seconds", "An allowed lateness that would have dropped nothing so far, or 0 if nothing was dropped."),
		farAhead:  describe("far_ahead_events", "Events that were far ahead of the stream, and that it has not followed."),
	}
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{c.events, c.watermark, c.lag, c.keys, c.slices, c.lateness, c.farAhead} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	send := func(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		metric, err := prometheus.NewConstMetric(desc, kind, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	stats := c.stats()
	for outcome, count := range map[slicer.Outcome]int64{
		slicer.OnTime:        stats.OnTime,
		slicer.Late:          stats.Late,
		slicer.PartlyDropped: stats.PartlyDropped,
		slicer.Dropped:       stats.Dropped,
		slicer.Rejected:      stats.Rejected,
		slicer.Duplicate:     stats.Duplicate,
	} {
		send(c.events, prometheus.CounterValue, float64(count), outcome.String())
	}
	if w := stats.Watermark; w != eventtime.MinTime && w != eventtime.MaxTime {
		send(c.watermark, prometheus.GaugeValue, w.Sub(0).Seconds())
		send(c.lag, prometheus.GaugeValue, eventtime.FromTime(c.clock.Now()).Sub(w).Seconds())
	}
	send(c.keys, prometheus.GaugeValue, float64(stats.Keys))
	send(c.slices, prometheus.GaugeValue, float64(stats.Slices))
	send(c.lateness, prometheus.GaugeValue, stats.LatenessNeeded.Seconds())
	send(c.farAhead, prometheus.GaugeValue, float64(stats.FarAhead))
}
