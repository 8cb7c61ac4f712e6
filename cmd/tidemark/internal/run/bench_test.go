package run

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/watermark"
)

// csvOf returns 20 events a millisecond over 100 keys, a fifth of them up to 2 s late.
func csvOf(events int64) []byte {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("t,k,v\n")
	for i := range events {
		at := 1_700_000_000_000 + i/20
		if random.IntN(5) == 0 {
			at -= random.Int64N(2000)
		}
		text = fmt.Appendf(text, "%d,k%d,%d\n", at, random.IntN(100), random.IntN(1000))
	}
	return text
}

func runCSV(t testing.TB, text []byte, window, aggregates string, strategy watermark.Strategy) Summary {
	j, err := job.Parse(job.Spec{Windows: []string{window}, Aggregates: []string{aggregates}, Value: "v"})
	require.NoError(t, err)
	input, err := record.NewReader("events", bytes.NewReader(text), record.Options{Time: "t", Keys: []string{"k"}, Columns: j.Columns})
	require.NoError(t, err)
	defer input.Close()
	summary, err := Run(t.Context(), Config{
		Job: j, Input: input, Watermark: watermark.Config{Strategy: strategy},
		Stdout: io.Discard, Format: rows.JSONL, Rows: rows.Options{Job: j}, Clock: clock.New(),
	})
	require.NoError(t, err)
	return summary
}

func TestAnEventAllocatesNothing(t *testing.T) {
	allocations := func(events int64) float64 {
		text := csvOf(events)
		return testing.AllocsPerRun(1, func() { runCSV(t, text, "1h", "count,sum,mean,min,stddev,last", watermark.Bounded(time.Second)) })
	}
	assert.InDelta(t, allocations(40_000), allocations(80_000), 400)
}

func BenchmarkRun(b *testing.B) {
	const events = 2_000_000
	text, delayed := csvOf(events), watermark.Bounded(2*time.Second)
	for _, c := range []struct {
		name, window, aggregates string
		strategy                 watermark.Strategy
	}{
		{"tumbling", "1s", "count,sum", watermark.Strategy{}},
		{"delayed", "1s", "count,sum", delayed},
		{"sliding", "sliding:60s/1s", "count,sum", delayed},
		{"statistics", "1s", "min,max,mean,stddev", delayed},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				require.EqualValues(b, events, runCSV(b, text, c.window, c.aggregates, c.strategy).OnTime)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/events, "ns/event")
		})
	}
}
