package tidemark_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// ruledJob is a job that depends on order or on ids.
type ruledJob struct {
	cfg tidemark.Config
	fn  aggregate.Function[int64, int64]
}

func (j ruledJob) pipeline() (*sums, error) {
	return tidemark.New(reading.time, reading.key, reading.value, j.fn, j.cfg, tidemark.WithMarkers(hasRole("marker")))
}

// drawRuledJob tries some changes to an ordinary job, and keeps those that go together.
func drawRuledJob(t *rapid.T) ruledJob {
	job := ruledJob{drawConfig(t), aggregate.Sum[int64]()}
	window := rapid.SampledFrom([]windowtypes.Definition{
		windowtypes.Trailing(4 * time.Second), windowtypes.CappedSession(3*time.Second, 7*time.Second), windowtypes.Cumulative(12*time.Second, 3*time.Second),
	}).Draw(t, "window")
	for _, change := range []func(*ruledJob){
		func(j *ruledJob) { j.cfg.Windows = append(j.cfg.Windows, window) },
		func(j *ruledJob) { j.cfg.ClosedRight = true },
		func(j *ruledJob) { j.cfg.EmptyWindows, j.cfg.Silent = 9, time.Minute },
		func(j *ruledJob) {
			j.fn = aggregate.Map(aggregate.Integral[int64](), func(area float64) int64 { return int64(area) })
		},
		func(j *ruledJob) { j.fn = aggregate.FillPrevious(j.fn) },
		func(j *ruledJob) { j.fn = slicer.Until(func(v int64) bool { return v%7 == 0 }, j.fn) },
		func(j *ruledJob) {
			j.fn = slicer.GapFrom(func(v int64) time.Duration { return time.Duration(v%5) * time.Second }, j.fn)
		},
		func(j *ruledJob) { j.fn = slicer.Dedupe(func(v int64) string { return fmt.Sprint(v % 11) }, j.fn) },
	} {
		tried := job
		change(&tried)
		if _, err := tried.pipeline(); err == nil && rapid.Bool().Draw(t, "changed") {
			job = tried
		}
	}
	return job
}

func TestRulesSurviveShardsAndAdoption(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job, readings := drawRuledJob(t), drawReadings(t)
		start := func() *sums {
			p, err := job.pipeline()
			require.NoError(t, err)
			return p
		}
		unbroken, moved := simtest.Pipeline(t, start()), simtest.Pipeline(t, start())
		unbroken.Send(readings...)
		unbroken.Flush()
		for some := range slices.Chunk(readings, 25) {
			moved.Send(some...)
			moved.Checkpoint()
			job.cfg.Shards = rapid.IntRange(1, 4).Draw(t, "shards")
			moved.Adopt(start())
		}
		moved.Flush()
		require.Equal(t, unbroken.Results(), moved.Results())
		require.Equal(t, exact(unbroken.Stats()), exact(moved.Stats()))
	})
}
