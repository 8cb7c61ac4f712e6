package slicer

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/windowtypes"
)

// Errors that the operator wraps. Test for them with errors.Is.
var (
	// ErrConfig means that a window definition, the aggregate function or a setting is invalid. Every package of
	// tidemark reports an invalid setting with this same error.
	ErrConfig = fault.ErrConfig
	// ErrTimeRange means that an event was rejected because its timestamp is so near the limits of eventtime.Time
	// that its windows' bounds might overflow. The years 1800 to 2200 are always valid.
	ErrTimeRange = fault.ErrTimeRange
	// ErrKey means that an event was rejected because its key could never be found again: for example NaN, which
	// does not equal itself.
	ErrKey = errors.New("unusable key")
	// ErrZone means that an event was rejected because its time zone is nil, or is the machine's local zone, which
	// would make results depend on the machine. See tidemark.WithZone.
	ErrZone = fault.ErrZone
	// ErrNotRetained means that a query asks only about a time whose events the operator no longer keeps.
	ErrNotRetained = errors.New("the time is no longer retained")
	// ErrLimit means that an event or a definition would exceed one of the [Limits].
	ErrLimit = fault.ErrLimit
)

// Config describes a job. Only Windows is required.
type Config struct {
	// Windows lists the window definitions, such as windowtypes.Tumbling(time.Minute). They share slices, so an
	// event is not added to each of its windows separately.
	Windows []windowtypes.Definition

	// Lateness is how long a window goes on accepting late events, measured from its end to the watermark. A late
	// event makes the next advance emit the window again, as a [Correction]. The default is 0. eventtime.Forever
	// keeps every window until the flush.
	Lateness time.Duration

	// Final emits each window once, when it expires. By default a window is emitted when it is complete, and again
	// for each correction. Set Final if you cannot update a result that you have written.
	Final bool

	// EmptyWindows, if positive, also emits the empty windows between two non-empty windows of a key, with
	// Result.Empty set. It is the most that are emitted in a row; Stats.EmptyGapsCut counts the runs that were
	// longer.
	//
	// It applies only to windows with fixed edges. It makes the operator remember every key until the flush.
	EmptyWindows int

	// Silent, if positive, also emits empty windows after a key's last event, as the watermark passes them. It
	// covers the windows that start less than Silent after that event. A flush adds no window that starts after
	// the newest event of any key. Silent requires EmptyWindows.
	Silent time.Duration

	// ClosedRight puts an event that lies on an edge into the window that ends there. Windows with fixed edges are
	// then (start, end], and are complete once the watermark is past their end.
	ClosedRight bool

	// EvictAfter, if positive, ends a key's count and marker windows once this much event time passes without an
	// event of that key. An unfinished window is emitted as [Partial], a series function forgets the key's last
	// value, and the key starts afresh if it returns.
	//
	// Without EvictAfter, count windows, marker windows and series functions remember every key until the flush.
	EvictAfter time.Duration

	// MergeSlices saves memory by merging neighbouring old slices, once no unexpired window has an edge between
	// them. With windows of a second and of an hour, a key then needs a dozen slices instead of 3,600. The price
	// is that [Operator.Query] may have to widen its span further.
	//
	// Pipelines, replays, the command and the connectors always merge slices.
	MergeSlices bool

	Limits Limits
}

// Limits bound an operator's work and memory. An event that would exceed a limit is rejected with [ErrLimit]. A
// zero field takes its default. In a pipeline, each shard, top and roll-up has these limits to itself.
type Limits struct {
	// Keys is the most keys that the operator may hold state for at once. The default is 50 million.
	Keys int
	// Slices is the most slices that the operator may hold at once, summed over all keys. An event that is
	// buffered until its order is settled, as for a count window, counts as one slice. The default, 200 million,
	// is also the maximum.
	Slices int
	// WindowsPerEvent is the most windows of one definition that may contain the same event: for a sliding window,
	// its size divided by its slide. A definition with more is refused. The default is 10 million.
	WindowsPerEvent int
}

