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

// SendAndQuery is Send for one event, and returns what [tidemark.Service.PushAndQuery] would. An error ends the test.
func (s *PipelineScript[E, K, R]) SendAndQuery(event E, length time.Duration) (value R) {
	s.t.Helper()
	s.notef("send %+v, and query the last %s", event, eventtime.FormatDuration(length))
	var err error
	s.once(func() { s.pipeline.Ask(event, length, func(answer R, cause error) { value, err = answer, cause }) })
	s.check(err)
	return value
}

// Ranking returns the present leaders of a top, as [tidemark.Service.Ranking] does.
func (s *PipelineScript[E, K, R]) Ranking() (ranking []tidemark.Ranked[K, R]) {
	s.t.Helper()
	rows, ranks, err := s.pipeline.Ranking()
	s.check(err)
	for i, row := range rows {
		ranking = append(ranking, tidemark.Ranked[K, R]{Result: row, Rank: ranks[i]})
	}
	return ranking
}

// Stop does what [tidemark.Service.Stop] would: the gathered corrections come,
// and the windows stay open. The script can go on.
func (s *PipelineScript[E, K, R]) Stop() {
	s.t.Helper()
	s.notef("stop")
	s.once(s.pipeline.Correct)
}

// Checkpoint saves the state for Restart and Adopt, and returns how many events it holds.
func (s *PipelineScript[E, K, R]) Checkpoint() (taken int64) {
	s.t.Helper()
	var saved bytes.Buffer
	taken, err := s.pipeline.Save(&saved, nil)
	s.check(err)
	s.checkpoint = saved.Bytes()
	s.notef("checkpoint after %d events", taken)
	return taken
}

// Restart kills the pipeline, and restores a new one from the last Checkpoint.
// What was sent since is lost, and sending it again repeats its results. The clock goes on.
func (s *PipelineScript[E, K, R]) Restart() {
	s.t.Helper()
	s.notef("restart from the checkpoint")
	s.restart(s.pipeline, s.pipeline.Job(), (*live.Pipeline[E, K, R]).Restore)
}

// Adopt is Restart as a fresh copy of p, by [tidemark.Pipeline.Adopt]. It returns p's CompleteFrom.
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
		s.once(func() {}) // for what has become due
	}
}
