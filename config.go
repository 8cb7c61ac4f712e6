package tidemark

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/live"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Config describes a pipeline. Only Windows is required.
type Config struct {
	// Windows are the definitions. They share one set of slices.
	Windows []windowtypes.Definition
	// Watermark says when windows close. Without it they all wait for the end
	// of the input, so a live pipeline needs one.
	Watermark watermark.Config
	// Lateness is how long after its end a window still takes events, and is
	// corrected. It may be eventtime.Forever.
	Lateness time.Duration

	// Final emits each window once, when it expires, instead of when it is
	// complete and again after each correction.
	Final bool
	// Early, if positive, also emits the incomplete windows this often by the
	// clock. It cannot go with Final.
	Early time.Duration
	// EarlyChanged leaves out the early results that have had no event since the last.
	EarlyChanged bool
	// CorrectEvery, if positive, gathers corrections: a window's come as one, at most
	// this often by the clock, and always before it expires. It cannot go with Final.
	CorrectEvery time.Duration
	// AlertAfter, if positive, reports each key that has sent nothing for this long by the clock, whatever
	// the times of its events. The report is a result of the kind [slicer.Silence], and comes once for each silence.
	// Time in which the pipeline is stopped, or waits for the reader of its results, does not count.
	AlertAfter time.Duration
	// AnswersOnly leaves out the results of trailing windows, for a job that wants only the answers of [Service.PushAndQuery].
	AnswersOnly bool
	// OnAdvance, if set, is called like emit after the last result of each advance,
	// so a sink that commits here never shows a retraction without its replacement.
	// It is also called after a batch of input that moved the watermark without
	// results. An error ends the run, and the next run repeats the call.
	OnAdvance func(watermark eventtime.Time) error

	// Shards is the number of goroutines that share the keys, at most 256. The
	// results and their order are those of one, the default, unless one of the
	// Limits is reached. With more, the aggregate function is called
	// concurrently, for different keys.
	Shards int
	// Clock tells the processing time. A clock of github.com/benbjohnson/clock
	// also supplies the ticks; any other is read on the machine's.
	Clock eventtime.Clock

	// EmptyWindows is as in [slicer.Config].
	EmptyWindows int
	// Silent is as in [slicer.Config].
	Silent time.Duration
	// ClosedRight is as in [slicer.Config].
	ClosedRight bool
	// EvictAfter is as in [slicer.Config]. With Watermark.PerKey it also ends a key once no event of it has
	// been taken for this long by the clock: its windows are completed, and its watermark is forgotten.
	EvictAfter time.Duration
	// Limits apply to each shard.
	Limits slicer.Limits
}

// jobOf returns the part of a job that does not read events.
func jobOf[E any](cfg Config) (live.Job[E], error) {
	if cfg.Final && cfg.Early > 0 {
		return live.Job[E]{}, fmt.Errorf("%w: Final emits each window once, so it cannot go with Early", slicer.ErrConfig)
	}
	return live.Job[E]{
		Operator: slicer.Config{
			Windows: slices.Clone(cfg.Windows), Lateness: cfg.Lateness, Final: cfg.Final,
			EmptyWindows: cfg.EmptyWindows, Silent: cfg.Silent, ClosedRight: cfg.ClosedRight, EvictAfter: cfg.EvictAfter, Limits: cfg.Limits,
		},
		Shards: cmp.Or(cfg.Shards, 1), Clock: cfg.Clock, OnAdvance: cfg.OnAdvance, AnswersOnly: cfg.AnswersOnly,
		Pacing: flow.Pacing{Early: cfg.Early, EarlyChanged: cfg.EarlyChanged, CorrectEvery: cfg.CorrectEvery, AlertAfter: cfg.AlertAfter},
	}, nil
}

// Timestamp is a type in which an event may state a time.
type Timestamp interface{ time.Time | eventtime.Time }

