package tidemark

import (
	"fmt"
	"slices"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

var errNilPipeline = fmt.Errorf("%w: the pipeline is nil", slicer.ErrConfig)

// Top returns a new pipeline of p's job that gives only the n greatest results of each
// window, greatest first. It starts empty, and leaves p alone. All windows must have fixed edges.
//
// A correction brings the rows that it changes, and the retraction of a key that falls out. Of results
// that compare as equal the first to come wins, so compare the keys last if the order of arrival must not matter.
// A result with an error is not compared, and comes after the n. Early and empty results are left out.
//
// A window that can still be corrected keeps all its results, so emit must not change memory that a value refers
// to, and a snapshot needs R to be plain data. Any other keeps n at most. A correction costs O(log keys).
func Top[E any, K comparable, R any](p *Pipeline[E, K, R], n int, compare func(a, b slicer.Result[K, R]) int) (*Pipeline[E, K, R], error) {
	if p == nil {
		return nil, errNilPipeline
	}
	top, err := live.Then(p.inner(), stage.Top(n, compare),
		func(before live.Reads[K, R]) live.Reads[K, R] { return live.Unreadable[K, R]{SinceOf: before.Since} })
	return (*Pipeline[E, K, R])(top), err
}

// Rollup returns a new pipeline of p's job that takes each result as an event, at the last instant of
// its window and under a new key, and applies fn to those in new windows. It starts empty, and leaves p alone.
// p must have one definition, and not a count or marker one.
//
// A correction replaces the event and a retraction removes it, whatever fn is. A window that loses its last
// event is retracted. One with an event that has an error has that error. Early and empty results are left out.
//
// The lateness, Final and ClosedRight are p's. If p's windows, the new ones or fn
// depend on the order of events, each window comes once, when it expires.
func Rollup[E any, K, K2 comparable, R, R2 any](
	p *Pipeline[E, K, R], keyOf func(K) K2, fn aggregate.Function[R, R2], windows ...windowtypes.Definition,
) (*Pipeline[E, K2, R2], error) {
	if p == nil {
		return nil, errNilPipeline
	}
	rollup, err := live.Then(p.inner(), stage.Rollup(keyOf, fn, slices.Clone(windows)),
		func(live.Reads[K, R]) live.Reads[K2, R2] { return live.Unreadable[K2, R2]{} })
	return (*Pipeline[E, K2, R2])(rollup), err
}
