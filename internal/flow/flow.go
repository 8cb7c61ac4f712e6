// Package flow is the step that every way of running a job repeats: guard a batch
// of events, work out the watermark after each, and play them on the operator or
// its shards. The effect is that of adding one event and advancing, again and
// again, however the input is cut into batches. It has no timer.
package flow

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/simd"
	"github.com/tidemark/tidemark/internal/flow/internal/shard"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Config describes a job, and says where its output goes. None of its functions
// may call the flow, except for Watermark, Stats and Cause.
type Config[K comparable, V, R, T any] struct {
	Function  aggregate.Function[V, R]
	Operator  slicer.Config
	Watermark watermark.Config
	// Early, if positive, is how often Poll emits incomplete windows.
	Early time.Duration
	Clock eventtime.Clock
	// Shards, if above 1, is the number of operators. They work on goroutines of
	// their own, between Start and Stop, and their output waits for Dispatch or Drain.
	Shards int

	Emit func(slicer.Result[K, R])
	// The rest is optional. Taken gets the events that are on time or late, and
	// Missed the others, before the advance that follows the event. That may be
	// calls later, because the guard holds suspects back. Shards do not call Taken.
	Taken, Missed func(tag T, t eventtime.Time, outcome slicer.Outcome, err error)
	// Keep copies an event that the guard may hold, for callers that reuse memory.
	Keep func(Event[K, V, T]) Event[K, V, T]
	// CloneKey copies a key that becomes live, for callers whose keys share memory.
	CloneKey func(K) K
	// Punctuation returns the watermark that an event carries, or MinTime.
	Punctuation func(T) eventtime.Time
}

// target is one operator, or several that act as one.
type target[K comparable, V, T any] interface {
	// Play adds events, and advances after each to the watermark that the next one
	// meets. Their Watermarks have one more, for the last.
	Play(events *drive.Events[K, V], tag func(int) T)
	// Mark adds a marker. An Advance follows.
	Mark(key K, t eventtime.Time, tag T)
	// Refuse reports an event that reaches no operator, in its turn.
	Refuse(t eventtime.Time, tag T, err error)
	Advance(w eventtime.Time)
	Early()
	Watermark() eventtime.Time
	Valid() eventtime.Interval
	Stats() slicer.Stats
	Snapshot(io.Writer) error
	// Restore returns the number of rejected events that no operator has counted.
	Restore(io.Reader) (rejected int64, err error)
}

// Flow runs one job.
type Flow[K comparable, V, R, T any] struct {
	cfg     Config[K, V, R, T]
	target  target[K, V, T]
	single  *single[K, V, R, T]      // the target, unless
	shards  *shard.Group[K, V, R, T] // this is
	valid   eventtime.Interval
	tracker *watermark.Tracker
	guard   *watermark.Guard[Event[K, V, T]]
	guarded bool

	staged    staged[K, V, T]
	stepping  drive.Events[K, V]
	rejected  int64 // by the guard
	nextEarly time.Time
}

// staged are the data events that have passed the guard, and wait to be played together.
type staged[K comparable, V, T any] struct {
	drive.Events[K, V]
	tags []T
	tag  func(int) T
}

// New returns a flow that has had no event.
func New[K comparable, V, R, T any](cfg Config[K, V, R, T]) (*Flow[K, V, R, T], error) {
	if cfg.Clock == nil {
		cfg.Clock = eventtime.SystemClock()
	}
	f := &Flow[K, V, R, T]{cfg: cfg, guarded: cfg.Watermark.MaxAhead > 0 || cfg.Watermark.MaxAheadOfClock > 0}
	operators := make([]*slicer.Operator[K, V, R], max(cfg.Shards, 1))
	cfg.Operator.MergeSlices = true
	var err error
	for i := range operators {
		if operators[i], err = slicer.New[K](cfg.Function, cfg.Operator); err != nil {
			return nil, err
		}
		drive.Of(operators[i]).OwnKeys(cfg.CloneKey)
	}
	if cfg.Early < 0 {
		return nil, fmt.Errorf("%w: the time between early results is negative", slicer.ErrConfig)
	}
	if f.tracker, err = watermark.NewTracker(cfg.Watermark, cfg.Clock); err != nil {
		return nil, err
	}
	f.guard = watermark.NewGuard(f.tracker, f.decide)
	f.staged.tag = func(i int) T { return f.staged.tags[i] }

	emit, missed := cfg.Emit, cfg.Missed
	if f.tracker.PollEvery() > 0 { // a slow reader is not a quiet input
		emit = func(r slicer.Result[K, R]) { f.tracker.Pause(); cfg.Emit(r) }
		if missed != nil {
			missed = func(tag T, t eventtime.Time, o slicer.Outcome, err error) {
				f.tracker.Pause()
				cfg.Missed(tag, t, o, err)
			}
		}
	}
	if len(operators) == 1 {
		f.single = &single[K, V, R, T]{op: operators[0], driver: drive.Of(operators[0]), emit: emit, taken: cfg.Taken, missed: missed}
		f.target = f.single
	} else {
		f.shards = shard.New(operators, emit, missed)
		f.target = f.shards
	}
	f.valid = f.target.Valid()
	f.RestartEarly()
	return f, nil
}

