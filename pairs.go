package tidemark

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/pairs"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// AsOfJoin returns a pipeline that pairs each left event with the latest right event of the same
// key, such as a purchase with the click before it. For a left event at time t, it looks in [t -
// within, t]. To look back without limit, pass eventtime.Forever. If several right events have the
// same time, the last to arrive wins.
//
// The kind must be [InnerJoin] or [LeftJoin]. A result's Start and End are both t. In all other
// ways it behaves like [IntervalJoin].
func AsOfJoin[A, B any, K comparable](
	left Stream[A, K], right Stream[B, K], within time.Duration, kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[A, B]], error) {
	if kind == OuterJoin {
		return nil, fmt.Errorf("%w: an as-of join looks up a right event for each left one, so it cannot be an OuterJoin; use InnerJoin or LeftJoin", slicer.ErrConfig)
	}
	return joinEvents(&left, &right, pairs.Config{AsOf: true, Before: within}, kind, cfg)
}

// IntervalJoin returns a pipeline that pairs each left event, at time t, with every right event of
// the same key in [t - before, t + after]. Either before or after may be negative. Feed it with
// [FromBoth], or with events wrapped by [Left] and [Right].
//
// Each result is emitted once, when the watermark has passed its End by cfg.Lateness. Its fields
// are:
//
//   - Start: the time of the left event, or of the right event if there is no left one.
//   - End: the time of the later event. For an event without a partner, it is the last time that a
//     partner could have had.
//   - Seq: a counter that tells apart a key's results with the same End.
//
// Use [RollupBy] to aggregate the results in windows.
//
// Each stream has its own watermark, and the pipeline follows the lower. It therefore waits for a
// quiet stream, unless that stream's watermark.Config sets Idle. An event more than cfg.Lateness
// behind the watermark is dropped.
//
// The only fields of cfg that may be set are Lateness, OnAdvance, Shards, Clock, Limits.Keys and
// Limits.Slices. Here Limits.Slices bounds the number of events that the join keeps.
//
// The join keeps whole events, so do not change memory that they refer to. A snapshot requires them
// to be plain data, as package snapshot defines it.
func IntervalJoin[A, B any, K comparable](
	left Stream[A, K], right Stream[B, K], before, after time.Duration, kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[A, B]], error) {
	return joinEvents(&left, &right, pairs.Config{Before: before, After: after}, kind, cfg)
}

func joinEvents[A, B any, K comparable](
	left *Stream[A, K], right *Stream[B, K], join pairs.Config, kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[A, B]], error) {
	type event = Either[A, B]
	type row = Joined[A, B]
	join.LoneLeft, join.LoneRight, join.Lateness, join.Limits = kind != InnerJoin, kind == OuterJoin, cfg.Lateness, cfg.Limits
	if err := cmp.Or(left.checkForEvents(), right.checkForEvents(), checkForEvents(cfg), checkJoin(true, kind, cfg), join.Check()); err != nil {
		return nil, err
	}
	cfg.Windows = []windowtypes.Definition{join.Definition()}
	job, err := jobOf[event](cfg)
	if err = cmp.Or(err, joinJobs(&job, left, right)); err != nil {
		return nil, err
	}
	types := pairs.Types[event, A, B, row]{
		Split: func(e *event) (*A, *B) {
			if e.side == flow.Left {
				return &e.left, nil
			}
			return nil, &e.right
		},
		Pair: func(r *row, a *A, b *B) {
			if *r = (row{HasLeft: a != nil, HasRight: b != nil}); a != nil {
				r.Left = *a
			}
			if b != nil {
				r.Right = *b
			}
		},
	}
	p, err := live.NewJoin(job, readSides(left, right), func(cfg slicer.Config, births bool) flow.Operator[K, event, row] {
		join := join
		join.Lateness, join.Limits = cfg.Lateness, cfg.Limits
		return pairs.New[K](join, types, births)
	})
	return (*Pipeline[event, K, row])(p), err
}

func (s *Stream[E, K]) checkForEvents() error {
	switch {
	case s.keyOf == nil:
		return fmt.Errorf("%w: each stream of a join needs the functions for time and key", slicer.ErrConfig)
	case s.own.IsMarker != nil:
		return meaningless("WithMarkers")
	case s.own.Zone != nil:
		return meaningless("WithZone")
	}
	return nil
}

// checkForEvents rejects the settings that a join of events does not use. It lists the allowed
// fields, so that a field added to Config is never silently ignored.
func checkForEvents(cfg Config) error {
	if cfg.Limits.WindowsPerEvent != 0 {
		return meaningless("Limits.WindowsPerEvent")
	}
	for field, value := range reflect.ValueOf(cfg).Fields() {
		switch field.Name {
		case "Lateness", "OnAdvance", "Shards", "Clock", "Limits", "Watermark": // checkJoin rejects Watermark, with a better message
		default:
			if !value.IsZero() {
				return meaningless("Config." + field.Name)
			}
		}
	}
	return nil
}

func meaningless(setting string) error {
	return fmt.Errorf("%w: %s does not apply to a join of events, which has no windows and emits each row once; remove it", slicer.ErrConfig, setting)
}
