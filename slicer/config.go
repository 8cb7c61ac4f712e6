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

// Test for these with errors.Is.
var (
	// ErrConfig means that a definition, the function or a setting is bad.
	// Every package of tidemark reports a bad setting with this same error.
	ErrConfig = fault.ErrConfig
	// ErrTimeRange rejects an event so near the limits of eventtime.Time that
	// its windows would not fit. The years 1800 to 2200 always do.
	ErrTimeRange = fault.ErrTimeRange
	// ErrKey rejects an event whose key cannot be looked up again, such as NaN.
	ErrKey = errors.New("unusable key")
	// ErrZone rejects an event whose zone is nil, or is the machine's own. See tidemark.WithZone.
	ErrZone = fault.ErrZone
	// ErrNotRetained means that a query asks only for a time whose events are no longer kept.
	ErrNotRetained = errors.New("the time is no longer retained")
	// ErrLimit means that one of the [Limits] would be passed.
	ErrLimit = fault.ErrLimit
)

// Config describes a job. Only Windows is required.
type Config struct {
	// Windows are the definitions. They share one set of slices.
	Windows []windowtypes.Definition

	// Lateness is how long after its end a window still takes events, and is
	// corrected. It may be eventtime.Forever.
	Lateness time.Duration

	// Final emits each window once, when it expires, instead of when it is
	// complete and again after each correction.
	Final bool

	// EmptyWindows, if positive, also emits the empty windows that lie between
	// two of a key's non-empty ones: at most this many in a row, with the rest
	// counted in [Stats]. It applies to windows with fixed edges, and makes the
	// operator remember every key until the flush.
	EmptyWindows int

	// Silent, if positive, goes on with a key's empty windows after its last event,
	// as the watermark passes them: with those that start less than this long after it.
	// A flush adds none that start after the newest event of all. It needs EmptyWindows.
	Silent time.Duration

	// ClosedRight makes the windows with fixed edges (start, end]. They are then complete
	// once the watermark is past their end.
	ClosedRight bool

	// EvictAfter, if positive, ends a key's count and marker windows when this
	// much event time passes without an event of that key. What is unfinished
	// is emitted as [Partial], and the key starts afresh if it returns. A series
	// function forgets the key's last value. Otherwise these remember every key until the flush.
	EvictAfter time.Duration

	// MergeSlices lets the operator merge old slices whose edges no unexpired
	// window has. With windows of a second and of an hour, a key then needs a dozen
	// slices instead of 3,600. [Operator.Query] may cover more than it would have.
	// Pipelines, replays, the command and the connectors always do this.
	MergeSlices bool

	Limits Limits
}

// Limits bound an operator's work and memory. A zero field takes its default.
// In a pipeline they apply to each shard, and to each top or roll-up, by itself.
type Limits struct {
	// Keys is the most keys that may be live. The default is 50 million.
	Keys int
	// Slices is the most slices that may be live, counting each event that is
	// held for its order as one. The default, 200 million, is also the most.
	Slices int
	// WindowsPerEvent is the most windows of one definition that may overlap.
	// The default is 10 million.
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
		fault = "there are no windows"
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
		fault = "an empty window has no event to name its zone, so empty windows cannot go with a zone for each event"
	case c.ClosedRight && !fixed && !zoned:
		fault = "only windows with fixed edges can be closed on the right, and there is none"
	case empties && !fixed:
		fault = "fill and silent are for empty windows, which only those with fixed edges can be, and there is none"
	case empties && c.EmptyWindows == 0:
		fault = "a fill and Silent need EmptyWindows, which says how many may come in a row"
	case rules.Fill == column.FillBetween && c.Silent > 0:
		fault = "a linear fill cannot go with silent: its line would have no end point"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", ErrConfig, fault)
}

func (c Config) checkWindow(window windowtypes.Definition, rules column.Rules) error {
	s := shape.Ref(window).Shape()
	switch {
	case s == nil:
		return fmt.Errorf("%w: a window is the zero Definition", ErrConfig)
	case s.Err != nil:
		return fmt.Errorf("%w: window %s: %w", ErrConfig, window, s.Err)
	case rules.Series && c.EmptyWindows > 0 && s.Kind == shape.Regular && s.Slide > s.Size:
		return fmt.Errorf("%w: window %s: a series function cannot give its empty windows a value, since events may lie between them", ErrConfig, window)
	case s.Slide > 0 && int64((s.Size-1)/s.Slide) >= int64(c.Limits.WindowsPerEvent):
		return fmt.Errorf("%w: %w: window %s puts an event in %d windows, and the limit on windows per event is %d",
			ErrConfig, ErrLimit, window, (s.Size-1)/s.Slide+1, c.Limits.WindowsPerEvent)
	}
	return nil
}