// Step takes a batch, and emits what is due. It keeps none of its slices.
func (f *Flow[K, V, R, T]) Step(b *Batch[K, V, T]) {
	n := len(b.Times)
	if valid, _ := simd.Within(b.Times, f.valid.Start, f.valid.End); valid < n || f.guarded || f.cfg.Punctuation != nil {
		for i := range n {
			f.Offer(&Event[K, V, T]{Key: b.Keys[i], Time: b.Times[i], Value: b.Values[i], Tag: b.Tag(i)})
		}
		f.Play()
		return
	}
	if f.Play(); n == 0 {
		return
	}
	marks := slices.Grow(f.stepping.Watermarks[:0], n+1)[:n+1]
	marks[0] = f.Watermark()
	f.tracker.ObserveEach("", b.Times, marks[1:])
	for i := 1; i <= n && marks[i] < marks[0]; i++ {
		marks[i] = marks[0] // Advance has overtaken the strategy
	}
	f.stepping = drive.Events[K, V]{Keys: b.Keys, Times: b.Times, Values: b.Values, Watermarks: marks}
	f.target.Play(&f.stepping, b.Tag)
	f.stepping = drive.Events[K, V]{Watermarks: marks}
	f.tracker.Resume()
}

// Offer is Step for one event of any kind. Its effects may wait for Play, until
// which its value and tag must stay as they are. It does not keep the pointer.
func (f *Flow[K, V, R, T]) Offer(e *Event[K, V, T]) {
	switch {
	case e.Role == Leave:
		f.guard.FlushSource(e.Source)
		f.tracker.Leave(e.Source)
		f.Advance(f.tracker.Watermark())
	case !f.guarded:
		f.take(e)
	case f.cfg.Keep != nil && f.guard.Suspects(e.Source, e.Time):
		f.guard.Offer(e.Source, e.Time, f.cfg.Keep(*e))
	default:
		f.guard.Offer(e.Source, e.Time, *e)
	}
}

// Play ends a batch of offers, and emits what is due.
func (f *Flow[K, V, R, T]) Play() {
	if s := &f.staged; len(s.tags) > 0 {
		f.target.Play(&s.Events, s.tag)
		s.Keys, s.Times, s.Values, s.Watermarks, s.tags = s.Keys[:0], s.Times[:0], s.Values[:0], s.Watermarks[:0], s.tags[:0]
		f.tracker.Resume()
	}
}

func (f *Flow[K, V, R, T]) decide(e Event[K, V, T], err error) {
	if err == nil {
		f.take(&e)
		return
	}
	if f.refuse(&e, err); e.Role == Data {
		f.rejected++
	}
}

func (f *Flow[K, V, R, T]) refuse(e *Event[K, V, T], err error) {
	f.Play()
	f.target.Refuse(e.Time, e.Tag, err)
	f.tracker.Resume()
}

// take passes on an event that the guard has let through. One that a limit stops
// still tells the time. Otherwise a full operator would never expire anything, and stay full.
func (f *Flow[K, V, R, T]) take(e *Event[K, V, T]) {
	switch {
	case e.Role == Heartbeat && e.Time == eventtime.MaxTime: // what a time that does not fit becomes
		f.refuse(e, slicer.ErrTimeRange)
		return
	case e.Role == Heartbeat || f.valid.Contains(e.Time):
		f.tracker.Observe(e.Source, e.Time)
		if f.cfg.Punctuation != nil {
			f.tracker.Punctuate(e.Source, f.cfg.Punctuation(e.Tag))
		}
	}
	if e.Role == Data {
		f.stage(e)
		return
	}
	if f.Play(); e.Role == Marker {
		f.target.Mark(e.Key, e.Time, e.Tag)
	}
	f.Advance(f.tracker.Watermark())
}

func (f *Flow[K, V, R, T]) stage(e *Event[K, V, T]) {
	const most = 1024
	s := &f.staged
	if len(s.tags) == 0 {
		s.Watermarks = append(s.Watermarks, f.Watermark())
	}
	s.Watermarks = append(s.Watermarks, max(s.Watermarks[len(s.tags)], f.tracker.Watermark()))
	s.Keys, s.Times, s.Values, s.tags = append(s.Keys, e.Key), append(s.Times, e.Time), append(s.Values, e.Value), append(s.tags, e.Tag)
	if len(s.tags) == most {
		f.Play()
	}
}

// Advance moves the watermark to w, whatever the strategy says.
func (f *Flow[K, V, R, T]) Advance(w eventtime.Time) {
	f.Play()
	f.target.Advance(w)
	f.tracker.Resume()
}

// Flush ends the input: it decides the held events, and emits everything.
func (f *Flow[K, V, R, T]) Flush() {
	f.guard.Flush()
	f.Advance(eventtime.MaxTime)
}

// Watermark returns the operator's watermark.
func (f *Flow[K, V, R, T]) Watermark() eventtime.Time { return f.target.Watermark() }

// Cause returns the tag of the event whose advance is emitting, if it is that of
// a data event. There must be no shards.
func (f *Flow[K, V, R, T]) Cause() (tag T, ok bool) {
	if f.single.tag == nil {
		return tag, false
	}
	return f.single.tag(f.single.last), true
}

// Held returns the number of events that the guard has not decided yet.
func (f *Flow[K, V, R, T]) Held() int { return f.guard.Held() }

// Stats returns the operator's counters, with the guard's rejections added.
func (f *Flow[K, V, R, T]) Stats() slicer.Stats {
	stats := f.target.Stats()
	stats.Rejected += f.rejected
	return stats
}
