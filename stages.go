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

// Top returns a pipeline that runs p's job and emits only the n greatest results of each window,
// greatest first. The new pipeline starts with no state, and p is not changed. All windows must
// have fixed edges, so that the keys share them.
//
// If compare finds two results equal, the first to arrive wins. To make the ranking independent of
// arrival order, compare the keys last. Results with an error are not compared, and are emitted
// after the n. Empty results are left out.
//
// A correction emits the results that it changes, and a retraction for each key that drops out of
// the top. It costs O(log keys). With Config.Early, early rankings are emitted too, also with
// retractions. [Service.Ranking] returns the current rankings at any time.
//
// While a window can still be corrected, Top keeps the results of all its keys. Otherwise it keeps
// at most n. Since it keeps results, emit must not change memory that a value refers to, and a
// snapshot requires R to be plain data, as package snapshot defines it.
func Top[E any, K comparable, R any](p *Pipeline[E, K, R], n int, compare func(a, b slicer.Result[K, R]) int) (*Pipeline[E, K, R], error) {
	return rank(p, stage.Top(n, compare), compare)
}

// TopWithTies is like [Top], but also emits every result that compares as equal to the nth, like
// RANK() <= n in SQL.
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

// Rollup returns a pipeline that runs p's job and aggregates its results again, for example from
// shops by the minute to regions by the hour. Each result of p becomes an event: keyOf maps its key
// to a new one, and its time is the last instant of its window. Rollup applies fn to those events
// in the given windows.
//
// The new pipeline starts with no state, and p is not changed. p must have exactly one window
// definition, which cannot be a count or marker window.
//
// A correction from p replaces its event, and a retraction removes it. This works for any fn. A
// window that loses its last event is retracted. If an event has an error, so does its window.
// Early and empty results are ignored.
//
// The roll-up inherits Lateness, Final and ClosedRight from p. If p's windows, the new windows or
// fn depend on the order of events, it emits each window only once, when the window expires.
func Rollup[E any, K, K2 comparable, R, R2 any](
	p *Pipeline[E, K, R], keyOf func(K) K2, fn aggregate.Function[R, R2], windows ...windowtypes.Definition,
) (*Pipeline[E, K2, R2], error) {
	return then(p, stage.Rollup(keyOf, fn, slices.Clone(windows)), nil)
}

// RollupBy is like [Rollup], but computes the new key and value from each result's key and value.
// Use it to put the results of an [AsOfJoin] or an [IntervalJoin] into windows. In both Rollup and
// RollupBy, the time of such a result is its Start, which is the time of its left event.
//
// For a result with an error, neither keyOf nor valueOf is called. It is assigned to the zero key,
// whose window then has the error.
func RollupBy[E any, K, K2 comparable, R, V, R2 any](
	p *Pipeline[E, K, R], keyOf func(K, R) K2, valueOf func(R) V, fn aggregate.Function[V, R2], windows ...windowtypes.Definition,
) (*Pipeline[E, K2, R2], error) {
	return then(p, stage.RollupBy(keyOf, valueOf, fn, slices.Clone(windows)), nil)
}
