package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Peek returns the current values of a key's unexpired windows, or those of all keys if key is nil.
// They are in the order in which one advance would emit them. No work may be pending.
func (f *Flow[K, V, R, T]) Peek(key *K) ([]slicer.Result[K, R], error) {
	found, asked := changelog.Ready[K, R]{Windows: f.ready.Windows}, f.operators
	if key != nil {
		asked = asked[f.player.shardOf(*key):][:1]
	}
	for _, op := range asked {
		if err := op.Peek(key, &found.Results); err != nil {
			return nil, err
		}
	}
	type born struct {
		slicer.Result[K, R]
		birth uint64
	}
	rows := make([]born, 0, len(found.Keys))
	found.Drain(func(r slicer.Result[K, R]) { rows = append(rows, born{r, at(found.Births, len(rows))}) }, nil)
	order := make([]int, len(rows)) // sort indexes, since the rows are large
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := &rows[i], &rows[j]
		return cmp.Or(cmp.Compare(a.End, b.End), a.Index-b.Index, cmp.Compare(a.birth, b.birth), i-j)
	})
	open := slices.Grow([]slicer.Result[K, R](nil), len(rows))
	for _, i := range order {
		open = append(open, rows[i].Result)
	}
	return open, nil
}

var errNoAggregate = fmt.Errorf("%w: a join of events has no aggregate to query", slicer.ErrConfig)

// Query calls Query on the key's operator. No work may be pending.
func (f *Flow[K, V, R, T]) Query(key K, span eventtime.Interval) (value R, covered eventtime.Interval, err error) {
	if f.windowers == nil {
		return value, covered, errNoAggregate
	}
	return f.windowers[f.player.shardOf(key)].Query(key, span)
}

// Since returns the earliest start of a definition's windows if Adopt added the definition, and
// otherwise MinTime.
func (f *Flow[K, V, R, T]) Since(index int) eventtime.Time {
	if f.windowers == nil {
		return eventtime.MinTime
	}
	return f.windowers[0].Since(index)
}

// CheckQuestion returns an error if Ask cannot answer for this length. It reads no state, so any
// goroutine may call it.
func (f *Flow[K, V, R, T]) CheckQuestion(length time.Duration) error {
	switch {
	case f.windowers == nil:
		return errNoAggregate
	case length <= 0:
		return fmt.Errorf("%w: a query of the last %v covers no time; the length must be positive", slicer.ErrConfig, length)
	case !slices.ContainsFunc(f.cfg.Operator.Windows, func(d windowtypes.Definition) bool {
		s := shape.Ref(d).Shape()
		return s.Kind == shape.Trailing && time.Duration(s.Size) >= length
	}):
		return fmt.Errorf("%w: a query of the last %v needs a trailing window that is at least as long, to keep those events", slicer.ErrConfig, length)
	case f.silences.Evict > 0 && f.silences.Evict < length:
		return fmt.Errorf("%w: a query of the last %v would miss events, because EvictAfter forgets a quiet key after %v; raise EvictAfter or shorten the query", slicer.ErrConfig, length, f.silences.Evict)
	case column.Ref[V, R](f.cfg.Function).Recipe().Rules.Series:
		return fmt.Errorf("%w: a series function cannot be queried, because it has no value until the order of its events is certain", slicer.ErrConfig)
	}
	return nil
}

// Ask attaches a query to the last row of b. Once that event has been added, answer gets its key's
// aggregate over the given length of time up to the event. The call may come from a shard's
// goroutine. Snapshots do not store queries.
func (f *Flow[K, V, R, T]) Ask(b *Batch[K, V, T], length time.Duration, answer func(R, error)) {
	row := b.Len() - 1
	key, t := b.Keys[row], b.Times[row]
	b.questions = append(padded(b.questions, row), func(fault Fault) {
		if fault.Err != nil {
			answer(*new(R), fault.Err)
		} else {
			answer(f.windowers[f.player.shardOf(key)].Recent(key, t, length))
		}
	})
}

var errNoEvent = errors.New("it is a heartbeat, a marker or the end of a source, and is not aggregated")

// dismissQuestions fails the queries of rows that never reached an operator as events.
func (b *Batch[K, V, T]) dismissQuestions() {
	for row, question := range b.questions {
		if question != nil {
			question(Fault{Err: cmp.Or(at(b.Faults, row).Err, errNoEvent)})
		}
	}
	clear(b.questions)
}
