package play

import (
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

// batchSize keeps the columns of a batch in the processor's cache.
const batchSize = 1024

// Player makes one pass over a tape, through a real operator and watermark, on a virtual clock.
type Player[V, R any] struct {
	course[V]
	// These hooks may be set before Feed. Silence alerts go to Alerted and not to Emit, so a job
	// with alerts must set it.
	Decided  func(*Decision)
	Emit     func(slicer.Result[uint32, R])
	Alerted  func(slicer.Result[uint32, R])
	Advanced func(eventtime.Time)
	Pace     func(eventtime.Time)
	// Played is called after each chunk, with the tape and the chunk's first position.
	Played func(t *tape.Tape[V], first int)

	Flow                 *flow.Flow[uint32, V, R, int]
	PeakKeys, PeakSlices int
	// Ended is true once all events are fed, so that further results are due to the flush.
	Ended bool
	// Stopped may be set to cut the pass short.
	Stopped bool
	// Polls is the largest number of ticks in which the clock crosses one gap between arrivals.
	Polls int64

	study         *Study[V]
	ignoresValues bool
	ticked        eventtime.Time
	alarms        []alarm[V]
}

// NewPlayer returns a Player at the start of t, with hooks that do nothing. Unless bySource is set,
// all events count as coming from one source.
func NewPlayer[V, R any](
	s *Study[V], t *tape.Tape[V], fn aggregate.Function[V, R], job slicer.Config, marks watermark.Config, bySource bool, alertAfter time.Duration,
) (_ *Player[V, R], err error) {
	p := &Player[V, R]{
		Decided: func(*Decision) {}, Emit: func(slicer.Result[uint32, R]) {}, Advanced: func(eventtime.Time) {}, Played: func(*tape.Tape[V], int) {},
		study: s, Polls: 1000,
	}
	t = t.Fork()
	t.PerKey = marks.PerKey
	p.Flow, err = flow.New(flow.Config[uint32, V, R, int]{
		Function: fn, Operator: job, Timing: timingOf(t, marks, bySource && t.Sourced), Pacing: flow.Pacing{AlertAfter: alertAfter},
		Taken: p.decide, Missed: p.decide, TakenInRuns: !s.Rules.IDs, // a duplicate can be recognised only from its own report
	})
	switch clockless := !t.Arrivals && t.Len > 0; {
	case err != nil:
	case clockless && needsArrivals(marks):
		err = fmt.Errorf("%w: it reads the clock, and the recording has no arrival times; name them with --arrival, or set Stamp.Arrival", fault.ErrWatermark)
	case clockless && alertAfter > 0:
		err = fmt.Errorf("%w: AlertAfter reads the clock, and the recording has no arrival times; name them with --arrival, or set Stamp.Arrival", slicer.ErrConfig)
	default:
		p.course, err = newCourse(t, p.Flow.Gate, marks, s.Windows, s.EvictsAfter(t))
	}
	if t.Arrivals && t.Len > 0 {
		p.Clock = t.At(0).Arrival
	} else if marks.SourceIdle > 0 && t.Len > 0 {
		p.Clock = t.At(0).Time // otherwise every source would start out idle
	}
	p.ticked, p.alarms = p.Clock, []alarm[V]{{after: alertAfter, tape: t.Fork()}, {after: s.EvictsAfter(t), tape: t.Fork()}}
	if marks.PerKey {
		p.alarms = append(p.alarms, alarm[V]{after: marks.Idle, tape: t.Fork()})
	}
	return p, err
}

// needsArrivals reports whether the watermark needs a real clock, for which the newest timestamp is
// no substitute.
func needsArrivals(marks watermark.Config) bool {
	return marks.Idle > 0 || marks.MaxAheadOfClock > 0 || strings.HasPrefix(marks.Strategy.String(), "lag:")
}

// NewCounter returns a Player that only counts events, for a pass in which the results do not
// matter.
func NewCounter[V any](s *Study[V], t *tape.Tape[V], job slicer.Config, marks watermark.Config, bySource bool) (*Player[V, int64], error) {
	if marks.PerKey {
		marks.Idle = 0 // Idle would only cause early results
	}
	p, err := NewPlayer(s, t, RuledBy(s.Rules, s.describe, aggregate.Count[V]()), job, marks, bySource, 0)
	p.ignoresValues = !s.ReadsValues()
	return p, err
}

// Value returns the value of the event that was just passed to Decided.
func (p *Player[V, R]) Value(d *Decision) V { return p.tape.Values(d.Position)[0] }

// Feed adds every event, and leaves the flush to the caller.
func (p *Player[V, R]) Feed() error {
	period, most := p.Flow.PollEvery(), batchSize
	if p.own != nil && !p.tape.Arrivals {
		period = 0 // without arrival times, keys are not evicted by the clock
	}
	if period > 0 || p.Pace != nil {
		most = 1 // the clock may tick between any two events
	}
	for first := 0; first < p.tape.Len && !p.Stopped; first += tape.ChunkSize {
		if err := p.study.enter(p.tape, first); err != nil {
			return err
		}
		for p.end < min(first+tape.ChunkSize, p.tape.Len) && !p.Stopped {
			if p.Pace != nil && p.study.Ctx.Err() != nil {
				return p.study.Ctx.Err()
			}
			if p.tape.Arrivals {
				p.waitUntil(p.tape.At(p.end).Arrival, period)
			}
			if p.step(most); period > 0 {
				p.poll()
			}
		}
		p.Played(p.tape, first)
	}
	p.Ended = true
	return p.tape.Err()
}

// step plays one batch.
func (p *Player[V, R]) step(most int) {
	b, before := p.Flow.NewBatch(), p.Clock
	if p.cut(b, most); !p.ignoresValues {
		copy(b.Values, p.tape.Values(p.first))
	}
	p.Flow.Step(b)
	if p.judged(b); p.Pace != nil && p.Clock > before && !p.Flow.Doubts(flow.Left, p.Clock) {
		p.Pace(p.Clock)
	}
	if p.alone && p.tape.At(p.first).IsHeartbeat() {
		p.visit(nil)
	}
	for ready := p.Flow.Next(true); ready != nil; ready = p.Flow.Next(true) {
		// The operator does not report heartbeats. If one caused these results, visit it first, so
		// that the clock is current.
		for p.next < p.end && p.tape.At(p.next).IsHeartbeat() && p.Watermark < p.Flow.Stats().Watermark {
			p.visit(nil)
		}
		ready.Drain(p.emit, p.Advanced)
	}
	p.visitUpTo(p.end)
}

// visitUpTo visits the rows before end, which the operator accepted without a report.
func (p *Player[V, R]) visitUpTo(end int) {
	for p.next < end {
		if d := p.visit(nil); d != nil {
			p.Decided(d)
		}
	}
}

// decide handles the operator's report on an event. There is a report before each advance, which is
// when the state is largest, so the peaks are sampled here.
func (p *Player[V, R]) decide(r flow.Report[int]) {
	if r.Tag < p.next { // a heartbeat
		return
	}
	p.visitUpTo(r.Tag)
	stats := p.Flow.Stats()
	p.PeakKeys, p.PeakSlices = max(p.PeakKeys, stats.Keys), max(p.PeakSlices, stats.Slices)
	if d := p.visit(&r.Fault); d != nil {
		p.Decided(d)
	}
}

// Advance moves the watermark, whatever the strategy says.
func (p *Player[V, R]) Advance(w eventtime.Time) {
	p.Flow.Do(flow.Advance, w)
	p.deliver()
}

// deliver emits the results of a tick or an explicit advance.
func (p *Player[V, R]) deliver() {
	for ready := p.Flow.Next(true); ready != nil; ready = p.Flow.Next(true) {
		ready.Drain(p.emit, p.Advanced)
	}
	p.credit(p.Flow.Watermark(), ByClock)
}

func (p *Player[V, R]) emit(r slicer.Result[uint32, R]) {
	if r.Kind == slicer.Silence {
		p.Alerted(r)
	} else {
		p.Emit(r)
	}
}

// waitUntil moves the clock to arrival, ticking as a live pipeline would. To keep long gaps cheap,
// it takes at most Polls ticks for a shared watermark, and checks for silent keys only on the ticks
// where an alarm is due.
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
		beforeAlarm := (nextAlarm(p.alarms, now).Sub(now) - 1).Truncate(period)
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
	p.Flow.Tick(flow.Tick{Now: p.Clock.Time(), Listened: p.Clock.Sub(p.ticked)})
	p.ticked = p.Clock
	p.deliver()
}
