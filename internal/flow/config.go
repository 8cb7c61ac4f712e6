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

// Config describes a job. T is the type of the events' tags. None of its functions may call the flow, but for Stats.
type Config[K comparable, V, R, T any] struct {
	Function aggregate.Function[V, R]
	Operator slicer.Config
	// NewOperator, if set, makes the operators of a join of events. Function, Pacing and Zoned are then unused, and
	// Operator only names the Windows of the results. Those must come in order of end and then of birth, however the advances are cut.
	NewOperator func(births bool) Operator[K, V, R]
	// AnswersOnly is as in drive.Options.
	AnswersOnly bool
	Timing[K, T]
	Pacing
	// Zoned says that the batches have Zones, which the calendar windows that name none then follow.
	Zoned bool
	// Shards, if above 1, is the number of operators. They work on goroutines of their own.
	Shards int

	// The rest is optional. Next calls Missed for each event that is dropped, partly dropped
	// or rejected, and Taken for the others, before the advance that follows the event.
	// Shards call Missed after the results of the event's batch, and never Taken.
	Missed, Taken func(Report[T])
	// TakenInRuns lets the operator take many events at once. Taken is then called only for the last event before each advance.
	TakenInRuns bool
	// Repeated is like Missed, for the duplicates. Without it they go to Taken.
	Repeated func(Report[T])
	// KeepsTags says that Missed or Repeated has a use for the tags, so that a snapshot must hold those of pending events.
	KeepsTags bool
}

// Timing is the part of a job that decides the watermark.
type Timing[K comparable, T any] struct {
	// Streams has one, or one for each Side of a join. The job follows the least of their watermarks.
	Streams []Stream[T]
	// Recorded says that no tick comes, and that a source's silence is measured by the recording: by its
	// batches' Arrivals, or else by the newest event time. A key's silence is then not measured.
	Recorded bool

	// Shared says that the watermark also closes the windows of other streams, as that of a join does.
	Shared bool
	// SameSources says that Adopt keeps the sources, for an owner that names them in its batches and has no Stream.Source.
	SameSources bool

	// The rest is optional. Label names an event, for FirstAhead.
	Label func(T) int64
	// CloneKey copies a key that is kept, for callers whose keys share memory.
	CloneKey func(K) K
}

// Stream is the watermark of one input.
type Stream[T any] struct {
	watermark.Config
	// These are set if the batches have those columns. Only a restore calls them, for the events that an earlier release held back.
	Source      func(T) string
	Punctuation func(T) eventtime.Time
}

// Report says what has become of an event.
type Report[T any] struct {
	Tag T
	// Tagged is false for an event from a snapshot whose tags were of another type.
	Tagged bool
	// Watermark is the one that it met.
	Time, Watermark eventtime.Time
	Fault
}

// Pacing says which results the clock brings.
type Pacing struct {
	// Early, if positive, is how often a tick brings the incomplete windows.
	Early time.Duration
	// EarlyChanged leaves out those that have had no event since the last time.
	EarlyChanged bool
	// CorrectEvery, if positive, gathers corrections, and is how often a tick brings them.
	CorrectEvery time.Duration
	// AlertAfter, if positive, is for how long a key must have sent nothing before a tick brings its slicer.Silence.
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
		fault = "EarlyChanged needs Early, which says how often"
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
		return fmt.Errorf("%w: a join follows the lesser of its two streams' watermarks, so each stream needs one for all its keys, and cannot have PerKey", slicer.ErrConfig)
	case t.Streams[0].Source != nil:
		return fault.ErrKeysAreSources
	}
	return nil
}

// silences returns what the operator does about keys that send nothing.
func (c *Config[K, V, R, T]) silences() drive.Silences {
	if !c.PerKey() || c.Recorded {
		return drive.Silences{Alert: c.AlertAfter}
	}
	return drive.Silences{Show: c.Streams[0].Idle, Alert: c.AlertAfter, Evict: c.Operator.EvictAfter}
}

// operatorConfig returns Operator as the operators need it.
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
		return op, fmt.Errorf("%w: a zone for each event has no effect, since only a calendar window that names no zone follows it, and there is none", slicer.ErrConfig)
	}
	return op, nil
}
