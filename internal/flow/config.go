package flow

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Config describes a job. T is the type of the tags in its batches. The functions in it must not
// call the flow, except for Stats.
type Config[K comparable, V, R, T any] struct {
	Function aggregate.Function[V, R]
	Operator slicer.Config
	// NewOperator, if set, creates the operators of a join of events. Function, Pacing and Zoned
	// are then ignored, and Operator only supplies the Window of the results. The operator must
	// emit results in order of end and then of birth, wherever the advances fall.
	NewOperator func(births bool) Operator[K, V, R]
	// AnswersOnly is as in drive.Options.
	AnswersOnly bool
	Timing[K, T]
	Pacing
	// Zoned says that the batches have Zones. Calendar windows without a zone of their own then use
	// those.
	Zoned bool
	// Shards, if above 1, is the number of operators. Each runs on its own goroutine.
	Shards int

	// The rest is optional. Next calls Missed for each event that is dropped, partly dropped or
	// rejected, and Taken for every other event. It does so before the advance that follows the
	// event. With shards, it calls Missed after the results of the event's batch, and never calls
	// Taken.
	Missed, Taken func(Report[T])
	// TakenInRuns calls Taken only for the last event before each advance, which lets the operator
	// add many events at once.
	TakenInRuns bool
	// Repeated is like Missed, for duplicates. If it is nil, they go to Taken.
	Repeated func(Report[T])
	// KeepsTags says that Missed or Repeated uses the tags, so a snapshot must store those of
	// pending events.
	KeepsTags bool
}

// Timing is the part of a job that decides the watermark.
type Timing[K comparable, T any] struct {
	// Streams has one element, or one for each Side of a join. The job follows the lowest of their
	// watermarks.
	Streams []Stream[T]
	// Recorded is for input from a recording, which gets no ticks. A source's idleness is then
	// measured by the batches' Arrivals, or without those by the newest event time. A key's silence
	// is not measured.
	Recorded bool

	// Shared says that the watermark also closes the windows of other streams, so any move of it
	// may cause a result.
	Shared bool
	// SameSources makes Adopt keep the stored sources. It is for a caller that fills in
	// Batch.Sources without setting Stream.Source.
	SameSources bool

	// The rest is optional. Label returns a number that identifies an event, such as its line, for
	// FirstAhead.
	Label func(T) int64
	// CloneKey copies a key before the flow keeps it. Set it if keys point into a buffer that is
	// reused.
	CloneKey func(K) K
}

// Stream has the watermark settings of one input.
type Stream[T any] struct {
	watermark.Config
	// Set these if the batches have the matching columns. They are called only to restore events
	// that an earlier release buffered in its guard.
	Source      func(T) string
	Punctuation func(T) eventtime.Time
}

// Report gives the outcome of an event.
type Report[T any] struct {
	Tag T
	// Tagged is false if Tag is missing, because the event was restored from a snapshot whose tags
	// had another type.
	Tagged bool
	// Time is the event's time, and Watermark the watermark when it arrived.
	Time, Watermark eventtime.Time
	Fault
}

// Pacing has the settings for results that the clock triggers.
type Pacing struct {
	// Early, if positive, is how often the incomplete windows are emitted.
	Early time.Duration
	// EarlyChanged skips those that have had no event since their last early result.
	EarlyChanged bool
	// CorrectEvery, if positive, holds corrections back, and is how often they are emitted.
	CorrectEvery time.Duration
	// AlertAfter, if positive, is how long a key must send nothing before a slicer.Silence is
	// emitted for it.
	AlertAfter time.Duration
}

func (p Pacing) check() error {
	var fault string
	switch {
	case p.Early < 0:
		fault = "the time between early results is negative"
	case p.CorrectEvery < 0:
		fault = "the time between corrections is negative"
	case p.AlertAfter < 0:
		fault = "the silence after which a key is reported is negative"
	case p.EarlyChanged && p.Early == 0:
		fault = "EarlyChanged needs Early, the interval between early results"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

// PerKey reports whether each key has a watermark of its own.
func (t *Timing[K, T]) PerKey() bool {
	return slices.ContainsFunc(t.Streams, func(s Stream[T]) bool { return s.PerKey })
}

func (t *Timing[K, T]) checkPerKey() error {
	switch {
	case !t.PerKey():
	case len(t.Streams) > 1:
		return fmt.Errorf("%w: a join cannot have PerKey, because it follows the lower of its two streams' watermarks and so needs a single one for each stream", slicer.ErrConfig)
	case t.Streams[0].Source != nil:
		return fault.ErrKeysAreSources
	}
	return nil
}

// silences returns the timeouts that the operator applies to silent keys.
func (c *Config[K, V, R, T]) silences() drive.Silences {
	if !c.PerKey() || c.Recorded {
		return drive.Silences{Alert: c.AlertAfter}
	}
	return drive.Silences{Show: c.Streams[0].Idle, Alert: c.AlertAfter, Evict: c.Operator.EvictAfter}
}

// operatorConfig returns Operator with MergeSlices set and, if the job is Zoned, with its calendar
// windows following each event's zone.
func (c *Config[K, V, R, T]) operatorConfig() (slicer.Config, error) {
	op := c.Operator
	if op.MergeSlices = true; !c.Zoned {
		return op, nil
	}
	op.Windows = slices.Clone(op.Windows)
	for i, window := range op.Windows {
		op.Windows[i] = windowtypes.Definition(shape.Ref(window).Zoned())
	}
	if slices.Equal(op.Windows, c.Operator.Windows) {
		return op, fmt.Errorf("%w: a zone for each event has no effect, because only a calendar window that names no zone follows it; add such a window", slicer.ErrConfig)
	}
	return op, nil
}
