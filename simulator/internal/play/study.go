// Package play runs a job, or its watermark alone, over a tape on a virtual clock.
package play

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Study holds what the passes of one call of Replay, Explain or Tune have in common.
type Study[V any] struct {
	Operator  slicer.Config
	Watermark watermark.Config
	Geometry
	Windows flow.Geometry
	Ctx     context.Context

	progress *progress
	// describe is the aggregate function's hook that reads an event's id, gap or closing flag. It
	// is nil if the function has none.
	describe func(V, *column.Note) error
}

// NewStudy validates a job, and turns off its empty windows.
func NewStudy[V, R any](ctx context.Context, fn aggregate.Function[V, R], job slicer.Config, marks watermark.Config, report func(pass int, share float64)) (*Study[V], error) {
	r := column.Ref[V, R](fn).Recipe()
	job.EmptyWindows, job.Silent, job.Final = 0, 0, job.Final || r.Rules.Final()
	s := &Study[V]{Operator: job, Watermark: marks, progress: &progress{report: report}, Ctx: ctx, describe: r.Describe, Geometry: Geometry{Rules: r.Rules}}
	s.Rules.Fill = column.NoFill
	// A counter with fn's rules accepts the same jobs, and saves compiling one more operator.
	counter := column.Ref[V, int64](aggregate.Count[V]()).Recipe()
	counter.Name, counter.Err, counter.Rules = r.Name, r.Err, s.Rules
	op, err := slicer.New[uint32](aggregate.Function[V, int64](column.Wrap(counter)), job)
	if err != nil {
		return nil, err
	}
	s.Windows = drive.Of(op)
	for _, window := range job.Windows {
		form := shape.Ref(window).Shape()
		if form.Kind == shape.Marker {
			return nil, fmt.Errorf("%w: marker windows cannot be replayed, as a recording holds no markers", slicer.ErrConfig)
		}
		if job.ClosedRight && form.Fixed() {
			form = form.ClosedRight()
		}
		s.Shapes = append(s.Shapes, form)
	}
	return s, nil
}

// progress counts the rows of all passes, some of which run concurrently.
type progress struct {
	sync.Mutex
	report func(pass int, share float64)
	rows   int
}

// enter reports progress before each chunk of a pass. It returns an error if the pass must stop.
func (s *Study[V]) enter(t *tape.Tape[V], position int) error {
	if p := s.progress; p.report != nil {
		p.Lock()
		defer p.Unlock()
		p.report(1+p.rows/t.Len, float64(p.rows%t.Len)/float64(t.Len))
		p.rows += min(tape.ChunkSize, t.Len-position)
	}
	return cmp.Or(s.Ctx.Err(), t.Err())
}

// ReadsValues reports whether an event's value affects whether and how the job accepts it.
func (s *Study[V]) ReadsValues() bool { return s.describe != nil }

// EvictsAfter returns how long a key can go without an accepted event before the clock evicts it.
// It returns 0 if the clock evicts no keys.
func (s *Study[V]) EvictsAfter(t *tape.Tape[V]) time.Duration {
	if t.PerKey && t.Arrivals {
		return s.Operator.EvictAfter
	}
	return 0
}

// Unfilled returns fn without its fill, since a study has no empty windows.
func Unfilled[V, R any](fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	r := column.Ref[V, R](fn).Recipe()
	r.Rules.Fill = column.NoFill
	return aggregate.Function[V, R](column.Wrap(r))
}

// RuledBy returns fn with the given rules, so that it accepts the same events as the function that
// they came from.
func RuledBy[V any](rules column.Rules, describe func(V, *column.Note) error, fn aggregate.Function[V, int64]) aggregate.Function[V, int64] {
	return aggregate.Function[V, int64](column.Wrap(column.Ref[V, int64](fn).Recipe().With(rules, describe)))
}

// NoteOf returns the id, gap and closing flag of an event that was not rejected.
func (s *Study[V]) NoteOf(v V) (note column.Note) {
	if s.describe != nil {
		_ = s.describe(v, &note)
	}
	return note
}

// Unlimited returns cfg without the limits that would reject events.
func Unlimited(cfg slicer.Config) slicer.Config {
	cfg.Limits.Keys, cfg.Limits.Slices = 0, 0
	return cfg
}
