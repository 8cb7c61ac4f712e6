package tidemark_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

type reading struct {
	Key     string
	Seconds int64
	Value   int64
	Source  string
	Role    string
}

func (r reading) time() eventtime.Time { return eventtime.Unix(r.Seconds) }
func (r reading) key() string          { return r.Key }
func (r reading) value() int64         { return r.Value }
func (r reading) source() string       { return r.Source }

func hasRole(role string) func(reading) bool { return func(r reading) bool { return r.Role == role } }

type (
	sums   = tidemark.Pipeline[reading, string, int64]
	result = slicer.Result[string, int64]
)

// newSums sums by key, in windows of ten seconds unless cfg has others.
func newSums(t require.TestingT, cfg tidemark.Config, options ...tidemark.Option[reading]) *sums {
	if cfg.Windows == nil {
		cfg.Windows = []windowtypes.Definition{windowtypes.Tumbling(10 * time.Second)}
	}
	p, err := tidemark.New(reading.time, reading.key, reading.value, aggregate.Sum[int64](), cfg, options...)
	require.NoError(t, err)
	return p
}

func brief(r result) string {
	return fmt.Sprintf("%s %v %s %d", r.Key, r.End.Sub(0), r.Kind, r.Value)
}

// live is a pipeline at work on real goroutines, with the mock clock.
type live struct {
	*sums
	mock    *clock.Mock
	in      chan reading
	results <-chan result
}

// eachLive runs test with either kind of input, on one shard and on several.
// The bubble fails it if a goroutine is left at the end.
func eachLive(t *testing.T, cfg tidemark.Config, test func(*testing.T, *live), options ...tidemark.Option[reading]) {
	for _, input := range []string{"channel", "iterator"} {
		for _, cfg.Shards = range []int{1, 3} {
			t.Run(fmt.Sprintf("%s,shards=%d", input, cfg.Shards), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					l := &live{mock: clock.NewMock(), in: make(chan reading, 100)}
					cfg.Clock = l.mock
					l.sums = newSums(t, cfg, options...)
					ctx, cancel := context.WithCancel(t.Context())
					in := tidemark.FromChan(l.in)
					if input == "iterator" {
						in = tidemark.FromSeq(func(yield func(reading) bool) {
							for r := range l.in {
								if !yield(r) {
									return
								}
							}
						})
					}
					var wait func() error
					l.results, wait = l.Start(ctx, in)
					defer func() {
						cancel()
						close(l.in)
						assert.ErrorIs(t, wait(), context.Canceled)
					}()
					synctest.Wait()
					test(t, l)
				})
			})
		}
	}
}

func (l *live) send(readings ...reading) {
	for _, r := range readings {
		l.in <- r
	}
	synctest.Wait()
}

func (l *live) wait(d time.Duration) {
	l.mock.Add(d)
	synctest.Wait()
}

// ready takes the results that are to be had without more input or time.
func (l *live) ready() (results []string) {
	for {
		synctest.Wait()
		select {
		case r := <-l.results:
			results = append(results, brief(r))
		default:
			return results
		}
	}
}

func TestAResultDoesNotWaitForABatchToFill(t *testing.T) {
	eachLive(t, tidemark.Config{Watermark: watermark.Config{Strategy: watermark.Ascending()}}, func(t *testing.T, l *live) {
		l.send(reading{Key: "a", Seconds: 1, Value: 5})
		assert.Empty(t, l.ready())
		assert.Equal(t, 1, l.Stats().Keys)
		l.send(reading{Key: "b", Seconds: 10})
		assert.Equal(t, []string{"a 10s on_time 5"}, l.ready())
		assert.Equal(t, eventtime.Unix(10), l.Stats().Watermark)
	})
}

func TestEarlyResultsComeOnTheTick(t *testing.T) {
	eachLive(t, tidemark.Config{Early: time.Second}, func(t *testing.T, l *live) {
		l.send(reading{Key: "a", Seconds: 1, Value: 5}, reading{Key: "b", Seconds: 2, Value: 1})
		l.wait(900 * time.Millisecond)
		assert.Empty(t, l.ready())
		l.wait(100 * time.Millisecond)
		assert.Equal(t, []string{"a 10s early 5", "b 10s early 1"}, l.ready())
		l.send(reading{Key: "a", Seconds: 3, Value: 2})
		l.wait(time.Second)
		assert.Equal(t, []string{"a 10s early 7", "b 10s early 1"}, l.ready())
	})
}

func TestTheWatermarkLagsBehindTheClock(t *testing.T) {
	eachLive(t, tidemark.Config{Watermark: watermark.Config{Strategy: watermark.ClockLag(time.Second)}}, func(t *testing.T, l *live) {
		l.send(reading{Key: "a", Seconds: 1, Value: 5}, reading{Key: "a", Seconds: 500})
		l.wait(10900 * time.Millisecond)
		assert.Empty(t, l.ready())
		l.wait(100 * time.Millisecond)
		assert.Equal(t, []string{"a 10s on_time 5"}, l.ready())
	})
}

func TestTheClockAppliesToTheFirstBatchToo(t *testing.T) {
	p := newSums(t, tidemark.Config{Watermark: watermark.Config{Strategy: watermark.ClockLag(time.Second)}})
	require.NoError(t, p.Run(t.Context(), filled([]reading{{Key: "a", Seconds: 1}}), func(result) error { return nil }))
	assert.Equal(t, slicer.Outcomes{Dropped: 1}, p.Stats().Outcomes)
}

func TestARunningPipelineRefusesASecondUse(t *testing.T) {
	eachLive(t, tidemark.Config{}, func(t *testing.T, l *live) {
		assert.ErrorIs(t, l.Run(t.Context(), tidemark.FromChan(l.in), func(result) error { return nil }), tidemark.ErrRunning)
		assert.ErrorIs(t, l.Snapshot(nil), tidemark.ErrRunning)
		assert.ErrorIs(t, l.Restore(nil), tidemark.ErrRunning)
	})
}
