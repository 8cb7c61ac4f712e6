package live

import (
	"fmt"
	"io"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// NewStage makes the stage that reads some rows, and writes to a sink.
type NewStage[K, K2 comparable, R, R2 any] func(stage.Rows, stage.Sink[K2, R2]) (stage.Stage[K, R], error)

// Then returns a new pipeline of p's job and one more stage. The stage's reads follow from those of the job.
func Then[E any, K, K2 comparable, R, R2 any](
	p *Pipeline[E, K, R], newStage NewStage[K, K2, R, R2], reads func(Reads[K, R]) Reads[K2, R2],
) (*Pipeline[E, K2, R2], error) {
	in, newFlow := p.rows, p.newFlow
	trial, err := newStage(in, stage.Sink[K2, R2]{})
	if err != nil {
		return nil, err
	}
	template := Pipeline[E, K2, R2]{rows: trial.Rows(), newFlow: func(job Job[E], out stage.Sink[K2, R2]) (fed[E, K2, R2], error) {
		last, err := newStage(in, out)
		if err != nil {
			return nil, err
		}
		before, err := newFlow(job, stage.Into(last, out.Halt))
		if err != nil {
			return nil, err
		}
		return &staged[E, K, K2, R, R2]{before, reads(before), last, in}, nil
	}}
	return template.With(p.job)
}

// staged is a flow, and the stage that reads its results.
type staged[E any, K, K2 comparable, R, R2 any] struct {
	engine[E]
	Reads[K2, R2]
	last stage.Stage[K, R]
	in   stage.Rows
}

func (s *staged[E, K, K2, R, R2]) Start() {
	s.last.CatchUp()
	s.engine.Start()
}

func (s *staged[E, K, K2, R, R2]) Halt() {
	s.last.Halt()
	s.engine.Halt()
}

func (s *staged[E, K, K2, R, R2]) Behind() bool { return s.last.Behind() || s.engine.Behind() }

func (s *staged[E, K, K2, R, R2]) Stats() slicer.Stats {
	stats := s.engine.Stats()
	stats.Slices += s.last.Held()
	return stats
}

func (s *staged[E, K, K2, R, R2]) CanSave() bool {
	return s.engine.CanSave() && (!s.Behind() || codec.For[R]().Layout != "none")
}

// Save writes the stage whole in every layer, and first, so that a job without it cannot take the snapshot for its own.
func (s *staged[E, K, K2, R, R2]) Save(w io.Writer, layer codec.Layer) error {
	if err := s.last.Save(w); err != nil {
		return err
	}
	return s.engine.Save(w, layer)
}

func (s *staged[E, K, K2, R, R2]) Load(from codec.Layers) error {
	_, err := s.load(from, func() ([]int, error) { return s.in.Indexes(), s.engine.Load(from) })
	return err
}

func (s *staged[E, K, K2, R, R2]) Adopt(from codec.Layers, shards int) (indexes []int, err error) {
	return s.load(from, func() ([]int, error) { return s.engine.Adopt(from, shards) })
}

func (s *staged[E, K, K2, R, R2]) load(from codec.Layers, loadEngine func() ([]int, error)) (indexes []int, err error) {
	if err := s.last.Load(from); err != nil {
		return nil, err
	}
	if indexes, err = loadEngine(); err != nil {
		return nil, err
	}
	return s.last.Reindex(indexes)
}

// Unreadable is the Reads of a stage whose open windows have no value, since that depends on rows still to come.
type Unreadable[K comparable, R any] struct {
	// SinceOf may be nil, if the stage has had all events.
	SinceOf func(index int) eventtime.Time
}

var errUnreadable = fmt.Errorf("%w: a top or a roll-up has no value until its windows are complete, so it cannot be peeked at or queried", slicer.ErrConfig)

// Peek implements Reads.
func (Unreadable[K, R]) Peek(K) ([]slicer.Result[K, R], error) { return nil, errUnreadable }

// Query implements Reads.
func (Unreadable[K, R]) Query(K, eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	return value, covered, errUnreadable
}

// Since implements Reads.
func (u Unreadable[K, R]) Since(index int) eventtime.Time {
	if u.SinceOf == nil {
		return eventtime.MinTime
	}
	return u.SinceOf(index)
}

// Filtered is the Reads of a stage that keeps some rows.
type Filtered[K comparable, R any] struct {
	Reads[K, R]
	Keep func(R) bool
}

// Peek implements Reads.
func (f Filtered[K, R]) Peek(key K) ([]slicer.Result[K, R], error) {
	open, err := f.Reads.Peek(key)
	return slices.DeleteFunc(open, func(r slicer.Result[K, R]) bool { return !f.Keep(r.Value) }), err
}
