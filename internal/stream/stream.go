// Package stream is the step that every way of running a job repeats: guard an
// event, add it to the operator, move the watermark, advance. It is synchronous
// and has no timer.
package stream

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Operator is a *slicer.Operator, or several that act as one.
type Operator[K comparable, V, R any] interface {
	Add(key K, t eventtime.Time, v V) (slicer.Outcome, error)
	Mark(key K, t eventtime.Time) (slicer.Outcome, error)
	Advance(w eventtime.Time, emit func(slicer.Result[K, R]))
	Early(emit func(slicer.Result[K, R]))
	Watermark() eventtime.Time
	Stats() slicer.Stats
	Snapshot(w io.Writer) error
	Restore(r io.Reader) error
}

// Role says what an event is for.
type Role uint8

const (
	// Data is aggregated, and moves its source's watermark.
	Data Role = iota
	// Marker ends its key's marker windows, and moves its source's watermark.
	Marker
	// Heartbeat only moves its source's watermark.
	Heartbeat
	// Leave says that its source has ended. Its time means nothing.
	Leave
)

// Event is one input. Tag is the caller's, and comes back with the outcome.
type Event[K comparable, V, T any] struct {
	Key    K              `tidemark:"1"`
	Time   eventtime.Time `tidemark:"2"`
	Value  V              `tidemark:"3"`
	Tag    T              `tidemark:"4"`
	Source string         `tidemark:"5"`
	Role   Role           `tidemark:"6"`
}

// Config says how a stream runs. Only Emit is required. None of its functions
// may call the stream, except for Watermark and Stats.
type Config[K comparable, V, R, T any] struct {
	Watermark watermark.Config
	// Early, if positive, is how often Poll emits incomplete windows.
	Early time.Duration
	Clock eventtime.Clock

	Emit func(slicer.Result[K, R])
	// Taken gets the events that are on time or late, and Missed the others,
	// before the advance that follows the event. That may be in a later call
	// than its Add, because the guard holds suspects back.
	Taken, Missed func(Event[K, V, T], slicer.Outcome, error)
	// Keep copies an event that the guard may hold, for callers that reuse memory.
	Keep func(Event[K, V, T]) Event[K, V, T]
	// Punctuation returns the watermark that an event carries, or MinTime.
	Punctuation func(T) eventtime.Time
}

// Stream feeds one operator.
type Stream[K comparable, V, R, T any] struct {
	cfg       Config[K, V, R, T]
	op        Operator[K, V, R]
	tracker   *watermark.Tracker
	guard     *watermark.Guard[Event[K, V, T]]
	guarded   bool
	emit      func(slicer.Result[K, R])
	rejected  int64 // by the guard
	nextEarly time.Time
}

// New returns a stream into op.
func New[K comparable, V, R, T any](op Operator[K, V, R], cfg Config[K, V, R, T]) (*Stream[K, V, R, T], error) {
	if cfg.Early < 0 {
		return nil, fmt.Errorf("%w: the time between early results is negative", slicer.ErrConfig)
	}
	if cfg.Clock == nil {
		cfg.Clock = eventtime.SystemClock()
	}
	tracker, err := watermark.NewTracker(cfg.Watermark, cfg.Clock)
	if err != nil {
		return nil, err
	}
	s := &Stream[K, V, R, T]{cfg: cfg, op: op, tracker: tracker, emit: cfg.Emit}
	s.guard = watermark.NewGuard(tracker, s.decide)
	s.guarded = cfg.Watermark.MaxAhead > 0 || cfg.Watermark.MaxAheadOfClock > 0
	if tracker.PollEvery() > 0 {
		s.emit = func(r slicer.Result[K, R]) {
			s.tracker.Pause()
			cfg.Emit(r)
		}
	}
	s.RestartEarly()
	return s, nil
}

// Add takes an event, and emits what is due after it. It does not keep the
// pointer, which only saves a copy on the path of every event.
func (s *Stream[K, V, R, T]) Add(e *Event[K, V, T]) {
	switch {
	case e.Role == Leave:
		s.guard.FlushSource(e.Source)
		s.tracker.Leave(e.Source)
		s.Advance(s.tracker.Watermark())
	case !s.guarded:
		s.take(e)
	case s.cfg.Keep != nil && s.guard.Suspects(e.Source, e.Time):
		s.guard.Offer(e.Source, e.Time, s.cfg.Keep(*e))
	default:
		s.guard.Offer(e.Source, e.Time, *e)
	}
}

func (s *Stream[K, V, R, T]) decide(e Event[K, V, T], err error) {
	if err == nil {
		s.take(&e)
		return
	}
	if e.Role == Data {
		s.rejected++
	}
	s.miss(&e, slicer.Rejected, err)
}

func (s *Stream[K, V, R, T]) take(e *Event[K, V, T]) {
	var outcome slicer.Outcome
	var err error
	switch e.Role {
	case Data:
		outcome, err = s.op.Add(e.Key, e.Time, e.Value)
	case Marker:
		outcome, err = s.op.Mark(e.Key, e.Time)
	default:
		if e.Time == eventtime.MaxTime { // what a time that does not fit becomes
			outcome, err = slicer.Rejected, slicer.ErrTimeRange
		}
	}
	if outcome > slicer.Late {
		s.miss(e, outcome, err)
		// An event stopped by a limit still tells the time. Otherwise a full
		// operator would never expire anything, and stay full.
		if errors.Is(err, slicer.ErrTimeRange) {
			return
		}
	} else if s.cfg.Taken != nil {
		s.cfg.Taken(*e, outcome, nil)
	}
	s.tracker.Observe(e.Source, e.Time)
	if s.cfg.Punctuation != nil {
		s.tracker.Punctuate(e.Source, s.cfg.Punctuation(e.Tag))
	}
	s.Advance(s.tracker.Watermark())
}

func (s *Stream[K, V, R, T]) miss(e *Event[K, V, T], outcome slicer.Outcome, err error) {
	if s.cfg.Missed != nil {
		s.tracker.Pause()
		s.cfg.Missed(*e, outcome, err)
		s.tracker.Resume()
	}
}

// Advance moves the operator's watermark to w, whatever the strategy says.
func (s *Stream[K, V, R, T]) Advance(w eventtime.Time) {
	s.op.Advance(w, s.emit)
	s.tracker.Resume()
}

// Flush ends the input: it decides the held events, and emits everything.
func (s *Stream[K, V, R, T]) Flush() {
	s.guard.Flush()
	s.Advance(eventtime.MaxTime)
}

// Watermark returns the operator's watermark.
func (s *Stream[K, V, R, T]) Watermark() eventtime.Time { return s.op.Watermark() }

// Held returns the number of events that the guard has not decided yet.
func (s *Stream[K, V, R, T]) Held() int { return s.guard.Held() }

// Stats returns the operator's counters, with the guard's rejections added.
func (s *Stream[K, V, R, T]) Stats() slicer.Stats {
	stats := s.op.Stats()
	stats.Rejected += s.rejected
	return stats
}
