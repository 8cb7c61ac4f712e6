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

// Top returns a new pipeline of p's job that gives only the n greatest results of each
// window, greatest first. It starts empty, and leaves p alone. All windows must have fixed edges.
//
// A correction brings the rows that it changes, and the retraction of a key that falls out. Of results
// that compare as equal the first to come wins, so compare the keys last if the order of arrival must not matter.
// A result with an error is not compared, and comes after the n. Empty results are left out.
// Config.Early gives early rankings, with retractions too. [Service.Ranking] gives the present ones, with their ranks.
//
// A window that can still be corrected keeps all its results, so emit must not change memory that a value refers
// to, and a snapshot needs R to be plain data. Any other keeps n at most. A correction costs O(log keys).
func Top[E any, K comparable, R any](p *Pipeline[E, K, R], n int, compare func(a, b slicer.Result[K, R]) int) (*Pipeline[E, K, R], error) {
	return rank(p, stage.Top(n, compare), compare)
}

// TopWithTies is [Top], but it also gives each result that compares as equal to the last of the n, as SQL's RANK() <= n does.
func TopWithTies[E any, K comparable, R any](p *Pipeline[E, K, R], n int, compare func(a, b slicer.Result[K, R]) int) (*Pipeline[E, K, R], error) {
	return rank(p, stage.TopWithTies(n, compare), compare)
}

func rank[E any, K comparable, R any](p *Pipeline[E, K, R], top stage.New[K, K, R, R], compare func(a, b slicer.Result[K, R]) int) (*Pipeline[E, K, R], error) {
	return then(p, top, func(s live.Staged[K, K, R, R]) live.Reads[K, R] {
		return live.Ranked[K, R]{Staged: s, Compare: compare}
	})
}

func then[E any, K, K2 comparable, R, R2 any](
	p *Pipeline[E, K, R], next stage.New[K, K2, R, R2], reads func(live.Staged[K, K2, R, R2]) live.Reads[K2, R2],
) (*Pipeline[E, K2, R2], error) {
	if p == nil {
		return nil, fmt.Errorf("%w: the pipeline is nil", slicer.ErrConfig)
	}
	staged, err := live.Then(p.inner(), next, reads)
	return (*Pipeline[E, K2, R2])(staged), err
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
	return then(p, stage.Rollup(keyOf, fn, slices.Clone(windows)), nil)
}

// RollupBy is [Rollup] with a key and a value that are read from each result. So it can put the rows of an
// [AsOfJoin] or an [IntervalJoin] into windows. Such a row counts at its Start, which is the time of its left event.
// It does so under Rollup too.
//
// Neither function is called for a result with an error. That goes to the zero key, whose window then has the error.
func RollupBy[E any, K, K2 comparable, R, V, R2 any](
	p *Pipeline[E, K, R], keyOf func(K, R) K2, valueOf func(R) V, fn aggregate.Function[V, R2], windows ...windowtypes.Definition,
) (*Pipeline[E, K2, R2], error) {
	return then(p, stage.RollupBy(keyOf, valueOf, fn, slices.Clone(windows)), nil)
}
