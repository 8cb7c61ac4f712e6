package scenario

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/spec/job"
	"github.com/tidemark/tidemark/slicer"
)

// runner takes a scenario's job through its steps.
type runner interface {
	// take runs a step. It passes the step's rows to emit, and returns the rest of its effect.
	take(st *step, emit func(job.Result)) effect
	Stats() slicer.Stats
}

func (s *Scenario) newRunner() (runner, error) {
	if s.live == nil {
		op, err := slicer.New[string](s.Job.Function, s.Job.Config)
		return bareRunner{op}, err
	}
	r := new(liveRunner)
	note := func(report flow.Report[struct{}]) { r.report = report }
	var err error
	r.Flow, err = flow.New(flow.Config[string, job.Cells, job.Values, struct{}]{
		Function: s.Job.Function, Operator: s.Job.Config, Pacing: flow.Pacing{AlertAfter: s.live.alertAfter}, Taken: note, Missed: note,
		Timing: flow.Timing[string, struct{}]{Streams: []flow.Stream[struct{}]{{Config: s.live.watermark}}},
	})
	return r, err
}

// bareRunner drives an operator, which emits only at a watermark, flush or early step. Several late
// events can therefore share one correction, which a pipeline would emit separately.
type bareRunner struct {
	*slicer.Operator[string, job.Cells, job.Values]
}

func (r bareRunner) take(st *step, emit func(job.Result)) (got effect) {
	switch st.action {
	case "at":
		got.outcome, got.rejection = r.Add(st.key, st.time, st.cells)
	case "watermark":
		r.Advance(st.time, emit)
	case "flush":
		r.Flush(emit)
	case "early":
		r.Early(emit)
	}
	got.watermark = r.Watermark()
	return got
}

// liveRunner runs the job as a pipeline does, on a clock that starts at the epoch and moves only in
// a wait.
type liveRunner struct {
	*flow.Flow[string, job.Cells, job.Values, struct{}]
	now    eventtime.Time
	report flow.Report[struct{}] // of the last event
}

func (r *liveRunner) take(st *step, emit func(job.Result)) (got effect) {
	switch st.action {
	case "at":
		b := r.NewBatch()
		b.Add(flow.Data, st.key, st.time, st.cells)
		r.Step(b)
	case "watermark":
		r.Do(flow.Advance, st.time)
	case "flush":
		r.Do(flow.Advance, eventtime.MaxTime)
	case "early":
		r.Do(flow.Early, 0)
	}
	r.tick(0, emit) // a silence is measured from this tick
	const mostTicks = 10_000
	for left, stride := st.wait, max(r.PollEvery(), st.wait/mostTicks, time.Millisecond); left > 0; left -= stride {
		r.tick(min(left, stride), emit)
	}
	if st.action == "at" {
		return effect{outcome: r.report.Outcome, rejection: r.report.Err, watermark: r.report.Watermark}
	}
	return effect{watermark: r.Watermark()}
}

func (r *liveRunner) tick(d time.Duration, emit func(job.Result)) {
	r.now = r.now.Add(d)
	r.Tick(flow.Tick{Now: r.now.Time(), Listened: d})
	for ready := r.Next(true); ready != nil; ready = r.Next(true) {
		ready.Drain(emit, nil)
	}
}
