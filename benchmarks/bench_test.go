package benchmarks

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/testkit/slow"
)

var shrink = flag.Int("shrink", 1, "divide the size of every benchmark by this")

// Benchmark runs the trials of the table, but for the command: -bench /20-definitions/Add$ picks one.
func Benchmark(b *testing.B) {
	for _, group := range Groups(Options{Shrink: *shrink}) {
		b.Run(group.Name, func(b *testing.B) {
			for _, trial := range group.Trials {
				b.Run(trial.Name, func(b *testing.B) { benchmark(b, trial) })
			}
		})
	}
}

func benchmark(b *testing.B, trial Trial) {
	run, err := trial.Prepare()
	require.NoError(b, err)
	var units float64
	var sample Sample
	watch := Watch{OnStart: b.StartTimer, OnStop: b.StopTimer}
	for b.Loop() {
		b.StopTimer()
		sample, err = run(&watch)
		require.NoError(b, err)
		units += float64(sample.Units)
		b.StartTimer()
	}
	b.ReportMetric(float64(watch.Elapsed)/units, "ns/"+metricUnit(trial.Per))
	b.ReportMetric(float64(watch.Allocations)/units, "allocs/"+metricUnit(trial.Per))
	if trial.MemoryPer != "" {
		b.ReportMetric(sample.Memory, "B/"+metricUnit(trial.MemoryPer))
	}
}

func metricUnit(per string) string { return strings.ReplaceAll(per, " ", "-") }

func runOnce(t *testing.T, trial Trial) (Sample, Watch) {
	t.Helper()
	run, err := trial.Prepare()
	require.NoError(t, err)
	var watch Watch
	sample, err := run(&watch)
	require.NoError(t, err)
	return sample, watch
}

func TestEveryTrialGivesTheExpectedResults(t *testing.T) {
	slow.Test(t)
	for _, group := range Groups(Options{Shrink: 200, Reseed: 7}) {
		names := []string{""}
		for _, trial := range group.Trials {
			t.Run(group.Name+"/"+trial.Name, func(t *testing.T) {
				sample, _ := runOnce(t, trial)
				assert.Positive(t, sample.Units)
				assert.Contains(t, names, trial.Against, "a baseline comes before its trials")
			})
			names = append(names, trial.Name)
		}
	}
}

func TestTheStreamIsThePublishedOne(t *testing.T) {
	c := Options{}.inOrder()
	var got Tally
	for i, last := int64(0), int64(-1); i < int64(c.source.events); i++ {
		_, ms, value := c.source.next(i)
		if got.Sum += value; ms/1000 != last {
			got.Results, last = got.Results+1, ms/1000
		}
	}
	assert.Equal(t, c.published, got)
}

func TestWrongResultsAreAnError(t *testing.T) {
	o := Options{Shrink: 1000}
	w := o.workload(o.twentyDefinitions())
	w.want = func() Tally { return Tally{1, 1} }
	run, err := w.add().Prepare()
	require.NoError(t, err)
	_, err = run(&Watch{})
	assert.ErrorContains(t, err, "want 1 that sum to 1")
}

func TestEventsDoNotAllocate(t *testing.T) {
	o := Options{Shrink: 20}
	for _, c := range []eventCase{o.inOrder(), o.twentyDefinitions(), o.thousandDefinitions(), o.fineSlide(), o.withSession()} {
		for _, trial := range []Trial{o.workload(c).add(), o.workload(c).addBatch()} {
			sample, watch := runOnce(t, trial)
			assert.Less(t, float64(watch.Allocations)/float64(sample.Units), 0.01, "%s/%s", c.name, trial.Name)
		}
	}
}
