package tidemark_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/simulator/simtest"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

const (
	hour = 3600
	year = 365 * 24 * hour
)

func isWrong(r reading) bool { return r.Seconds > hour/2 }

// drawWrongClock adds the events of a device that is an hour or a year ahead. It sends once, all along or in a burst.
func drawWrongClock(t *rapid.T, honest []reading, key string) (all []reading) {
	ahead, manner := rapid.SampledFrom([]int64{hour, year}).Draw(t, "ahead"), rapid.SampledFrom([]string{"once", "all along", "burst"}).Draw(t, "manner")
	from := rapid.IntRange(0, len(honest)-1).Draw(t, "from")
	if manner == "burst" { // before any other event, it would be all that there is to believe
		from = min(from+3, len(honest))
	}
	for i, r := range honest {
		wrong := reading{Key: key, Source: key, Seconds: r.Seconds + ahead, Value: 1}
		switch {
		case manner == "burst" && i == from:
			for n := range int64(200) {
				wrong.Seconds += n % 2
				all = append(all, wrong)
			}
		case i == from, manner == "all along" && i > from:
			all = append(all, wrong)
		}
		all = append(all, r)
	}
	return all
}

func TestAWrongClockAgreesWithAModelThatIgnoresItsTimes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, delay := drawConfig(t), drawSeconds(t, 3, "delay")
		cfg.Watermark.Strategy, cfg.EmptyWindows, cfg.Shards = watermark.Bounded(delay), 0, rapid.IntRange(1, 3).Draw(t, "shards")
		readings := drawWrongClock(t, append([]reading{{Key: "0", Seconds: -20}, {Key: "other", Seconds: -20}}, drawReadings(t)...), "0")
		m := model.New[string](sum, slicer.Config{Windows: cfg.Windows, Lateness: cfg.Lateness, Final: cfg.Final, EvictAfter: cfg.EvictAfter})
		var want []result
		front, wrong := eventtime.MinTime, int64(0)
		for _, r := range readings {
			if r.Role == "marker" {
				m.Mark(r.Key, r.time())
			} else {
				m.Add(r.Key, r.time(), r.Value)
			}
			if isWrong(r) {
				wrong++
			} else {
				front = max(front, r.time())
			}
			want = append(want, m.Advance(front.Add(-delay))...)
		}
		want = append(want, m.Flush()...)

		got := runAll(t, cfg, readings)
		require.Equal(t, sortedLines(want), sortedLines(got.Results))
		require.Equal(t, m.Stats().Outcomes, got.Stats.Outcomes)
		require.GreaterOrEqual(t, got.Stats.FarAhead, wrong)
	})
}

func TestAWrongClockChangesNoRowOfAnotherKeyNorItsMoment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job, honest, sources := drawRuledJob(t), drawReadings(t), rapid.IntRange(0, 2).Draw(t, "sources")
		options := []tidemark.Option[reading]{tidemark.WithMarkers(hasRole("marker")), tidemark.OnDropped(new(trace).drop)}
		honest = append([]reading{{Key: "0", Seconds: -20}, {Key: "other", Seconds: -20}}, honest...)
		if sources > 0 {
			options, job.cfg.Watermark.SourceIdle = append(options, tidemark.WithSource(reading.source)), drawSeconds(t, 3, "source idle")
			for i := range honest {
				honest[i].Source = fmt.Sprint(i % sources)
			}
		}
		job.cfg.Watermark.Idle = drawSeconds(t, 3, "idle")
		start := func() *sums {
			p, err := tidemark.New(reading.time, reading.key, reading.value, job.fn, job.cfg, options...)
			require.NoError(t, err)
			return p
		}
		clean, troubled := simtest.Pipeline(t, start()), simtest.Pipeline(t, start())
		compare := func() {
			got := slices.DeleteFunc(troubled.Results(), func(r result) bool { return r.Key == "wrong" })
			require.Equal(t, fmt.Sprint(clean.Results()), fmt.Sprint(got))
		}
		for some := range slices.Chunk(drawWrongClock(t, honest, "wrong"), rapid.IntRange(6, 60).Draw(t, "chunk")) {
			troubled.Send(some...)
			clean.Send(slices.DeleteFunc(slices.Clone(some), isWrong)...)
			pause := time.Duration(rapid.IntRange(0, 1).Draw(t, "pauses")) * drawSeconds(t, 5, "pause")
			if slices.ContainsFunc(some, func(r reading) bool { return !isWrong(r) }) {
				clean.Wait(pause)
				troubled.Wait(pause)
			}
			compare()
			troubled.Checkpoint()
			job.cfg.Shards = rapid.IntRange(1, 3).Draw(t, "shards")
			troubled.Adopt(start())
		}
		clean.Flush()
		troubled.Flush()
		compare()
	})
}
