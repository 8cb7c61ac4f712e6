package tidemark

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Side is one of the two streams of a [Join]. It has events of type E, keys of type K and an
// aggregate of type R.
type Side[E any, K comparable, R any] struct {
	stream Stream[E, K]
	fn     aggregate.Function[E, R]
}

// NewSide describes one stream of a [Join]. The arguments are those of [New], except that marks
// configures only this stream's watermark. Join reports any invalid argument.
func NewSide[E any, T Timestamp, K comparable, V, R any](
	timeOf func(E) T, keyOf func(E) K, valueOf func(E) V,
	fn aggregate.Function[V, R], marks watermark.Config, options ...Option[E],
) Side[E, K, R] {
	if valueOf == nil {
		return Side[E, K, R]{}
	}
	return Side[E, K, R]{NewStream(timeOf, keyOf, marks, options...), aggregate.Over(valueOf, fn)}
}

// JoinKind says which streams must contribute to a result of a join.
type JoinKind uint8

const (
	// InnerJoin emits only results that have both streams.
	InnerJoin JoinKind = iota
	// LeftJoin also emits results that have only the left stream.
	LeftJoin
	// OuterJoin also emits results that have only one stream, left or right.
	OuterJoin
)

// Joined is the value of a join's result. HasLeft and HasRight say which streams contributed to it.
//
// For [Join], Left and Right are aggregates. A stream with no events in the window has its
// function's result for no values. For [AsOfJoin] and [IntervalJoin], they are events, and a
// missing event is the zero value.
type Joined[A, B any] struct {
	Left     A    `tidemark:"1"`
	Right    B    `tidemark:"2"`
	HasLeft  bool `tidemark:"3"`
	HasRight bool `tidemark:"4"`
}

// Join returns a pipeline that aggregates two streams in the same windows, and emits both
// aggregates for each key and window. Feed it with [FromBoth], or with events wrapped by [Left] and
// [Right].
//
// The windows are computed from both streams together, so an event of either extends a session. If
// a late event supplies a window's missing side, the window is emitted as a correction.
//
// Each side has its own watermark, so cfg.Watermark must be zero. The pipeline follows the lower of
// the two. It therefore waits for a side that is quiet or has had no event yet, unless that side's
// watermark.Config sets Idle.
func Join[A, B any, K comparable, RA, RB any](
	left Side[A, K, RA], right Side[B, K, RB], kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[RA, RB]], error) {
	if err := checkJoin(left.stream.keyOf != nil && right.stream.keyOf != nil, kind, cfg); err != nil {
		return nil, err
	}
	job, err := jobOf[Either[A, B]](cfg)
	if err = cmp.Or(err, joinJobs(&job, &left.stream, &right.stream)); err != nil {
		return nil, err
	}
	p, err := live.New(job, readSides(&left.stream, &right.stream), joinFunctions(left.fn, right.fn))
	if err == nil && kind != OuterJoin {
		p, err = requireSides(p, kind)
	}
	return (*Pipeline[Either[A, B], K, Joined[RA, RB]])(p), err
}

func checkJoin(hasAccessors bool, kind JoinKind, cfg Config) error {
	var fault string
	switch {
	case !hasAccessors:
		fault = "each side of a join needs the functions for time, key and value"
	case kind > OuterJoin:
		fault = fmt.Sprintf("there is no kind of join with the number %d; use InnerJoin, LeftJoin or OuterJoin", kind)
	case !reflect.ValueOf(cfg.Watermark).IsZero():
		fault = "each side of a join has its own watermark, so pass it to NewSide or NewStream, and leave Config.Watermark empty"
	case cfg.EmptyWindows > 0 && kind != OuterJoin:
		fault = "EmptyWindows needs an outer join, because an empty window has neither side"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

func joinFunctions[A, B, RA, RB any](left aggregate.Function[A, RA], right aggregate.Function[B, RB]) aggregate.Function[Either[A, B], Joined[RA, RB]] {
	type event = Either[A, B]
	type result = Joined[RA, RB]
	a := column.OverEach(event.Left, func(events []event, values []A, rows []uint8) int {
		n := rowsOf(flow.Left, events, rows)
		for i, row := range rows[:n] {
			values[i] = events[row].left
		}
		return n
	}, column.Ref[A, RA](left).Recipe())
	b := column.OverEach(event.Right, func(events []event, values []B, rows []uint8) int {
		n := rowsOf(flow.Right, events, rows)
		for i, row := range rows[:n] {
			values[i] = events[row].right
		}
		return n
	}, column.Ref[B, RB](right).Recipe())
	a, b = column.Apart(a, b, func(e event) bool { return e.side == flow.Left })
	count := column.Ref[flow.Side, int64](aggregate.Count[flow.Side]()).Recipe()
	countOf := func(side flow.Side) column.Recipe[event, int64] {
		return column.OverEach(func(e event) (flow.Side, bool) { return side, e.side == side },
			func(events []event, _ []flow.Side, rows []uint8) int { return rowsOf(side, events, rows) }, count)
	}
	return aggregate.Function[event, result](column.Wrap(column.All([]column.Field[event, result]{
		column.Into(a, func(j *result, value RA) { j.Left = value }),
		column.Into(b, func(j *result, value RB) { j.Right = value }),
		column.Into(countOf(flow.Left), func(j *result, n int64) { j.HasLeft = n > 0 }),
		column.Into(countOf(flow.Right), func(j *result, n int64) { j.HasRight = n > 0 }),
	})))
}

func requireSides[E any, K comparable, RA, RB any](p *live.Pipeline[E, K, Joined[RA, RB]], kind JoinKind) (*live.Pipeline[E, K, Joined[RA, RB]], error) {
	type result = Joined[RA, RB]
	name := [...]string{InnerJoin: "inner join", LeftJoin: "left join"}[kind]
	keep := func(j result) bool { return j.HasLeft && (j.HasRight || kind == LeftJoin) }
	return live.Then(p, stage.Filter[K](name, keep), live.Filtered[K, result])
}
