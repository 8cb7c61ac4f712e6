package play

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// ByClock stands in for an event's position where the clock moved the watermark.
const ByClock = -1

// Decision is what became of one event.
type Decision struct {
	Position int // on the tape
	Outcome  slicer.Outcome
	Err      error
	// Watermark is the one that the event met, and Mover the position of the
	// event that put it there.
	Watermark eventtime.Time
	Mover     int
	// Behind is how far the event lay behind the newest before it in its lane. It is
	// negative if the event is now the newest.
	Behind time.Duration
	// Evicted says that the clock had ended the event's key since its last event.
	Evicted bool
}

// Dropped reports whether any window missed the event.
func (d Decision) Dropped() bool {
	return d.Outcome == slicer.PartlyDropped || d.Outcome == slicer.Dropped
}

// Player makes one pass over a tape, through a real operator and watermark
// strategy, on a clock of its own.
type Player[V, R any] struct {
	// These may be set before Play. Alerted must be, if the job has alerts, and has those in place of Emit.
	Decided  func(Decision, *tape.Entry[V])
	Emit     func(slicer.Result[uint32, R])
	Alerted  func(slicer.Result[uint32, R])
	Advanced func(eventtime.Time)
	Pace     func(eventtime.Time)

	Flow *flow.Flow[uint32, V, R, int]
	// Watermark is the one that the results so far have come to, for all keys.
	Clock, Watermark     eventtime.Time
	PeakKeys, PeakSlices int
	// Ahead has the positions of the events that were far ahead of the stream, and that it has not followed. It is whole after Feed.
	Ahead []int
	// Ended says that results now come from the end of the input, not from the strategy.
	Ended bool
	// Stopped may be set to cut the pass short.
	Stopped bool
	// Polls is the most steps in which the clock crosses a silence.
	Polls int64

	study          *Study[V]
	tape           tape.Tape[V]
	newest, ticked eventtime.Time
	mover, last    int
	alarms         []alarm
	// own is nil if the keys share a watermark.
	own *keyTimes[V]
}

// NewPlayer returns one that has not started, and whose hooks do nothing.
func NewPlayer[V, R any](s *Study[V], t tape.Tape[V], fn aggregate.Function[V, R], job slicer.Config, marks watermark.Config, alertAfter time.Duration) (*Player[V, R], error) {
	p := &Player[V, R]{
		Decided: func(Decision, *tape.Entry[V]) {}, Emit: func(slicer.Result[uint32, R]) {}, Advanced: func(eventtime.Time) {},
		study: s, tape: t, Clock: eventtime.MinTime, newest: eventtime.MinTime, Watermark: eventtime.MinTime, Polls: 1000,
	}
	if t.Arrivals && t.Len > 0 {
		p.Clock = t.At(0).Arrival
	} else if marks.SourceIdle > 0 && t.Len > 0 {
		p.Clock = t.At(0).Time // or all would have been silent for ever
	}
	p.ticked, p.alarms = p.Clock, []alarm{{after: alertAfter}, {after: s.EvictsAfter(&t)}}
	if marks.PerKey {
		p.alarms = append(p.alarms, alarm{after: marks.Idle})
	}
	var err error
	p.Flow, err = flow.New(flow.Config[uint32, V, R, int]{
		Function: fn, Operator: job, Timing: timingOf(&t, marks), Pacing: flow.Pacing{AlertAfter: alertAfter}, Taken: p.decide, Missed: p.decide,
	})
	switch clockless := !t.Arrivals && t.Len > 0; {
	case err != nil:
	case clockless && needsArrivals(marks):
		err = fmt.Errorf("%w: it reads the clock, and the recording has no arrival times", fault.ErrWatermark)
	case clockless && alertAfter > 0:
		err = fmt.Errorf("%w: AlertAfter reads the clock, and the recording has no arrival times", slicer.ErrConfig)
	default:
		p.own, err = newKeyTimes(&p.tape, marks, s.Windows, s.EvictsAfter(&t))
	}
	return p, err
}

// needsArrivals reports whether the newest event time cannot stand in for the clock.
func needsArrivals(marks watermark.Config) bool {
	return marks.Idle > 0 || marks.MaxAheadOfClock > 0 || strings.HasPrefix(marks.Strategy.String(), "lag:")
}

