package simulator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Explanation is one event's story. Its String method tells it.
type Explanation[K comparable] struct {
	Event[K]
	// Position is the event's place in the order of arrival, from 1.
	Position int
	Outcome  slicer.Outcome
	// Err is why the event was rejected.
	Err error
	// Met is the watermark that the event met, and Mover the event that put it
	// there. Mover is nil if the watermark had not moved, or if the clock moved it.
	Met   eventtime.Time
	Mover *Event[K]
	// Evicted says that the clock had ended the event's key, and so its own watermark, since its last event.
	Evicted bool `json:",omitempty"`
	// Fates has an item for each definition, unless the event was rejected or a duplicate.
	Fates []Fate
	// Shortfall is the least, in whole milliseconds, by which either the delay or
	// the lateness has to grow for no window to miss the event. With sessions it
	// is enough where 1 ms less is not.
	Shortfall time.Duration

	job      setting
	geometry play.Geometry
	trail    *trail
}

// Fate says which windows of a definition took an event, and which missed it.
// Sessions and count windows have the bounds that they end with: if missed,
// those that they would have with the [Explanation]'s Shortfall made good,
// and the same events taken for duplicates.
type Fate struct {
	Window       windowtypes.Definition
	Took, Missed WindowRun
	// Refused says that the definition missed the event, wholly or in part. A
	// count definition may do so although the event would be in no window.
	Refused bool
}

// WindowRun is a number of windows of one definition, from First to Last.
type WindowRun struct {
	Windows     int64
	First, Last eventtime.Interval
}

func (s *WindowRun) add(w eventtime.Interval) {
	if s.Windows++; s.Windows == 1 {
		s.First = w
	}
	s.Last = w
}

// Explain replays a recording, and tells what became of the event with a line.
// It costs one pass that only counts.
func Explain[K comparable, V any](ctx context.Context, rec *Recording[K, V], cfg Config, line int64) (*Explanation[K], error) {
	return ExplainFunction(ctx, rec, aggregate.Count[V](), cfg, line)
}

// ExplainFunction is [Explain] for the jobs that need [TuneFunction].
func ExplainFunction[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, line int64) (*Explanation[K], error) {
	s, cfg, err := studyOf(ctx, fn, cfg)
	if err != nil {
		return nil, err
	}
	rec, position := rec.under(cfg), 0
	for position < rec.tape.Len && rec.tape.At(position).Line != line {
		position++
	}
	if position == rec.tape.Len {
		return nil, cmp.Or(rec.tape.Err(), fmt.Errorf("%w: none starts on line %d", ErrNoLine, line))
	}
	if rec.tape.At(position).IsHeartbeat() {
		return nil, fmt.Errorf("%w: the row on line %d is in no window, and only moves the watermark", ErrNoLine, line)
	}
	d, trail, err := trailOf(s, rec.tape, position)
	if err != nil {
		return nil, err
	}
	e := &Explanation[K]{
		Event: rec.event(position), Position: position + 1, Outcome: d.Outcome, Err: d.Err, Met: d.Watermark, Evicted: d.Evicted,
		job: rec.setting(cfg), geometry: s.Geometry, trail: trail,
	}
	if d.Watermark != eventtime.MinTime && d.Mover != play.ByClock {
		e.Mover = new(rec.event(d.Mover))
	}
	if d.Outcome == slicer.Rejected || d.Outcome == slicer.Duplicate {
		return e, nil
	}
	if d.Dropped() {
		if e.Shortfall, err = trail.shortfall(); err != nil {
			return nil, err
		}
	}
	for index := range s.Operator.Windows {
		fate, err := trail.fate(index, e.Shortfall)
		if err != nil {
			return nil, err
		}
		e.Fates = append(e.Fates, fate)
	}
	return e, nil
}
