package metrics_test

import (
	"strings"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/metrics"
	"github.com/tidemark/tidemark/slicer"
)

func TestEverySeries(t *testing.T) {
	mock := clock.NewMock()
	mock.Set(time.Unix(100, 0))
	collector := metrics.NewCollector(func() slicer.Stats {
		return slicer.Stats{
			Outcomes:  slicer.Outcomes{OnTime: 1, Late: 2, PartlyDropped: 3, Dropped: 4, Rejected: 5},
			Watermark: eventtime.UnixMilli(92_500), Keys: 6, Slices: 7, LatenessNeeded: 8 * time.Second, FarAhead: 9,
		}
	}, metrics.Config{Clock: mock})
	require.NoError(t, testutil.CollectAndCompare(collector, strings.NewReader(`
# HELP tidemark_events_total Events, by what became of them.
# TYPE tidemark_events_total counter
tidemark_events_total{outcome="on_time"} 1
tidemark_events_total{outcome="late"} 2
tidemark_events_total{outcome="partly_dropped"} 3
tidemark_events_total{outcome="dropped"} 4
tidemark_events_total{outcome="duplicate"} 0
tidemark_events_total{outcome="rejected"} 5
# HELP tidemark_far_ahead_events Events that were far ahead of the stream, and that it has not followed.
# TYPE tidemark_far_ahead_events gauge
tidemark_far_ahead_events 9
# HELP tidemark_keys Live keys.
# TYPE tidemark_keys gauge
tidemark_keys 6
# HELP tidemark_slices Live slices.
# TYPE tidemark_slices gauge
tidemark_slices 7
# HELP tidemark_lateness_needed_seconds An allowed lateness that would have dropped nothing so far, or 0 if nothing was dropped.
# TYPE tidemark_lateness_needed_seconds gauge
tidemark_lateness_needed_seconds 8
# HELP tidemark_watermark_seconds The watermark, as a Unix time.
# TYPE tidemark_watermark_seconds gauge
tidemark_watermark_seconds 92.5
# HELP tidemark_watermark_lag_seconds How far the watermark is behind the clock.
# TYPE tidemark_watermark_lag_seconds gauge
tidemark_watermark_lag_seconds 7.5
`)))
	problems, err := testutil.CollectAndLint(collector)
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestLabelsTellCollectorsApartAndInfiniteWatermarksAreAbsent(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	for _, w := range []eventtime.Time{eventtime.MinTime, 0, eventtime.MaxTime} {
		stats := func() slicer.Stats { return slicer.Stats{Watermark: w} }
		require.NoError(t, registry.Register(metrics.NewCollector(stats, metrics.Config{Labels: map[string]string{"at": w.String()}})))
	}
	for name, want := range map[string]int{"tidemark_keys": 3, "tidemark_watermark_seconds": 1, "tidemark_watermark_lag_seconds": 1} {
		got, err := testutil.GatherAndCount(registry, name)
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
}
