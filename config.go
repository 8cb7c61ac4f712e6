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
	// Windows are the window definitions to compute, such as windowtypes.Tumbling(time.Minute).
	// They share their state.
	Windows []windowtypes.Definition
	// Watermark says how the watermark moves, and so when windows are emitted. With the zero value
	// every window waits for the end of the input, so set it for a live stream.
	Watermark watermark.Config
	// Lateness is how long a window still accepts events after the watermark has reached its end.
	// Such an event makes the pipeline emit the window again, as a correction. With
	// eventtime.Forever, windows stay open until the input ends.
	Lateness time.Duration

	// Final emits each window only once, when its Lateness has run out. By default a window is
	// emitted when the watermark reaches its end, and again after each correction.
	Final bool
	// Early, if positive, also emits the windows that are still incomplete, at this interval on the
	// clock. It cannot be combined with Final.
	Early time.Duration
	// EarlyChanged skips a window's early result if the window has had no event since its previous
	// one. It requires Early.
	EarlyChanged bool
	// CorrectEvery, if positive, batches corrections. A window is then corrected at most once in
	// this interval on the clock, however many late events it gets. A pending correction is always
	// emitted before its window expires. It cannot be combined with Final.
	CorrectEvery time.Duration
	// AlertAfter, if positive, reports each key that has sent nothing for this long on the clock.
	// The timestamps of its events play no part. The report is a result of kind [slicer.Silence],
	// and is emitted once for each silence. Time does not count while the pipeline is stopped or is
	// waiting for you to read its results.
	AlertAfter time.Duration
	// AnswersOnly suppresses the results of trailing windows. Set it if you define such a window
	// only in order to call [Service.PushAndQuery].
	AnswersOnly bool
	// OnAdvance, if set, is called after the last result of each advance of the watermark, on the
	// goroutine that delivers the results. Commit your sink here: its readers then never see a
	// retraction without the result that replaces it.
	//
	// It is also called after a batch of input that moved the watermark but produced no results. If
	// it returns an error, the run ends, and the next run repeats the call.
	OnAdvance func(watermark eventtime.Time) error

	// Shards is the number of goroutines among which the keys are divided. The default is 1, and
	// the maximum is 256. The results and their order do not depend on it, unless one of the Limits
	// is reached. With several shards, the aggregate function is called concurrently for different
	// keys.
	Shards int
	// Clock supplies the processing time. The default is the system clock. A clock from
	// github.com/benbjohnson/clock also drives the pipeline's ticker. Any other clock is polled by
	// a real-time ticker.
	Clock eventtime.Clock

	// EmptyWindows, if positive, also emits the empty windows between a key's non-empty ones, up to
	// this many in a row. See [slicer.Config].
	EmptyWindows int
	// Silent, if positive, continues a key's empty windows for this much event time after its last
	// event. It requires EmptyWindows. See [slicer.Config].
	Silent time.Duration
	// ClosedRight makes windows with fixed edges cover (start, end] instead of [start, end). See
	// [slicer.Config].
	ClosedRight bool
	// EvictAfter, if positive, applies after this much event time without an event of a key: its count
	// and marker windows end, and a series function forgets its last value. See [slicer.Config].
	//
	// With Watermark.PerKey it also applies on the clock: once no event of a key has been accepted
	// for this long, the key's windows are emitted and its watermark is forgotten.
	EvictAfter time.Duration
	// Limits bound the pipeline's memory and work. They apply to each shard separately.
	Limits slicer.Limits
}

// jobOf converts cfg to a job. The caller adds the parts that read events.
func jobOf[E any](cfg Config) (live.Job[E], error) {
	if cfg.Final && cfg.Early > 0 {
		return live.Job[E]{}, fmt.Errorf("%w: Final emits each window only once, so it cannot be combined with Early", slicer.ErrConfig)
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

// Timestamp lists the types that a function may return as an event's time.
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

// Option is a setting that depends on the event type E, and so cannot be a field of [Config].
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

// handle passes an event to the OnDropped handler, and reports whether there is a handler.
func (o *options[E]) handle(e E, outcome slicer.Outcome, err error) bool {
	if o.dropped != nil {
		o.dropped(e, outcome, err)
	}
	return o.dropped != nil
}

// OnDropped calls handle with every event that is missing from the results: one that was dropped or
// partly dropped for being too late, or was rejected. For a rejected event, err is the cause.
// Otherwise it is nil.
//
// The handler runs on the goroutine that delivers the results, so a slow one slows the pipeline. It
// gets the events in order of arrival. With several shards, it may get an event after results that
// later events caused.
//
// Without this option, a pipeline logs the number of such events as a warning to slog.Default, at
// most once a minute.
func OnDropped[E any](handle func(event E, outcome slicer.Outcome, err error)) Option[E] {
	return Option[E]{func(o *options[E]) { o.dropped = handle }}
}

// OnDuplicate calls handle with every event that [slicer.Dedupe] discards because its id was seen
// before. The handler runs under the same rules as that of [OnDropped].
func OnDuplicate[E any](handle func(event E)) Option[E] {
	return Option[E]{func(o *options[E]) { o.duplicated = handle }}
}

// WithSource tells the pipeline which partition, device or other source each event came from. Each
// source gets its own watermark, and the pipeline follows the lowest, so that a fast source does
// not make the events of a slow one late.
func WithSource[E any](source func(E) string) Option[E] {
	return Option[E]{func(o *options[E]) { o.Source = source }}
}

// WithLeave identifies the events that only announce that their source has ended. After one, the
// watermark no longer waits for that source. It requires [WithSource].
func WithLeave[E any](isLeave func(E) bool) Option[E] {
	return Option[E]{func(o *options[E]) { o.IsLeave = isLeave }}
}

// WithHeartbeats identifies the events that carry only a timestamp. A heartbeat moves its source's
// watermark like any event, but is not aggregated or counted. With a watermark for each key, it
// moves the watermark of its key.
func WithHeartbeats[E any](isHeartbeat func(E) bool) Option[E] {
	return Option[E]{func(o *options[E]) { o.IsHeartbeat = isHeartbeat }}
}

// WithMarkers identifies the events that are markers. A marker ends its key's current
// [windowtypes.Marker] window and starts the next. It is not aggregated or counted.
func WithMarkers[E any](isMarker func(E) bool) Option[E] {
	return Option[E]{func(o *options[E]) { o.IsMarker = isMarker }}
}

// WithPunctuation is for sources that put their own watermark into their events. The function
// carried returns that watermark. For an event that has none, it should return the zero time.Time
// or eventtime.MinTime.
func WithPunctuation[E any, T Timestamp](carried func(E) T) Option[E] {
	return Option[E]{func(o *options[E]) { o.Punctuation = asEventTime(carried) }}
}

// WithZone gives each event a time zone, which the [windowtypes.Calendar] windows with a nil zone
// then use. For example, each tenant can be billed by its own local day.
//
// An event counts once, in the window of its own zone. If two zones give a key windows with equal
// bounds, those are one window. An event whose zone is nil or time.Local is rejected with
// [slicer.ErrZone].
//
// Load each zone once and return the same *time.Location each time, since time.LoadLocation is
// slow.
func WithZone[E any](zone func(E) *time.Location) Option[E] {
	return Option[E]{func(o *options[E]) { o.Zone = zone }}
}
