package live

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
)

// Then returns a new pipeline that runs p's job followed by one more stage. If reads is not nil, it
// wraps the stage's default Reads.
func Then[E any, K, K2 comparable, R, R2 any](
	p *Pipeline[E, K, R], newStage stage.New[K, K2, R, R2], reads func(Staged[K, K2, R, R2]) Reads[K2, R2],
) (*Pipeline[E, K2, R2], error) {
	if p.job.AnswersOnly {
		return nil, fmt.Errorf("%w: AnswersOnly is for PushAndQuery, which does not work in a job with a later stage", slicer.ErrConfig)
	}
	newBefore := p.newFlow
	return build(p.job, func(job Job[E], tell reporter[E]) (engine[E, K2, R2], error) {
		before, err := newBefore(job, tell)
		if err != nil {
			return engine[E, K2, R2]{}, err
		}
		chain, err := stage.Then(before.output, before.rows, newStage)
		if err != nil {
			return engine[E, K2, R2]{}, err
		}
		adopt := func(from codec.Layers, shards int) ([]int, error) {
			return chain.Adopt(from, func() ([]int, error) { return before.adopt(from, shards) })
		}
		staged := Staged[K, K2, R, R2]{before.reads, chain}
		after := engine[E, K2, R2]{input: before.input, output: chain, reads: staged, adopt: adopt, rows: chain.Rows()}
		if reads != nil {
			after.reads = reads(staged)
		}
		return after, nil
	})
}

// Staged is the Reads of a stage that combines keys. To read the windows of one key, it has to read
// those of every key of its input.
type Staged[K, K2 comparable, R, R2 any] struct {
	before Reads[K, R]
	chain  *stage.Chain[K, K2, R, R2]
}

// Peek implements Reads.
func (s Staged[K, K2, R, R2]) Peek(key *K2) ([]slicer.Result[K2, R2], error) {
	input, err := s.before.Peek(nil)
	if err != nil {
		return nil, err
	}
	open, err := s.chain.Peek(input)
	return slices.DeleteFunc(open, func(r slicer.Result[K2, R2]) bool { return key != nil && r.Key != *key }), err
}

// Query implements Reads.
func (Staged[K, K2, R, R2]) Query(K2, eventtime.Interval) (value R2, covered eventtime.Interval, err error) {
	return value, covered, fmt.Errorf("%w: a top or a roll-up cannot be queried for an arbitrary span; use Peek to read its windows", slicer.ErrConfig)
}

// Since implements Reads. A stage's own definitions cannot be added later, so they have seen all
// events.
func (Staged[K, K2, R, R2]) Since(int) eventtime.Time { return eventtime.MinTime }

// Ranked is the Reads of a top.
type Ranked[K comparable, R any] struct {
	Staged[K, K, R, R]
	Compare func(a, b slicer.Result[K, R]) int
}

// Since implements Reads.
func (r Ranked[K, R]) Since(index int) eventtime.Time { return r.before.Since(index) }

// Filtered returns the Reads of a filter stage, which can read a single key because it looks at
// each row by itself.
func Filtered[K comparable, R any](s Staged[K, K, R, R]) Reads[K, R] {
	return filtered[K, R]{s.before, s.chain}
}

type filtered[K comparable, R any] struct {
	Reads[K, R]
	chain *stage.Chain[K, K, R, R]
}

func (f filtered[K, R]) Peek(key *K) ([]slicer.Result[K, R], error) {
	input, err := f.Reads.Peek(key)
	if err != nil {
		return nil, err
	}
	return f.chain.Peek(input)
}
