package flow

import (
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Config describes a job, and says where its output goes. None of its functions
// may call the flow, except for Watermark, Stats, Cause and Halt.
type Config[K comparable, V, R, T any] struct {
	Function  aggregate.Function[V, R]
	Operator  slicer.Config
	Watermark watermark.Config
	// RightWatermark, if set, is that of a second stream. Its events must go to Offer.
	RightWatermark *watermark.Config
	Pacing
	Clock eventtime.Clock
	// Shards, if above 1, is the number of operators. They work on goroutines of
	// their own, between Start and Stop, and their output waits for Dispatch or Drain.
	Shards int

	Emit func(slicer.Result[K, R])
	// The rest is optional. Advanced follows each advance that has had results, and may follow others.
	Advanced func(watermark eventtime.Time)
	// Reached tells a later stage how far the other advances have come: before a correction or
	// a retraction, and after Dispatch and Drain. It may repeat a watermark, or give an old one.
	Reached func(watermark eventtime.Time)
	// Taken gets the events that are on time, late or duplicates, and Missed the others, before the
	// advance that follows the event. That may be calls later, because the guard holds
	// suspects back. Shards do not call Taken, nor does a flow that catches up.
	Taken, Missed func(tag T, t eventtime.Time, outcome slicer.Outcome, err error)
	// Keep copies an event that the guard may hold, for callers that reuse memory.
	Keep func(Event[K, V, T]) Event[K, V, T]
	// CloneKey copies a key that becomes live, for callers whose keys share memory.
	CloneKey func(K) K
	// Punctuation returns the watermark that an event carries, or MinTime.
	Punctuation func(T) eventtime.Time
}

// Pacing says which results the clock brings.
type Pacing struct {
	// Early, if positive, is how often Poll emits incomplete windows.
	Early time.Duration
	// EarlyChanged leaves out those that have had no event since the last time.
	EarlyChanged bool
	// CorrectEvery, if positive, gathers corrections, and is how often Poll emits them.
	CorrectEvery time.Duration
}

func (p Pacing) check(final bool) error {
	var fault string
	switch {
	case p.Early < 0:
		fault = "the time between early results is negative"
	case p.CorrectEvery < 0:
		fault = "the time between corrections is negative"
	case p.EarlyChanged && p.Early == 0:
		fault = "EarlyChanged needs Early, which says how often"
	case p.CorrectEvery > 0 && final:
		fault = "final results are never corrected, so there are no corrections to gather"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

// pausing returns a config whose output is nobody's silence: a slow reader is not a quiet input.
func (c Config[K, V, R, T]) pausing(pause func()) Config[K, V, R, T] {
	emit, missed := c.Emit, c.Missed
	c.Emit = func(r slicer.Result[K, R]) { pause(); emit(r) }
	if advanced, reached := c.Advanced, c.Reached; reached != nil { // a stage emits in these
		c.Advanced = func(w eventtime.Time) { pause(); advanced(w) }
		c.Reached = func(w eventtime.Time) { pause(); reached(w) }
	}
	if missed != nil {
		c.Missed = func(tag T, t eventtime.Time, o slicer.Outcome, err error) { pause(); missed(tag, t, o, err) }
	}
	return c
}
