package simulator

import (
	"slices"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// trail holds one key's events, without duplicates, each with the watermark at its arrival. Keys
// and definitions do not affect each other, so that is enough to replay any one definition for the
// key. If the key is evicted by the clock, the trail has only the events between the evictions
// before and after the subject.
type trail struct {
	play.Geometry
	job     slicer.Config
	steps   []step
	subject int // the index in steps of the event being explained
}

type step struct {
	time, watermark eventtime.Time
	gap             time.Duration
	closes, subject bool
}

func trailOf[V any](s *play.Study[V], t *tape.Tape[V], position int) (found play.Decision, tr *trail, err error) {
	job := s.Operator
	job.Final = true // saves emitting corrections, and changes no outcome
	p, err := play.NewCounter(s, t, job, s.Watermark, true)
	if err != nil {
		return found, nil, err
	}
	tr = &trail{Geometry: s.Geometry, job: play.Unlimited(job)}
	key := t.At(position).Key
	// Whether a fixed window accepts an event does not depend on the key's other events.
	alone := !s.Rules.Series && !slices.ContainsFunc(s.Shapes, func(s *shape.Shape) bool { return !s.Fixed() })
	p.Decided = func(d *play.Decision) {
		if d.Key != key || p.Stopped || alone && d.Position < position {
			return
		}
		if (d.Evicted || alone) && d.Position > position {
			p.Stopped = true
			return
		} else if d.Evicted {
			tr.steps = nil
		}
		if d.Position == position {
			found, tr.subject = *d, len(tr.steps)
		}
		if d.Outcome != slicer.Rejected && d.Outcome != slicer.Duplicate {
			note := s.NoteOf(p.Value(d))
			tr.steps = append(tr.steps, step{d.Time, d.Watermark, note.Gap, note.Closes, d.Position == position})
		}
	}
	err = p.Feed()
	return found, tr, err
}

// operatorFor returns an operator with the given windows and more lateness than the job has. It counts
// only the subject, so a result of 1 marks a window that holds it. As a method, it would make every
// package that uses this one compile that operator again.
func operatorFor(t *trail, windows []windowtypes.Definition, more time.Duration) (*slicer.Operator[struct{}, step, int64], error) {
	// The operator refuses a setting that none of its windows uses, so clear those.
	fixed := slices.ContainsFunc(windows, func(d windowtypes.Definition) bool { return shape.Ref(d).Shape().Fixed() })
	sessions := slices.ContainsFunc(windows, func(d windowtypes.Definition) bool { return shape.Ref(d).Shape().Kind == shape.Session })
	job := t.job
	job.Windows, job.Lateness, job.ClosedRight = windows, lateness.Sum(job.Lateness, more), job.ClosedRight && fixed
	rules := column.Rules{Series: t.Rules.Series, Closes: t.Rules.Closes && sessions, Gaps: t.Rules.Gaps && sessions}
	describe := func(s step, into *column.Note) error {
		into.Gap, into.Closes = s.gap, s.closes
		return nil
	}
	return slicer.New[struct{}](play.RuledBy(rules, describe, aggregate.Where(func(s step) bool { return s.subject }, aggregate.Count[step]())), job)
}

// run replays steps with more lateness than the job has. It returns whether any window missed the
// subject, and which windows hold it.
func (t *trail) run(windows []windowtypes.Definition, more time.Duration, steps []step) (missed bool, holders WindowRun, err error) {
	op, err := operatorFor(t, windows, more)
	if err != nil {
		return false, holders, err
	}
	emit := func(r slicer.Result[struct{}, int64]) {
		if r.Value > 0 {
			holders.add(eventtime.Interval{Start: r.Start, End: r.End})
		}
	}
	for _, s := range steps {
		op.Advance(s.watermark, emit)
		outcome, err := op.Add(struct{}{}, s.time, s)
		if err != nil {
			return false, holders, err
		}
		missed = missed || s.subject && outcome > slicer.Late
	}
	op.Flush(emit)
	return missed, holders, nil
}

func (t *trail) shortfall() (time.Duration, error) {
	s := t.steps[t.subject]
	enough := lateness.CeilMillis(t.Need(s.time, s.watermark) - t.job.Lateness)
	if !t.Merges() {
		return enough, nil
	}
	return lateness.Bisect(0, enough, func(more time.Duration) (bool, error) {
		missed, _, err := t.run(t.job.Windows, more, t.steps[:t.subject+1])
		return !missed, err
	})
}

func (t *trail) fate(index int, shortfall time.Duration) (fate Fate, err error) {
	fate.Window = t.job.Windows[index]
	if s, form := t.steps[t.subject], t.Shapes[index]; form.Fixed() && !t.Rules.Series {
		for w, ok := form.After(s.time); ok && w.Start <= s.time; w, ok = form.Next(w) {
			if w.End.Add(t.job.Lateness) <= s.watermark {
				fate.Missed.add(form.Stated(w))
			} else {
				fate.Took.add(form.Stated(w))
			}
		}
		fate.Refused = fate.Missed.Windows > 0
		return fate, nil
	}
	alone := t.job.Windows[index : index+1]
	if fate.Refused, fate.Took, err = t.run(alone, 0, t.steps); err == nil && fate.Refused {
		_, fate.Missed, err = t.run(alone, shortfall, t.steps)
	}
	return fate, err
}
