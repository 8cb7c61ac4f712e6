package tidemark

import (
	"cmp"
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Stream is one of the two inputs of an [AsOfJoin] or an [IntervalJoin], with events of type E and keys of type K.
type Stream[E any, K comparable] struct {
	own   options[E]
	marks watermark.Config
	keyOf func(E) K
}

// NewStream describes one stream of a join of events. The functions timeOf and keyOf extract an
// event's timestamp and key, and marks configures the stream's watermark. [AsOfJoin] and
// [IntervalJoin] report any invalid argument.
func NewStream[E any, T Timestamp, K comparable](timeOf func(E) T, keyOf func(E) K, marks watermark.Config, options ...Option[E]) Stream[E, K] {
	if timeOf == nil || keyOf == nil {
		return Stream[E, K]{}
	}
	return Stream[E, K]{optionsOf(timeOf, options), marks, keyOf}
}

func joinJobs[A, B any, K comparable](job *live.Job[Either[A, B]], left *Stream[A, K], right *Stream[B, K]) error {
	a, leftErr := left.own.Stream(left.marks)
	b, rightErr := right.own.Stream(right.marks)
	job.Time, job.Streams = either(left.own.Time, right.own.Time, 0), []flow.Stream[Either[A, B]]{
		{Config: a.Config, Source: either[A, B](a.Source, nil, ""), Punctuation: either[A, B](a.Punctuation, nil, eventtime.MinTime)},
		{Config: b.Config, Source: either[A](nil, b.Source, ""), Punctuation: either[A](nil, b.Punctuation, eventtime.MinTime)},
	}
	if job.Zoned = left.own.Zone != nil; job.Zoned != (right.own.Zone != nil) {
		return fmt.Errorf("%w: the sides of a join share their windows, so either both need WithZone or neither does", slicer.ErrConfig)
	}
	if left.own.dropped != nil || right.own.dropped != nil {
		job.Dropped = func(e Either[A, B], outcome slicer.Outcome, err error) bool {
			if e.side == flow.Left {
				return left.own.handle(e.left, outcome, err)
			}
			return right.own.handle(e.right, outcome, err)
		}
	}
	if a, b := left.own.duplicated, right.own.duplicated; a != nil || b != nil {
		job.Duplicated = func(e Either[A, B]) {
			if e.side == flow.Left && a != nil {
				a(e.left)
			} else if e.side == flow.Right && b != nil {
				b(e.right)
			}
		}
	}
	return cmp.Or(leftErr, rightErr)
}

// readSides returns the function that reads a join's events into a batch. The value column holds
// the whole Either, from which each side's aggregate function picks its own events.
func readSides[A, B any, K comparable](left *Stream[A, K], right *Stream[B, K]) live.Read[Either[A, B], K, Either[A, B]] {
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
