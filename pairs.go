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

// AsOfJoin returns a pipeline that pairs each left event, at a time t, with the latest right event of its key in
// [t - within, t]. Of right events with equal times, the last to arrive wins. within may be eventtime.Forever. The kind
// is [InnerJoin] or [LeftJoin]. A row's Start and End are both t. All else is as for [IntervalJoin].
func AsOfJoin[A, B any, K comparable](
	left Stream[A, K], right Stream[B, K], within time.Duration, kind JoinKind, cfg Config,
) (*Pipeline[Either[A, B], K, Joined[A, B]], error) {
	if kind == OuterJoin {
		return nil, fmt.Errorf("%w: an as-of join looks up a right event for each left one, so it cannot be an OuterJoin", slicer.ErrConfig)
	}
	return joinEvents(&left, &right, pairs.Config{AsOf: true, Before: within}, kind, cfg)
}

// IntervalJoin returns a pipeline that pairs each left event, at a time t, with every right event of its key in
// [t - before, t + after]. One of the two may be negative. Its input is [FromBoth], or events made with [Left] and [Right].
//
// Each row comes once, when the watermark is past its End by the lateness. Its Start is the time of its left event, or of
// its right one if it has no other. Its End is the time of its later event, or for an event without a partner, the last time
// at which one could have come. Seq numbers a key's rows that have the same End. [RollupBy] puts the rows into windows.
//
// Each stream has its own watermark, and the pipeline follows the lesser: it waits for a stream that is quiet, unless that has
// an Idle. An event that is more than cfg.Lateness behind is dropped. Of cfg, only Lateness, OnAdvance, Shards, Clock,
// Limits.Keys and Limits.Slices apply, and the last of these counts the events that the join keeps.
//
// The join keeps the events themselves, so nothing may change memory that they refer to. For a snapshot they must be plain data.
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

// checkForEvents refuses each setting that is not known to apply, so that a new one is never ignored.
func checkForEvents(cfg Config) error {
	if cfg.Limits.WindowsPerEvent != 0 {
		return meaningless("Limits.WindowsPerEvent")
	}
	for field, value := range reflect.ValueOf(cfg).Fields() {
		switch field.Name {
		case "Lateness", "OnAdvance", "Shards", "Clock", "Limits", "Watermark": // the last has an error of its own
		default:
			if !value.IsZero() {
				return meaningless("Config." + field.Name)
			}
		}
	}
	return nil
}

func meaningless(setting string) error {
	return fmt.Errorf("%w: %s means nothing for a join of events, which has no windows and gives each row once", slicer.ErrConfig, setting)
}
