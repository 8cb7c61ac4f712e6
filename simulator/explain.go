package simulator

import (
	"context"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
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
	// Fates has an item for each definition, unless the event was rejected.
	Fates []Fate
	// Shortfall is the least, in whole milliseconds, by which either the delay or
	// the lateness has to grow for no window to miss the event. With sessions it
	// is enough where 1 ms less is not.
	Shortfall time.Duration

	cfg      Config
	arrivals bool
}

// Fate says which windows of a definition took an event, and which missed it.
// Sessions and count windows have the bounds that they end with: if missed,
// those that they would have with the [Explanation]'s Shortfall made good.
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
	s, err := newStudy(ctx, cfg)
	if err != nil {
		return nil, err
	}
	position := 0
	for position < rec.tape.len && rec.tape.at(position).line != line {
		position++
	}
	if position == rec.tape.len {
		return nil, fmt.Errorf("%w: none starts on line %d", ErrNoLine, line)
	}
	d, trail, err := follow(s, rec.tape, position)
	if err != nil {
		return nil, err
	}
	e := &Explanation[K]{
		Event: rec.event(position), Position: position + 1, Outcome: d.outcome, Err: d.err, Met: d.watermark,
		cfg: s.Config, arrivals: rec.tape.arrivals,
	}
	if d.watermark != eventtime.MinTime && d.mover != byClock {
		e.Mover = new(rec.event(d.mover))
	}
	if d.outcome == slicer.Rejected {
		return e, nil
	}
	if d.dropped() {
		if e.Shortfall, err = trail.shortfall(); err != nil {
			return nil, err
		}
	}
	for _, window := range s.Operator.Windows {
		fate, err := trail.fate(window, e.Shortfall)
		if err != nil {
			return nil, err
		}
		e.Fates = append(e.Fates, fate)
	}
	return e, nil
}

// trail is the events of one key, each with the watermark that it met. Keys and
// definitions are independent, so it is enough to replay any one of them.
type trail struct {
	job     slicer.Config
	steps   []step
	subject int // the step that is explained
}

type step struct{ time, watermark eventtime.Time }

func follow[V any](s *study, t tape[V], position int) (found decision, tr *trail, err error) {
	job := s.Operator
	job.Final = true // which spares the corrections, and changes no outcome
	p, err := newCounter(s, t, job, s.Watermark)
	if err != nil {
		return found, nil, err
	}
	tr = &trail{job: unlimited(job)}
	key := t.at(position).key
	p.decided = func(d decision, e *entry[V]) {
		if d.position == position {
			found, tr.subject = d, len(tr.steps)
		}
		if e.key == key && d.outcome != slicer.Rejected {
			tr.steps = append(tr.steps, step{e.time, d.watermark})
		}
	}
	err = p.play()
	return found, tr, err
}

// run returns whether windows miss the subject, given more lateness, and the
// results that hold it.
func (t *trail) run(windows []windowtypes.Definition, more time.Duration, steps []step) (missed bool, holders WindowRun, err error) {
	job := t.job
	job.Windows, job.Lateness = windows, Settings{more, job.Lateness}.hold()
	op, err := slicer.New[struct{}](aggregate.Sum[int64](), job)
	if err != nil {
		return false, holders, err
	}
	emit := func(r slicer.Result[struct{}, int64]) {
		if r.Value > 0 {
			holders.add(eventtime.Interval{Start: r.Start, End: r.End})
		}
	}
	for i, s := range steps {
		op.Advance(s.watermark, emit)
		var flag int64
		if i == t.subject {
			flag = 1
		}
		outcome, err := op.Add(struct{}{}, s.time, flag)
		if err != nil {
			return false, holders, err
		}
		missed = missed || i == t.subject && outcome > slicer.Late
	}
	op.Flush(emit)
	return missed, holders, nil
}

func (t *trail) shortfall() (time.Duration, error) {
	s := t.steps[t.subject]
	enough := roundUp(need(t.job.Windows, s.time, s.watermark) - t.job.Lateness)
	if !has(t.job.Windows, shape.Session) {
		return enough, nil
	}
	return bisect(0, enough, func(more time.Duration) (bool, error) {
		missed, _, err := t.run(t.job.Windows, more, t.steps[:t.subject+1])
		return !missed, err
	})
}

func (t *trail) fate(window windowtypes.Definition, shortfall time.Duration) (fate Fate, err error) {
	fate.Window = window
	if s := t.steps[t.subject]; shapeOf(window).Fixed() {
		for w := range window.Containing(s.time) {
			if w.End.Add(t.job.Lateness) <= s.watermark {
				fate.Missed.add(w)
			} else {
				fate.Took.add(w)
			}
		}
		fate.Refused = fate.Missed.Windows > 0
		return fate, nil
	}
	alone := []windowtypes.Definition{window}
	if fate.Refused, fate.Took, err = t.run(alone, 0, t.steps); err == nil && fate.Refused {
		_, fate.Missed, err = t.run(alone, shortfall, t.steps)
	}
	return fate, err
}
