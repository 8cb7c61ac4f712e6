package simulator

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/report"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
)

// Tune finds the delay at which a target share of a recording's events, such as 0.999, is on time,
// and the lateness that keeps the rest.
//
// It leaves events from clocks that seem wrong out of the calculation. It recommends a watermark
// for each key if that would keep those events, or would shorten the wait considerably.
//
// Tune chooses the strategy and the lateness itself, and ignores cfg's limits on keys and slices.
// It obeys the rest of cfg. It makes about eight passes over the recording, of which only two run
// an operator. The passes run concurrently, on goroutines that end before Tune returns.
func Tune[K comparable, V any](ctx context.Context, rec *Recording[K, V], cfg Config, target float64) (*Advice[K], error) {
	return TuneFunction(ctx, rec, aggregate.Count[V](), cfg, target)
}

// TuneFunction is [Tune] for a job whose aggregate function affects which events are accepted: a
// series function, or one wrapped by slicer.Until, slicer.GapFrom or slicer.Dedupe.
func TuneFunction[K comparable, V, R any](ctx context.Context, rec *Recording[K, V], fn aggregate.Function[V, R], cfg Config, target float64) (*Advice[K], error) {
	if !(target > 0 && target <= 1) {
		return nil, fmt.Errorf("%w: the target is %v, and must be above 0 and at most 1", slicer.ErrConfig, target)
	}
	s, cfg, err := studyOf(ctx, fn, cfg)
	if err != nil {
		return nil, err
	}
	t := &tuner[K, V]{rec: rec.under(cfg), study: s, cfg: cfg, target: target}
	if err := t.prepare(); err != nil {
		return nil, err
	}
	field, err := t.compare()
	if err != nil {
		return nil, err
	}
	return t.advise(field)
}

// tuner holds the state of one call of Tune.
type tuner[K comparable, V any] struct {
	rec    *Recording[K, V]
	study  *play.Study[V]
	cfg    Config
	target float64

	// unreadable holds the positions of the events that the aggregate function rejects.
	unreadable tape.Set
	// wrongKeys and wrongSources hold the numbers of the keys and sources whose clocks seem wrong.
	// wrongDates holds the positions of single events with wrong timestamps.
	wrongKeys, wrongSources, wrongDates tape.Set
}

// prepare checks the job, and finds the events and clocks that trials may have to leave out.
func (t *tuner[K, V]) prepare() error {
	p, err := t.counter(plan{marks: t.cfg.Watermark, bySource: true}, Settings{}, true)
	if err != nil {
		return err
	}
	if t.study.ReadsValues() {
		p.Decided = func(d *play.Decision) {
			if d.Outcome == slicer.Rejected {
				t.unreadable.Add(d.Position)
			}
		}
		err = p.Feed()
	}
	for _, clock := range t.rec.survey().Clocks {
		if clock.OfSource {
			t.wrongSources.Add(int(clock.Number))
		} else {
			t.wrongKeys.Add(int(clock.Number))
		}
	}
	return err
}

// advise builds the advice from the winning trial.
func (t *tuner[K, V]) advise(f *field[K]) (*Advice[K], error) {
	a := &Advice[K]{
		Target: t.target, Rejected: int64(f.given.rejected.Len), Clocks: t.rec.clocks(), Outliers: f.runaways,
		job: t.rec.setting(t.cfg), geometry: t.study.Geometry, warnings: t.rec.WarningsFor(t.cfg),
	}
	if a.Outliers == nil || f.winner.marks.PerKey != f.own.marks.PerKey {
		var err error
		if a.Outliers, err = t.stragglers(f); err != nil {
			return nil, err
		}
	}
	best := f.winner
	a.Settings = best.settings(t.target)
	var adaptive []Candidate
	err := together(
		func() (err error) { a.Settings, a.Cost, a.Lost, err = t.prove(best, a.Settings); return err },
		func() (err error) { a.Trust, err = t.trust(best); return err },
		func() (err error) { adaptive, err = t.adaptive(f.shared); return err },
	)
	if err != nil {
		return nil, err
	}
	a.Watermark, a.Candidates, a.Trades = best.with(a.Delay), f.candidates(t.target, a.Settings, adaptive), best.trades(a.Settings)
	a.Events, a.Late, a.SetAside = best.behind.Total, best.behind.Over(a.Delay), best.aside.Total+best.refused
	a.OutOfOrder, a.Disorder = best.disorder.Over(0), best.disorder.Max

	all := f.given.behind.With(&f.given.aside)
	if a.Safe.Settings = settingsFor(all, t.target); best == f.given && a.SetAside == 0 {
		a.Safe.Settings = a.Settings
	}
	a.Safe.SourceIdle, a.Safe.Late = f.given.marks.SourceIdle, all.Over(a.Safe.Delay)
	for delay, over := range best.behind.Tails() {
		a.curve = append(a.curve, report.Loss{Delay: report.Milliseconds(delay), Lost: over})
	}
	if a.FarAhead = int64(best.ahead.Len); a.FarAhead > 0 {
		a.FirstAheadLine = t.rec.tape.At(best.ahead.First).Line
	}
	a.unwanted = tape.Union(&f.own.ahead, &f.own.rejected, &f.own.setAside, &t.wrongDates)
	return a, t.rec.tape.Err()
}

// together runs tasks concurrently, and returns the first error in the order of tasks.
func together(tasks ...func() error) error {
	errs := make([]error, len(tasks))
	var running sync.WaitGroup
	for i, task := range tasks[1:] {
		running.Go(func() { errs[i+1] = task() })
	}
	errs[0] = tasks[0]()
	running.Wait()
	return cmp.Or(errs...)
}