// NewCounter returns a player for a pass in which the values do not matter.
func NewCounter[V any](s *Study[V], t tape.Tape[V], job slicer.Config, marks watermark.Config) (*Player[V, int64], error) {
	if marks.PerKey {
		marks.Idle = 0 // it would only bring early results
	}
	return NewPlayer(s, t, RuledBy(s.Rules, s.describe, aggregate.Count[V]()), job, marks, 0)
}

func timingOf[V any](t *tape.Tape[V], marks watermark.Config) flow.Timing[uint32, int] {
	stream := flow.Stream[int]{Config: marks}
	if t.Sourced {
		stream.Source = func(position int) string { return t.Note(position).Source }
	}
	if t.Punctuated {
		stream.Punctuation = func(position int) eventtime.Time { return punctuationAt(t, position) }
	}
	return flow.Timing[uint32, int]{Streams: []flow.Stream[int]{stream}, Label: func(position int) int64 { return t.At(position).Line }}
}

func punctuationAt[V any](t *tape.Tape[V], position int) eventtime.Time {
	return cmp.Or(t.Note(position).Watermark, eventtime.MinTime)
}

// fill puts the entry at a position into an empty batch.
func fill[V any](b *flow.Batch[uint32, V, int], t *tape.Tape[V], position int, source string) {
	e, role := t.At(position), flow.Data
	if t.PerKey && e.IsHeartbeat() && !e.IsFiltered() {
		role = flow.Heartbeat
	} else if e.IsHeartbeat() {
		role = flow.Filtered
	}
	b.Add(role, e.KeyNumber(), e.Time, e.Value)
	if b.Tags, b.Now = append(b.Tags, position), e.Arrival; source != "" {
		b.Sources = append(b.Sources, source)
	}
	if t.Punctuated {
		b.Punctuation = append(b.Punctuation, punctuationAt(t, position))
	}
}

// tickAt returns the tick of a clock that has come from one time to another.
func tickAt(last *eventtime.Time, now eventtime.Time) flow.Tick {
	t := flow.Tick{Now: now.Time(), Listened: now.Sub(*last)}
	*last = now
	return t
}

// Play makes the whole pass.
func (p *Player[V, R]) Play() error {
	if err := p.Feed(); err != nil || p.Stopped {
		return err
	}
	p.Advance(eventtime.MaxTime)
	return nil
}

// Feed adds every event, and leaves the flush to the caller.
func (p *Player[V, R]) Feed() error {
	*p.study.passes++
	period := p.Flow.PollEvery()
	if p.own != nil && !p.tape.Arrivals {
		period = 0 // there is no clock to evict by
	}
	for i := 0; i < p.tape.Len && !p.Stopped; i++ {
		if i%tape.ChunkSize == 0 || p.Pace != nil {
			if err := p.study.Ctx.Err(); err != nil {
				return err
			}
		}
		if i%tape.ChunkSize == 0 && p.study.progress != nil {
			p.study.progress(*p.study.passes, float64(i)/float64(p.tape.Len))
		}
		e := p.tape.At(i)
		if p.tape.Arrivals {
			p.waitUntil(e.Arrival, period)
		}
		if p.offer(i); period > 0 {
			p.poll()
		}
	}
	if p.Ended = true; p.own != nil {
		p.Ahead = p.own.ahead()
	}
	return nil
}

// offer steps through one entry, since the clock moves with each.
func (p *Player[V, R]) offer(position int) {
	b := p.Flow.NewBatch()
	fill(b, &p.tape, position, p.tape.Note(position).Source)
	if p.Flow.Step(b); p.own == nil {
		p.followFront(position)
	} else if b.Role(0) == flow.Pulse {
		p.own.see(position, true)
	}
	p.deliver(position)
	p.last = position
}

// followFront notes whether the stream believes an entry.
func (p *Player[V, R]) followFront(position int) {
	// Without arrivals the clock is the newest time that is not far ahead. That of the first events may yet be taken back.
	front := p.Flow.Front()
	if !p.tape.Arrivals && p.Flow.Doubts(flow.Left, front) {
		p.Clock = front
	} else if !p.tape.Arrivals && front > p.Clock {
		p.setClock(front)
	}
	if e := p.tape.At(position); !e.IsHeartbeat() && (e.Time > front || p.Flow.Doubts(flow.Left, e.Time)) {
		p.Ahead = append(p.Ahead, position)
	}
}