func (c Config) withDefaults() Config {
	c.Limits.Keys = cmp.Or(c.Limits.Keys, drive.DefaultKeys)
	c.Limits.Slices = cmp.Or(c.Limits.Slices, drive.MostSlices)
	c.Limits.WindowsPerEvent = cmp.Or(c.Limits.WindowsPerEvent, 10_000_000)
	return c
}

func (c Config) check(rules column.Rules) error {
	var fault string
	switch {
	case len(c.Windows) == 0:
		fault = "there are no windows: give at least one window definition"
	case c.Lateness < 0:
		fault = "the lateness is negative"
	case c.EmptyWindows < 0:
		fault = "the number of empty windows is negative"
	case c.EvictAfter < 0:
		fault = "the time after which keys are evicted is negative"
	case c.Silent < 0:
		fault = "the time for which a silent key's windows go on is negative"
	case min(c.Limits.Keys, c.Limits.Slices, c.Limits.WindowsPerEvent) < 0:
		fault = "a limit is negative"
	case c.Limits.Slices > drive.MostSlices:
		fault = fmt.Sprintf("the limit on slices is over %d", drive.MostSlices)
	}
	if fault != "" {
		return fmt.Errorf("%w: %s", ErrConfig, fault)
	}
	for _, window := range c.Windows {
		if err := c.checkWindow(window, rules); err != nil {
			return err
		}
	}
	return c.checkCombination(rules)
}

// checkCombination refuses settings that would have no effect, or that cannot go together.
func (c Config) checkCombination(rules column.Rules) error {
	var fixed, zoned, sessions bool
	for _, window := range c.Windows {
		s := shape.Ref(window).Shape()
		fixed, zoned, sessions = fixed || s.Fixed(), zoned || s.Kind == shape.Zoned, sessions || s.Kind == shape.Session
	}
	var fault string
	switch empties := rules.Fill != column.NoFill || c.Silent > 0; {
	case rules.Closes && !sessions:
		fault = "a closing event (until) needs a session window"
	case rules.Gaps && !sessions:
		fault = "a gap from each event needs a session window"
	case zoned && (empties || c.EmptyWindows > 0):
		fault = "empty windows cannot be combined with a time zone for each event, because an empty window has no event to name its zone"
	case c.ClosedRight && !fixed && !zoned:
		fault = "only windows with fixed edges, such as tumbling or sliding windows, can be closed on the right, and this job has none"
	case empties && !fixed:
		fault = "fill and silent apply to empty windows; of all windows only those with fixed edges can be empty, and this job has none"
	case empties && c.EmptyWindows == 0:
		fault = "a fill and Silent need EmptyWindows: set it to the most empty windows to emit in a row"
	case rules.Fill == column.FillBetween && c.Silent > 0:
		fault = "a linear fill cannot be combined with silent, because after a key's last event there is no end point to interpolate to; use another fill"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrConfig, fault)
}

func (c Config) checkWindow(window windowtypes.Definition, rules column.Rules) error {
	s := shape.Ref(window).Shape()
	switch {
	case s == nil:
		return fmt.Errorf("%w: a window is the zero Definition; create it with a function of package windowtypes, such as Tumbling", ErrConfig)
	case s.Err != nil:
		return fmt.Errorf("%w: window %s: %w", ErrConfig, window, s.Err)
	case rules.Series && c.EmptyWindows > 0 && s.Kind == shape.Regular && s.Slide > s.Size:
		return fmt.Errorf("%w: window %s: a series function cannot give its empty windows a value, since events may lie between them; use a slide no longer than the size", ErrConfig, window)
	case s.Slide > 0 && int64((s.Size-1)/s.Slide) >= int64(c.Limits.WindowsPerEvent):
		return fmt.Errorf("%w: %w: window %s puts an event in %d windows, and the limit on windows per event is %d",
			ErrConfig, ErrLimit, window, (s.Size-1)/s.Slide+1, c.Limits.WindowsPerEvent)
	}
	return nil
}
