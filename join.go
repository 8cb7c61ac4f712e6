package tidemark

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Side is one of the two streams of a [Join], with events of type E and an aggregate of type R.
type Side[E any, K comparable, R any] struct {
	job   live.Job[E]
	keyOf func(E) K
	fn    aggregate.Function[E, R]
}

// NewSide describes a stream as [New] does, with the watermark in place of the Config. [Join] reports what is wrong with it.
func NewSide[E any, T Timestamp, K comparable, V, R any](
	timeOf func(E) T, keyOf func(E) K, valueOf func(E) V,
	fn aggregate.Function[V, R], marks watermark.Config, options ...Option[E],
) Side[E, K, R] {
	if timeOf == nil || keyOf == nil || valueOf == nil {
		return Side[E, K, R]{}
	}
	s := Side[E, K, R]{live.Job[E]{Watermark: marks, Time: asEventTime(timeOf)}, keyOf, aggregate.Over(valueOf, fn)}
	applyOptions(&s.job, options)
	return s
}

// JoinKind says which sides must have an event in a window for it to be emitted.
type JoinKind uint8

const (
	// InnerJoin needs both.
	InnerJoin JoinKind = iota
	// LeftJoin needs the left one.
	LeftJoin
	// OuterJoin needs either.
	OuterJoin
)

// Joined is the result of a [Join]. A side without events has its function's result for no values.
type Joined[A, B any] struct {
	Left     A    `tidemark:"1"`
	Right    B    `tidemark:"2"`
	HasLeft  bool `tidemark:"3"`
	HasRight bool `tidemark:"4"`
}

// Join returns a pipeline that gives, for each key and window, the aggregates of two streams. Its input is
// [FromBoth], or events made with [Left] and [Right]. The windows are cut over both streams together, so an
// event of either extends a session. A late event may bring a window its missing side, as a correction.
//
// Each side has its own watermark, so cfg must have none. The pipeline follows the lesser of the two:
// it waits for a side that has had no event yet, and for a quiet one unless that has an Idle.
func Join[A, B any, K comparable, RA, RB any](
	left Side[A, K, RA], right Side[B, K, RB], kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[RA, RB]], error) {
	if err := checkJoin(left.keyOf != nil && right.keyOf != nil, kind, cfg); err != nil {
		return nil, err
	}
	job, err := jobOf[Either[A, B]](cfg)
	if err = cmp.Or(err, left.job.CheckSources(), right.job.CheckSources()); err != nil {
		return nil, err
	}
	joinJobs(&job, left.job, right.job)
	whole := func(e Either[A, B]) Either[A, B] { return e }
	p, err := live.New(job, either(left.keyOf, right.keyOf, *new(K)), whole, joinFunctions(left.fn, right.fn))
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
		fault = fmt.Sprintf("there is no kind of join with the number %d", kind)
	case !reflect.ValueOf(cfg.Watermark).IsZero():
		fault = "each side of a join has its own watermark, so give that to NewSide and none to the Config"
	case cfg.EmptyWindows > 0 && kind != OuterJoin:
		fault = "an empty window has neither side, so only an outer join can give it"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

func joinJobs[A, B any](job *live.Job[Either[A, B]], left live.Job[A], right live.Job[B]) {
	job.Watermark, job.Time = left.Watermark, either(left.Time, right.Time, 0)
	job.Punctuation, job.Source = either(left.Punctuation, right.Punctuation, eventtime.MinTime), either(left.Source, right.Source, "")
	job.IsMarker, job.IsHeartbeat = either(left.IsMarker, right.IsMarker, false), either(left.IsHeartbeat, right.IsHeartbeat, false)
	job.IsLeave = either(left.IsLeave, right.IsLeave, false)
	job.Join = &live.Join[Either[A, B]]{
		RightWatermark: right.Watermark, NamesSources: [2]bool{left.Source != nil, right.Source != nil},
		Side: func(e Either[A, B]) (flow.Side, bool) { return e.side, e.ends },
	}
	if left.Dropped == nil && right.Dropped == nil {
		return
	}
	job.Dropped = func(e Either[A, B], outcome slicer.Outcome, err error) {
		if e.side == flow.Left && left.Dropped != nil {
			left.Dropped(e.left, outcome, err)
		} else if e.side == flow.Right && right.Dropped != nil {
			right.Dropped(e.right, outcome, err)
		}
	}
}

func joinFunctions[A, B, RA, RB any](left aggregate.Function[A, RA], right aggregate.Function[B, RB]) aggregate.Function[Either[A, B], Joined[RA, RB]] {
	type event = Either[A, B]
	type result = Joined[RA, RB]
	a := column.Over(event.Left, column.Ref[A, RA](left).Recipe())
	b := column.Over(event.Right, column.Ref[B, RB](right).Recipe())
	a, b = column.Apart(a, b, func(e event) bool { return e.side == flow.Left })
	count := column.Ref[flow.Side, int64](aggregate.Count[flow.Side]()).Recipe()
	countOf := func(side flow.Side) column.Recipe[event, int64] {
		return column.Over(func(e event) (flow.Side, bool) { return side, e.side == side }, count)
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
	return live.Then(p,
		func(in stage.Rows, out stage.Sink[K, result]) (stage.Stage[K, result], error) {
			return stage.NewFilter(in, name, keep, out), nil
		},
		func(before live.Reads[K, result]) live.Reads[K, result] {
			return live.Filtered[K, result]{Reads: before, Keep: keep}
		})
}
