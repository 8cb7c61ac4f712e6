package tidemark

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Side is one of the two streams of a [Join], with events of type E and an aggregate of type R.
type Side[E any, K comparable, R any] struct {
	own   options[E]
	marks watermark.Config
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
	return Side[E, K, R]{optionsOf(timeOf, options), marks, keyOf, aggregate.Over(valueOf, fn)}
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
// it waits for a side that is quiet, or has had no event yet, unless that side has an Idle.
func Join[A, B any, K comparable, RA, RB any](
	left Side[A, K, RA], right Side[B, K, RB], kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[RA, RB]], error) {
	if err := checkJoin(left.keyOf != nil && right.keyOf != nil, kind, cfg); err != nil {
		return nil, err
	}
	job, err := jobOf[Either[A, B]](cfg)
	if err = cmp.Or(err, joinJobs(&job, &left, &right)); err != nil {
		return nil, err
	}
	p, err := live.New(job, readSides(&left, &right), joinFunctions(left.fn, right.fn))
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

func joinJobs[A, B any, K comparable, RA, RB any](job *live.Job[Either[A, B]], left *Side[A, K, RA], right *Side[B, K, RB]) error {
	a, leftErr := left.own.Stream(left.marks)
	b, rightErr := right.own.Stream(right.marks)
	job.Time, job.Streams = either(left.own.Time, right.own.Time, 0), []flow.Stream[Either[A, B]]{
		{Config: a.Config, Source: either[A, B](a.Source, nil, ""), Punctuation: either[A, B](a.Punctuation, nil, eventtime.MinTime)},
		{Config: b.Config, Source: either[A](nil, b.Source, ""), Punctuation: either[A](nil, b.Punctuation, eventtime.MinTime)},
	}
	if job.Zoned = left.own.Zone != nil; job.Zoned != (right.own.Zone != nil) {
		return fmt.Errorf("%w: the sides of a join share their windows, so both need WithZone or neither", slicer.ErrConfig)
	}
	if left.own.dropped != nil || right.own.dropped != nil {
		job.Dropped = func(e Either[A, B], outcome slicer.Outcome, err error) bool {
			if e.side == flow.Left {
				return left.own.handle(e.left, outcome, err)
			}
			return right.own.handle(e.right, outcome, err)
		}
	}
	return cmp.Or(leftErr, rightErr)
}

// readSides returns what reads a join's events. Each is its own value, of which a side's function reads its half.
func readSides[A, B any, K comparable, RA, RB any](left *Side[A, K, RA], right *Side[B, K, RB]) live.Read[Either[A, B], K, Either[A, B]] {
	type event = Either[A, B]
	optional := live.Accessors[event]{Punctuation: either(left.own.Punctuation, right.own.Punctuation, eventtime.MinTime), Zone: either(left.own.Zone, right.own.Zone, nil)}
	if source := either(left.own.Source, right.own.Source, ""); source != nil {
		optional.Source = func(e event) (name string) {
			if !e.ends {
				name = source(e)
			}
			return name
		}
	}
	leftIsPlain, rightIsPlain := !left.own.HasRoles(), !right.own.HasRoles()
	return func(b *flow.Batch[K, event, event], events []event) {
		first := b.Len()
		keys, times, values := b.Extend(len(events))
		b.Sides = drive.Extend(b.Sides, len(events))
		sides := b.Sides[first:]
		copy(values, events)
		for i := range values {
			e, role := &values[i], flow.Data
			switch sides[i] = e.side; {
			case e.ends:
				role = flow.End
			case e.side == flow.Left && leftIsPlain:
				times[i], keys[i] = left.own.Time(e.left), left.keyOf(e.left)
			case e.side == flow.Right && rightIsPlain:
				times[i], keys[i] = right.own.Time(e.right), right.keyOf(e.right)
			case e.side == flow.Left:
				role, keys[i], times[i] = live.ReadOne(&left.own.Accessors, left.keyOf, &e.left)
			default:
				role, keys[i], times[i] = live.ReadOne(&right.own.Accessors, right.keyOf, &e.right)
			}
			if role != flow.Data {
				b.SetRole(first+i, role)
			}
		}
		live.ReadOptional(&optional, b, events)
	}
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
	return live.Then(p, stage.Filter[K](name, keep),
		func(before live.Reads[K, result]) live.Reads[K, result] {
			return live.Filtered[K, result]{Reads: before, Keep: keep}
		})
}
