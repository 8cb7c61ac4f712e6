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

// Explanation tells what happened to one event in a replay, and why. Its String method explains it
// in words.
type Explanation[K comparable] struct {
	Event[K]
	// Position is the event's place in the order of arrival, counting from 1.
	Position int
	Outcome  slicer.Outcome
	// Err is the reason why the event was rejected, if it was.
	Err error
	// Met is the watermark when the event arrived, and Mover is the event that had moved the
	// watermark there. Mover is nil if the watermark had not moved yet, or if the clock moved it.
	Met   eventtime.Time
	Mover *Event[K]
	// Evicted is true if the event's key had been evicted by the clock since its previous event.
	// Eviction also discards the key's own watermark.
	Evicted bool `json:",omitempty"`
	// Fates has one item for each window definition. It is empty if the event was rejected or a
	// duplicate.
	Fates []Fate
	// Shortfall is the least additional delay or lateness, in whole milliseconds, with which no
	// window would have missed the event. With session windows the guarantee is weaker: Shortfall
	// is enough, and 1 ms less is not.
	Shortfall time.Duration

	job      setting
	geometry play.Geometry
	trail    *trail
}

// Fate tells which windows of one definition accepted an event, and which missed it.
//
// Sessions and count windows are given with their final bounds. For one that missed the event,
// those are the bounds that it would have had with the [Explanation]'s Shortfall added to the
// lateness, and with the same events counted as duplicates.
type Fate struct {
	Window       windowtypes.Definition
	Took, Missed WindowRun
	// Refused is true if any window of the definition missed the event. A count definition can
	// refuse an event even if it would have fallen into no window.
	Refused bool
}

// WindowRun summarises a run of windows of one definition by their number, the first and the last.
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

// Explain replays a recording, and tells what happened to the event whose [Stamp] has the given
// Line. It returns [ErrNoLine] if there is no such event. It makes one pass over the recording, and
// computes no aggregate but a count.
func Explain[K comparable, V any](ctx context.Context, rec *Recording[K, V], cfg Config, line int64) (*Explanation[K], error) {
	return ExplainFunction(ctx, rec, aggregate.Count[V](), cfg, line)
}

// ExplainFunction is [Explain] for a job whose aggregate function affects which events are
// accepted. See [TuneFunction].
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
