package live

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// Then returns a new pipeline of p's job and one more stage. The stage's reads follow from those of the job.
func Then[E any, K, K2 comparable, R, R2 any](
	p *Pipeline[E, K, R], newStage stage.New[K, K2, R, R2], reads func(Reads[K, R]) Reads[K2, R2],
) (*Pipeline[E, K2, R2], error) {
	in, newFlow := p.rows, p.newFlow
	rows, err := stage.RowsAfter(in, newStage)
	if err != nil {
		return nil, err
	}
	template := Pipeline[E, K2, R2]{rows: rows, newFlow: func(job Job[E], missed func(flow.Report[E])) (engine[E, K2, R2], error) {
		before, err := newFlow(job, missed)
		if err != nil {
			return engine[E, K2, R2]{}, err
		}
		chain, err := stage.Then(before.output, in, newStage)
		adopt := func(from codec.Layers, shards int) ([]int, error) {
			return chain.Adopt(from, func() ([]int, error) { return before.adopt(from, shards) })
		}
		return engine[E, K2, R2]{before.input, chain, reads(before.reads), adopt}, err
	}}
	return template.With(p.job)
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