// ClockOf returns the time by which a key's results are prompt or not. Where
// the key has its own watermark that is its own clock, which may be years off.
func (p *Player[V, R]) ClockOf(key uint32) eventtime.Time {
	if p.own == nil {
		return p.Clock
	}
	return p.own.clock(key, p.Clock)
}

// Advance moves the watermark, whatever the strategy says.
func (p *Player[V, R]) Advance(w eventtime.Time) {
	p.Flow.Do(flow.Advance, w)
	p.deliver(ByClock)
}

func (p *Player[V, R]) deliver(mover int) {
	for ready := p.Flow.Next(true); ready != nil; ready = p.Flow.Next(true) {
		ready.Drain(p.emit, p.Advanced)
	}
	if p.credit(p.Flow.Watermark(), mover); !p.Flow.Doubts(flow.Left, p.Flow.Front()) {
		p.Ahead = p.Ahead[:min(len(p.Ahead), int(p.Flow.FarAhead()))]
	}
}

func (p *Player[V, R]) emit(r slicer.Result[uint32, R]) {
	if r.Kind == slicer.Silence {
		p.Alerted(r)
	} else {
		p.Emit(r)
	}
}

// waitUntil polls as a live pipeline would. A shared watermark that reads the clock is polled
// in longer steps in a long silence, and silent keys only on the ticks that may find one.
func (p *Player[V, R]) waitUntil(arrival eventtime.Time, period time.Duration) {
	if period == 0 {
		p.setClock(arrival)
		return
	}
	step := eventtime.Forever
	if p.own == nil && p.Flow.Gate.PollEvery() > 0 {
		step = max(period, arrival.Sub(p.Clock)/time.Duration(p.Polls))
	}
	for ; p.Clock < arrival; p.poll() {
		now := max(p.Clock, eventtime.MinTime+1)
		beforeAlarm := (nextAlarm(p.alarms, &p.tape, now).Sub(now) - 1).Truncate(period)
		p.setClock(min(now.Add(step), now.Add(beforeAlarm).Add(period), arrival))
	}
}

func (p *Player[V, R]) setClock(t eventtime.Time) {
	if p.Pace != nil {
		p.Pace(t)
	}
	p.Clock = t
}

func (p *Player[V, R]) poll() {
	p.Flow.Tick(tickAt(&p.ticked, p.Clock))
	p.deliver(ByClock)
}

// credit names the mover of the watermark, if that has moved.
func (p *Player[V, R]) credit(w eventtime.Time, mover int) {
	if w != p.Watermark {
		p.Watermark, p.mover = w, mover
	}
}

func (p *Player[V, R]) decide(r flow.Report[int]) {
	var d Decision
	e := p.tape.At(r.Tag)
	switch {
	case e.IsHeartbeat():
		return
	case p.own == nil:
		d = p.placeInStream(r)
	case r.Outcome != slicer.Rejected:
		d = p.own.see(r.Tag, r.Outcome <= slicer.PartlyDropped)
		d.Watermark = r.Watermark
	default:
		d = p.own.standing(e)
	}
	d.Position, d.Outcome, d.Err = r.Tag, r.Outcome, r.Err
	stats := p.Flow.Stats()
	p.PeakKeys, p.PeakSlices = max(p.PeakKeys, stats.Keys), max(p.PeakSlices, stats.Slices)
	p.Decided(d, e)
}

// placeInStream says where an event stood beside the watermark that all keys share.
func (p *Player[V, R]) placeInStream(r flow.Report[int]) Decision {
	p.credit(r.Watermark, p.last) // a stream's first events move it only now
	d, front := Decision{Watermark: r.Watermark, Mover: p.mover}, p.Flow.Front()
	if p.newest > front {
		p.newest = eventtime.MinTime
	}
	if p.newest != eventtime.MinTime {
		d.Behind = p.newest.Sub(r.Time)
	}
	if r.Outcome != slicer.Rejected && r.Time <= front {
		p.newest = max(p.newest, r.Time)
	}
	return d
}
