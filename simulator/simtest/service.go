package simtest

import (
	"bytes"
	"time"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
)

// Peek returns a key's unexpired windows, as [tidemark.Service.Peek] does.
func (s *PipelineScript[E, K, R]) Peek(key K) []slicer.Result[K, R] {
	s.t.Helper()
	open, err := s.pipeline.Peek(key)
	s.check(err)
	s.notef("peek at %v", key)
	for _, r := range open {
		s.notef("    open %s", line(r))
	}
	return open
}

// Query returns the aggregate of a key's events in a span, as [tidemark.Service.Query] does.
func (s *PipelineScript[E, K, R]) Query(key K, span eventtime.Interval) (value R, covered eventtime.Interval) {
	s.t.Helper()
	value, covered, err := s.pipeline.Query(key, span)
	s.check(err)
	return value, covered
}

// SendAndQuery sends one event, and returns what [tidemark.Service.PushAndQuery] would. An error
// fails the test.
func (s *PipelineScript[E, K, R]) SendAndQuery(event E, length time.Duration) (value R) {
	s.t.Helper()
	s.notef("send %+v, and query the last %s", event, eventtime.FormatDuration(length))
	var err error
	s.once(func() { s.pipeline.Ask(event, length, func(answer R, cause error) { value, err = answer, cause }) })
	s.check(err)
	return value
}

// Ranking returns the current leaders of a top N, as [tidemark.Service.Ranking] does.
func (s *PipelineScript[E, K, R]) Ranking() (ranking []tidemark.Ranked[K, R]) {
	s.t.Helper()
	rows, ranks, err := s.pipeline.Ranking()
	s.check(err)
	for i, row := range rows {
		ranking = append(ranking, tidemark.Ranked[K, R]{Result: row, Rank: ranks[i]})
	}
	return ranking
}

// Stop does what [tidemark.Service.Stop] would: it emits the corrections that CorrectEvery is
// holding back, and leaves the windows open. The script can continue afterwards.
func (s *PipelineScript[E, K, R]) Stop() {
	s.t.Helper()
	s.notef("stop")
	s.once(s.pipeline.Correct)
}

// Checkpoint saves the pipeline's state for Restart and Adopt. It returns the number of events that
// the state includes.
func (s *PipelineScript[E, K, R]) Checkpoint() (taken int64) {
	s.t.Helper()
	var saved bytes.Buffer
	taken, err := s.pipeline.Save(&saved, nil)
	s.check(err)
	s.checkpoint = saved.Bytes()
	s.notef("checkpoint after %d events", taken)
	return taken
}

// Restart simulates a crash: it discards the pipeline, and restores a new one from the last
// Checkpoint. Events sent since the checkpoint are lost, and sending them again repeats their
// results. The clock is not reset.
func (s *PipelineScript[E, K, R]) Restart() {
	s.t.Helper()
	s.notef("restart from the checkpoint")
	s.restart(s.pipeline, s.pipeline.Job(), (*live.Pipeline[E, K, R]).Restore)
}

// Adopt is like Restart, but loads the checkpoint into a fresh copy of p with
// [tidemark.Pipeline.Adopt]. Use it to test a change to a job. It returns the new pipeline's
// CompleteFrom.
func (s *PipelineScript[E, K, R]) Adopt(p *tidemark.Pipeline[E, K, R]) (completeFrom []eventtime.Time) {
	s.t.Helper()
	s.notef("restart from the checkpoint, as another job")
	heir := (*live.Pipeline[E, K, R])(p)
	s.restart(heir, s.scripted(heir.Job()), (*live.Pipeline[E, K, R]).Adopt)
	return s.pipeline.CompleteFrom()
}

func (s *PipelineScript[E, K, R]) restart(like *live.Pipeline[E, K, R], job live.Job[E], load func(*live.Pipeline[E, K, R], codec.Layers) error) {
	s.t.Helper()
	if s.checkpoint == nil {
		s.t.Fatalf("there is nothing to restart from: call Checkpoint first")
	}
	fresh, err := like.With(job)
	s.check(err)
	s.check(load(fresh, codec.Layers{Reader: bytes.NewReader(s.checkpoint)}))
	s.pipeline = fresh
	if !fresh.Spent() {
		s.once(func() {}) // emit the results that have become due
	}
}
