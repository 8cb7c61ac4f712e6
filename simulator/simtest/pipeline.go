package simtest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/internal/spec/scenario"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// maxPolls bounds the work of a long Wait.
const maxPolls = 100_000

// PipelineScript drives a whole pipeline in a test, shards included, on a clock that only
// [PipelineScript.Wait] moves. Its methods are synchronous: when one returns, all its effects have
// happened, and no goroutine is running.
type PipelineScript[E any, K comparable, R any] struct {
	Timeline[K, R]
	pipeline   *live.Pipeline[E, K, R]
	clock      scriptClock
	dropped    []E
	checkpoint []byte
	// rejection is the cause of the first rejection since Dropped was last called.
	rejection error
}

type scriptClock struct{ now time.Time }

func (c *scriptClock) Now() time.Time { return c.now }

// Pipeline returns a script that drives a fresh copy of p. It does not change p.
//
// The script has its own clock, which starts at the time of p's clock if p was given one, and at
// the Unix epoch otherwise. The script never moves p's clock; see [PipelineScript.Clock].
func Pipeline[E any, K comparable, R any](t T, p *tidemark.Pipeline[E, K, R]) *PipelineScript[E, K, R] {
	t.Helper()
	original := (*live.Pipeline[E, K, R])(p)
	return newScript(t, original, original.Job())
}

func newScript[E any, K comparable, R any](t T, original *live.Pipeline[E, K, R], job live.Job[E]) *PipelineScript[E, K, R] {
	t.Helper()
	s := &PipelineScript[E, K, R]{Timeline: Timeline[K, R]{t: t, watermark: eventtime.MinTime}, clock: scriptClock{time.Unix(0, 0)}}
	if job.Clock != nil {
		s.clock.now = job.Clock.Now()
	}
	var err error
	if s.pipeline, err = original.With(s.scripted(job)); err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

// scripted returns job with the script's clock, and with a handler that records dropped events.
func (s *PipelineScript[E, K, R]) scripted(job live.Job[E]) live.Job[E] {
	handle := job.Dropped
	s.perKey = job.Streams[0].PerKey
	job.Clock, job.Dropped = &s.clock, func(e E, outcome slicer.Outcome, err error) bool {
		if s.dropped = append(s.dropped, e); outcome == slicer.Rejected && s.rejection == nil {
			s.rejection = err
		}
		s.notef("    event %+v is %s", e, outcomeText(outcome, err))
		if handle != nil {
			handle(e, outcome, err)
		}
		return true
	}
	return job
}

// Clock returns the clock that Wait moves. Use it to timestamp events, or pass it to the code under
// test that does so.
func (s *PipelineScript[E, K, R]) Clock() eventtime.Clock { return &s.clock }

// Send gives events to the pipeline, one at a time.
func (s *PipelineScript[E, K, R]) Send(events ...E) {
	s.t.Helper()
	s.run(func(in *scriptReader[E]) bool {
		if s.reach(s.Stats()); len(events) == 0 {
			return false
		}
		s.notef("send %+v", events[0])
		in.events, events = events[:1], events[1:]
		return true
	})
}

// Advance moves the watermark to w, whatever the strategy says.
func (s *PipelineScript[E, K, R]) Advance(w eventtime.Time) {
	s.t.Helper()
	s.notef("advance to %s", scenario.FormatTime(w))
	s.once(func() { s.pipeline.Advance(w) })
}

// once runs the pipeline until act and its effects are done.
func (s *PipelineScript[E, K, R]) once(act func()) {
	s.t.Helper()
	done := false
	s.run(func(*scriptReader[E]) bool {
		if done {
			return false
		}
		act()
		done = true
		return true
	})
}

// Wait moves the clock forward by d, with no input. The pipeline gets every tick that it would get
// in that time, or 100,000 evenly spaced ticks if there would be more.
func (s *PipelineScript[E, K, R]) Wait(d time.Duration) {
	s.t.Helper()
	if d < 0 {
		s.t.Fatalf("cannot wait for %v: the clock does not go back", d)
	}
	s.notef("wait %s, until the clock shows %s", eventtime.FormatDuration(d), scenario.FormatTime(eventtime.FromTime(s.clock.now.Add(d))))
	stride := d
	if period := s.pipeline.PollEvery(); period > 0 {
		stride = max(period, d/maxPolls)
	}
	s.run(func(*scriptReader[E]) bool {
		step := min(stride, d)
		s.clock.now, d = s.clock.now.Add(step), d-step
		return step > 0
	})
}

// Flush ends the input, which completes every window. It must be the last step.
func (s *PipelineScript[E, K, R]) Flush() {
	s.t.Helper()
	s.notef("flush")
	s.run(func(in *scriptReader[E]) bool {
		in.ended = true
		return true
	})
}

// Expect is [Timeline.Expect] with one more check. Expecting no results fails if every event so far
// was rejected, because such a test proves nothing. If the rejections are intended, call Dropped
// first.
func (s *PipelineScript[E, K, R]) Expect(results ...string) {
	s.t.Helper()
	if stats := s.Stats(); len(results) == 0 && s.rejection != nil && stats.Rejected == stats.Total() {
		s.t.Fatalf("Expect has nothing to compare: every event so far was rejected. %s\n%s", s.rejectionText(), &s.Timeline)
	}
	s.Timeline.Expect(results...)
}

func (s *PipelineScript[E, K, R]) rejectionText() string {
	text := "The first: " + s.rejection.Error()
	if errors.Is(s.rejection, watermark.ErrAhead) {
		text += fmt.Sprintf(". The script's clock shows %s: give the pipeline a Clock that shows the time of your events", s.clock.now.UTC().Format(time.RFC3339))
	}
	return text
}

// Dropped returns the events that were dropped, partly dropped or rejected since it was last
// called. The pipeline's own handler receives them as well.
func (s *PipelineScript[E, K, R]) Dropped() []E {
	dropped := s.dropped
	s.dropped, s.rejection = nil, nil
	return dropped
}

// Stats returns the pipeline's counters.
func (s *PipelineScript[E, K, R]) Stats() slicer.Stats { return s.pipeline.Stats() }

// run runs the pipeline, and calls act whenever the pipeline is idle, until act returns false.
func (s *PipelineScript[E, K, R]) run(act func(*scriptReader[E]) bool) {
	s.t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	in := &scriptReader[E]{}
	in.onIdle = func() {
		if !act(in) {
			stop()
		}
	}
	err := s.pipeline.Run(ctx, func() live.Reader[E] { return in }, func(r slicer.Result[K, R]) error {
		s.emit(r)
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		s.check(err)
	}
	s.reach(s.Stats())
}

func (s *PipelineScript[E, K, R]) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%v\n%s", err, &s.Timeline)
	}
}

// scriptReader is the pipeline's input. Where a real input would block, it runs the script's next
// step.
type scriptReader[E any] struct {
	onIdle func()
	events []E
	ended  bool
}

func (r *scriptReader[E]) Take(add func([]E)) (n int, ended bool) {
	add(r.events)
	n, r.events = len(r.events), nil
	return n, r.ended
}

func (r *scriptReader[E]) Wait(<-chan struct{}, <-chan time.Time) { r.onIdle() }
func (r *scriptReader[E]) Close(func([]E)) int                    { return 0 }
func (r *scriptReader[E]) Err() error                             { return nil }
