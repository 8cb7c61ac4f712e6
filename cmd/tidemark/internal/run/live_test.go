package run

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record"
	"github.com/tidemark/tidemark/cmd/tidemark/internal/rows"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/watermark"
)

// live is a run of 10 s windows on a pipe, in a bubble whose clock is virtual.
type live struct {
	t       *testing.T
	input   *io.PipeWriter
	stop    context.CancelFunc
	ended   sync.WaitGroup
	summary Summary

	mu      sync.Mutex
	output  strings.Builder
	blocked time.Duration // how long each write of rows takes
}

func startLive(t *testing.T, cfg Config) *live {
	j, err := job.Parse(job.Spec{Windows: []string{"10s"}})
	require.NoError(t, err)
	j.Config.Lateness = 3600 * cfg.CorrectEvery
	pipe, input := io.Pipe()
	options := record.Options{Time: "t", TimeFormat: "unix"}
	if cfg.ByArrival {
		options.Arrival = "t"
	}
	cfg.Input, err = record.NewReader("pipe", pipe, options)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	l := &live{t: t, input: input, stop: stop}
	cfg.Job, cfg.Rows, cfg.Format, cfg.Stdout, cfg.Clock = j, rows.Options{Job: j}, rows.CSV, l, clock.New()
	l.ended.Go(func() {
		l.summary, err = Run(ctx, cfg)
		assert.NoError(t, err)
	})
	t.Cleanup(func() {
		input.Close()
		l.ended.Wait()
		cfg.Input.Close()
	})
	return l
}

func (l *live) Write(p []byte) (int, error) {
	l.mu.Lock()
	l.output.Write(p)
	blocked := l.blocked
	l.mu.Unlock()
	<-time.After(blocked)
	return len(p), nil
}

func (l *live) send(second string) {
	_, err := io.WriteString(l.input, `{"t":`+second+"}\n")
	require.NoError(l.t, err)
}

// after lets d pass, and returns the kind and count of the rows that have come since the last call.
func (l *live) after(d time.Duration) (got []string) {
	<-time.After(d)
	synctest.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range strings.Lines(l.output.String()) {
		if _, tail, isRow := strings.Cut(strings.TrimSpace(line), "0Z,1970"); isRow {
			_, tail, _ = strings.Cut(tail, ",")
			got = append(got, tail)
		}
	}
	l.output.Reset()
	return got
}

func TestARowIsWrittenAsSoonAsItIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Watermark: watermark.Config{Strategy: watermark.Bounded(2 * time.Second)}})
		l.send("1")
		l.send("11")
		assert.Empty(t, l.after(time.Hour))
		l.send("12")
		assert.Equal(t, []string{"on_time,1"}, l.after(0))
		l.stop()
		assert.Equal(t, []string{"on_time,2"}, l.after(0))
	})
}

func TestTheClockAppliesToTheFirstBatchToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Watermark: watermark.Config{Strategy: watermark.ClockLag(time.Second)}})
		l.send("5")
		assert.Empty(t, l.after(time.Hour))
		l.stop()
		l.ended.Wait()
		assert.Equal(t, int64(1), l.summary.Dropped)
	})
}

func TestIdleClosesTheLastWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Idle: time.Second}})
		l.send("5")
		assert.Empty(t, l.after(4*time.Second))
		assert.Equal(t, []string{"on_time,1"}, l.after(2*time.Second))
	})
}

func TestAQuietKeyIsShownAndKeepsItsWatermark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Idle: time.Second, PerKey: true}})
		l.send("5")
		assert.Equal(t, []string{"early,1"}, l.after(time.Hour))
		l.send("6")
		l.send("10")
		assert.Equal(t, []string{"on_time,2"}, l.after(0))
	})
}

func TestASilenceIsARow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Pacing: flow.Pacing{AlertAfter: time.Minute}})
		l.send("5")
		<-time.After(time.Hour)
		l.input.Close()
		l.ended.Wait()
		assert.Equal(t, `window,key,start,end,kind,count
,,2000-01-01T00:00:00Z,2000-01-01T00:01:00Z,silence,
10s,,1970-01-01T00:00:00Z,1970-01-01T00:00:10Z,on_time,1
`, l.output.String())
	})
}

func TestASlowReaderIsNotIdleness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Watermark: watermark.Config{Strategy: watermark.Ascending(), Idle: time.Second}})
		l.blocked = time.Minute
		l.send("1")
		l.send("11")
		assert.Equal(t, []string{"on_time,1"}, l.after(time.Minute+500*time.Millisecond))
		l.send("12")
		l.input.Close()
		l.ended.Wait()
		assert.Equal(t, []string{"on_time,2"}, l.after(0))
		assert.EqualValues(t, 3, l.summary.OnTime)
	})
}

func TestEarlyRowsComeOnTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Pacing: flow.Pacing{Early: time.Second}})
		l.send("1")
		assert.Empty(t, l.after(900*time.Millisecond))
		assert.Equal(t, []string{"early,1"}, l.after(400*time.Millisecond))
		l.send("2")
		assert.Equal(t, []string{"early,2"}, l.after(time.Second))
	})
}

func TestEarlyRowsMayBeOnlyThoseThatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Pacing: flow.Pacing{Early: time.Second, EarlyChanged: true}})
		l.send("1")
		assert.Equal(t, []string{"early,1"}, l.after(time.Minute))
		l.send("2")
		assert.Equal(t, []string{"early,2"}, l.after(time.Minute))
	})
}

func TestGatheredCorrectionsComeOnTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{Watermark: watermark.Config{Strategy: watermark.Ascending()}, Pacing: flow.Pacing{CorrectEvery: time.Second}})
		for _, second := range []string{"11", "1", "2", "3"} {
			l.send(second)
		}
		assert.Empty(t, l.after(900*time.Millisecond))
		assert.Equal(t, []string{"late,3"}, l.after(time.Minute))
	})
}

func TestAnInterruptStillSortsALiveInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := startLive(t, Config{ByArrival: true})
		l.send("1")
		assert.Empty(t, l.after(time.Hour))
		l.stop()
		assert.Equal(t, []string{"on_time,1"}, l.after(0))
	})
}