func asEventTime[E any, T Timestamp](get func(E) T) func(E) eventtime.Time {
	if direct, ok := any(get).(func(E) eventtime.Time); ok {
		return direct
	}
	if get == nil {
		return nil
	}
	standard := any(get).(func(E) time.Time)
	return func(e E) eventtime.Time { return eventtime.FromTime(standard(e)) }
}

// Option is a setting that depends on the type of the events.
type Option[E any] struct{ apply func(*options[E]) }

type options[E any] struct {
	live.Accessors[E]
	dropped    func(E, slicer.Outcome, error)
	duplicated func(E)
}

func optionsOf[E any, T Timestamp](timeOf func(E) T, list []Option[E]) (o options[E]) {
	o.Time = asEventTime(timeOf)
	for _, option := range list {
		if option.apply != nil {
			option.apply(&o)
		}
	}
	return o
}

// handle gives an event to the handler of OnDropped, and reports whether there is one.
func (o *options[E]) handle(e E, outcome slicer.Outcome, err error) bool {
	if o.dropped != nil {
		o.dropped(e, outcome, err)
	}
	return o.dropped != nil
}

// OnDropped gives handle every event that is dropped, partly dropped or
// rejected. The error is a rejection's cause, and nil otherwise. It is called
// from the goroutine that delivers the results, and holds the pipeline up. With
// shards the events keep their order, but may come after results that followed them.
//
// A pipeline without it counts such events in a warning to slog.Default, at most once a minute.
func OnDropped[E any](handle func(event E, outcome slicer.Outcome, err error)) Option[E] {
	return Option[E]{func(o *options[E]) { o.dropped = handle }}
}

// OnDuplicate gives handle every event that [slicer.Dedupe] leaves out because it repeats an id. It is called as the handler of [OnDropped] is.
func OnDuplicate[E any](handle func(event E)) Option[E] {
	return Option[E]{func(o *options[E]) { o.duplicated = handle }}
}

// WithSource names the partition, device or other source of each event. Each
// source has a watermark of its own, and the pipeline follows the least.
func WithSource[E any](source func(E) string) Option[E] {
	return Option[E]{func(o *options[E]) { o.Source = source }}
}

// WithLeave picks out the events that only say that their source has ended.
// The watermark then stops waiting for it.
func WithLeave[E any](isLeave func(E) bool) Option[E] {
	return Option[E]{func(o *options[E]) { o.IsLeave = isLeave }}
}

// WithHeartbeats picks out the events that only tell the time. They move their
// source's watermark as any event does, and are not aggregated or counted.
// With a watermark for each key, they move that of their key.
func WithHeartbeats[E any](isHeartbeat func(E) bool) Option[E] {
	return Option[E]{func(o *options[E]) { o.IsHeartbeat = isHeartbeat }}
}

// WithMarkers picks out the events that end their key's windows of
// [windowtypes.Marker]. They are not aggregated or counted.
func WithMarkers[E any](isMarker func(E) bool) Option[E] {
	return Option[E]{func(o *options[E]) { o.IsMarker = isMarker }}
}

// WithPunctuation reads the watermark that an event carries for its source. For
// an event without one, return the zero time.Time or eventtime.MinTime.
func WithPunctuation[E any, T Timestamp](carried func(E) T) Option[E] {
	return Option[E]{func(o *options[E]) { o.Punctuation = asEventTime(carried) }}
}

// WithZone names the time zone of each event. A [windowtypes.Calendar] window with a nil zone then follows that,
// so that each tenant is billed by its own day. Each event counts once, in the window of the zone that it names,
// and a key's windows with equal bounds are one window. An event whose zone is nil or time.Local is rejected with [slicer.ErrZone].
//
// Return the same *time.Location for the same zone, rather than load it for each event, which is slow.
func WithZone[E any](zone func(E) *time.Location) Option[E] {
	return Option[E]{func(o *options[E]) { o.Zone = zone }}
}
