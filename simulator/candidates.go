package simulator

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/watermark"
)

// Candidate is one of the watermarks that [Tune] compared. Each is set so that the target share of
// the recording's events is on time, and is therefore kept wherever the window edges fall.
type Candidate struct {
	Strategy watermark.Strategy
	// BySource is true if each source has its own watermark. A source that has been silent for
	// SourceIdle no longer holds the others back.
	BySource   bool
	SourceIdle time.Duration
	// PerKey is true if each key has its own watermark.
	PerKey bool
	// Events is the number of events that the candidate covers, and Late is how many of them arrive
	// behind the watermark. Lateness is enough to keep all of those.
	Events, Late int64
	Lateness     time.Duration
	// Lost is an upper bound on the events that the candidate loses because their clock or their
	// timestamp seems wrong.
	Lost int64
	// Wait is how far the watermark trails the clock when an event arrives, on average. That is
	// about how long a result waits after its window ends. LongestWait is the maximum.
	Wait, LongestWait time.Duration
	// Recommended is true for the candidate that Tune chose.
	Recommended bool

	flags string
}

// field holds the trials of the fixed-delay watermarks from which Tune chooses.
type field[K comparable] struct {
	// given is the job's watermark as configured. own is the same kind of watermark, with any guard
	// against wrong clocks that Tune has added.
	given, own *trial
	// One of these three is also own. bySource and perKey may be nil.
	shared, bySource, perKey *trial
	winner                   *trial
	runaways                 *Outliers[K]
}

// replace substitutes better for old everywhere except in given.
func (f *field[K]) replace(old, better *trial) {
	for _, place := range []**trial{&f.own, &f.shared, &f.bySource, &f.perKey, &f.winner} {
		if *place == old {
			*place = better
		}
	}
}

// compare tries each kind of watermark that the recording allows, and picks a winner.
func (t *tuner[K, V]) compare() (*field[K], error) {
	f, marks := new(field[K]), t.cfg.Watermark
	marks.Strategy = noDelay
	shared := marks
	shared.PerKey, shared.Sources, shared.SourceIdle = false, nil, 0
	perKey := shared
	if perKey.PerKey = true; marks.PerKey { // Idle has a different meaning under the other kind of watermark
		shared.Idle = 0
	} else {
		perKey.Idle = 0
	}
	err := together(
		func() (err error) { f.shared, err = t.try(plan{marks: shared, setsClocksAside: true}); return err },
		func() (err error) {
			if marks.PerKey || t.rec.tape.Keys > 1 && !t.cfg.OneWatermark {
				f.perKey, err = t.try(plan{marks: perKey})
			}
			return err
		},
		func() (err error) {
			if t.rec.tape.Sourced {
				f.bySource, err = t.tryBySource(marks)
			}
			return err
		},
	)
	if f.given = cmp.Or(f.bySource, f.shared); marks.PerKey {
		f.given = f.perKey
	}
	if f.own = f.given; err != nil {
		return nil, err
	} else if f.own.behind.Total == 0 {
		return nil, ErrNoEvents
	}
	if err := t.guard(f); err != nil {
		return nil, err
	}
	return f, t.choose(f)
}

const (
	// longestPatience is the longest that the advice makes all keys wait for one slow clock.
	longestPatience = 10 * time.Minute
	leastSaving     = 5 * time.Second
)

// choose sets the winner. It keeps the job's kind of watermark unless a watermark for each key is
// clearly better, because switching changes how the windows of a quiet key close. To win, the
// per-key watermark must save both a quarter of the wait and leastSaving, or meet the target where
// the job's own cannot.
func (t *tuner[K, V]) choose(f *field[K]) error {
	allowed := lateness.Allowance(f.given.behind.Total+f.given.aside.Total, t.target)
	losesTooMany := f.own.lost(f.own.settings(t.target)) > allowed
	needed := settingsFor(f.given.behind.With(&f.given.aside), t.target).hold()
	if losesTooMany && f.own.aside.Max <= longestPatience && f.own.refused == 0 {
		patient := f.own.plan
		patient.setsClocksAside = false
		tried, err := t.try(patient)
		if err != nil {
			return err
		}
		f.replace(f.own, tried)
		losesTooMany = false
	}
	if f.winner = f.own; f.perKey == nil || f.perKey == f.own {
		return nil
	}
	if t.levelWithShared(f.perKey, f.shared); f.own.lags == 0 {
		return nil
	}
	theirs := f.perKey.settings(t.target)
	wait, _ := f.own.waits(f.own.settings(t.target).Delay)
	if less, _ := f.perKey.waits(theirs.Delay); less <= wait-max(wait/4, leastSaving) || losesTooMany && theirs.hold() <= needed/2 {
		f.winner = f.perKey
	}
	return nil
}

// levelWithShared makes the waits of a per-key trial comparable with those of a shared one, by
// adding two things that the per-key figures omit. A key's clock is calibrated on its fastest
// event, which hides that event's own transit time. And once a key stops sending, nothing closes
// its last windows.
func (t *tuner[K, V]) levelWithShared(perKey, shared *trial) {
	if quickest := t.rec.survey().Quickest; t.rec.tape.Arrivals && perKey.lags > 0 {
		perKey.totalLag += float64(perKey.lags) * float64(quickest)
		perKey.longestLag = durationOf(float64(perKey.longestLag) + float64(quickest))
	}
	for _, last := range perKey.lastSeen {
		perKey.totalLag += float64(shared.span) * float64(t.rec.tape.Len-1-int(last)) / float64(t.rec.tape.Len)
	}
}

// tryBySource tries a watermark for each source. It uses the job's SourceIdle if that is set.
// Otherwise it tries several timeouts, and returns the trial with the shortest wait.
func (t *tuner[K, V]) tryBySource(marks watermark.Config) (_ *trial, err error) {
	idles := []time.Duration{marks.SourceIdle}
	if marks.SourceIdle == 0 {
		if idles, err = t.idlesToTry(); err != nil {
			return nil, err
		}
	}
	trials, tasks := make([]*trial, len(idles)), make([]func() error, len(idles))
	for i, idle := range idles {
		p := plan{marks: marks, bySource: true, setsClocksAside: true}
		p.marks.SourceIdle = idle
		tasks[i] = func() (err error) { trials[i], err = t.try(p); return err }
	}
	if err := together(tasks...); err != nil {
		return nil, err
	}
	wait := func(tr *trial) time.Duration { return tr.candidate(tr.settings(t.target)).Wait }
	return slices.MinFunc(trials, func(a, b *trial) int { return cmp.Compare(wait(a), wait(b)) }), nil
}

// idlesToTry returns timeouts that few of the sources' silences exceed. The longest comes first, so
// that it wins a tie.
func (t *tuner[K, V]) idlesToTry() (idles []time.Duration, err error) {
	var silences lateness.Spread
	heard := slices.Repeat([]eventtime.Time{eventtime.MinTime}, len(t.rec.tape.Sources))
	_, err = t.follow(plan{marks: watermark.Config{Strategy: noDelay}}, func(d *play.Decision) {
		if heard[d.Source] != eventtime.MinTime {
			silences.Add(lateness.CeilMillis(d.Clock.Sub(heard[d.Source])))
		}
		heard[d.Source] = d.Clock
	})
	for _, exceeding := range []int64{0, silences.Total / 1000, silences.Total / 100, silences.Total / 10} {
		// Add 1 ns, because a silence of exactly the timeout counts as idle. Gaps under a second
		// are only jitter.
		idles = append(idles, max(lateness.Round(min(silences.Covering(exceeding), eventtime.Forever-1)+1), time.Second))
	}
	return slices.Compact(idles), err
}

// adaptive tries two shared adaptive watermarks, one at the target's quantile and one that leaves a
// tenth as many events late, and returns the one with the shorter wait. It returns nothing for a
// job with PerKey, where an adaptive watermark would take kilobytes for each key.
func (t *tuner[K, V]) adaptive(shared *trial) ([]Candidate, error) {
	if t.cfg.Watermark.PerKey {
		return nil, nil
	}
	var found []Candidate
	p, ceiling, allowed := shared.plan, lateness.Round(shared.settings(t.target).hold()), lateness.Allowance(shared.behind.Total, t.target)
	for _, quantile := range slices.Compact([]float64{t.target, math.Round((1-(1-t.target)/10)*1e12) / 1e12}) {
		p.marks.Strategy = watermark.Adaptive(quantile, 0, ceiling)
		tried, err := t.try(p)
		needsFloor := err == nil && tried.behind.Over(0) > allowed
		if needsFloor { // with a minimum delay, only events that are further out of order than it stay late
			p.marks.Strategy = watermark.Adaptive(quantile, min(tried.lateDisorder.Covering(allowed), ceiling), ceiling)
			tried, err = t.try(p)
		}
		if err == nil && tried.behind.Over(0) > allowed { // heartbeats moved the watermark too, which the fixed delay allows for
			p.marks.Strategy = watermark.Adaptive(quantile, shared.settings(t.target).Delay, ceiling)
			tried, err = t.try(p)
		}
		if err != nil {
			return nil, err
		}
		c := tried.candidate(settingsAt(0, tried.behind.Max))
		c.Strategy, c.flags, c.Lost = p.marks.Strategy, flagsOf(p.marks, c.Lateness), shared.lost(shared.settings(t.target))
		if found = append(found, c); !needsFloor {
			break // a stricter one would only wait longer
		}
	}
	return []Candidate{slices.MinFunc(found, func(a, b Candidate) int { return cmp.Compare(a.Wait, b.Wait) })}, nil
}

// candidates converts the trials for Advice.Candidates. The winner gets the advised settings.
func (f *field[K]) candidates(target float64, advised Settings, adaptive []Candidate) (all []Candidate) {
	trials := []*trial{f.shared, f.bySource, f.perKey}
	if f.given.marks.PerKey {
		slices.Reverse(trials)
	}
	for _, tr := range trials {
		if tr == nil {
			continue
		}
		c := tr.candidate(tr.settings(target))
		if tr == f.winner {
			c = tr.candidate(advised)
			c.Recommended = true
		}
		if all = append(all, c); tr == f.shared {
			all = append(all, adaptive...)
		}
	}
	return all
}

func (tr *trial) candidate(s Settings) Candidate {
	c := Candidate{
		Strategy: watermark.Bounded(s.Delay), BySource: tr.bySource, SourceIdle: tr.marks.SourceIdle, PerKey: tr.marks.PerKey,
		Events: tr.behind.Total, Late: tr.behind.Over(s.Delay), Lateness: s.Lateness, Lost: tr.lost(s), flags: flagsOf(tr.with(s.Delay), s.Lateness),
	}
	c.Wait, c.LongestWait = tr.waits(s.Delay)
	return c
}

// with returns the plan's watermark configuration with the given delay.
func (p plan) with(delay time.Duration) watermark.Config {
	p.marks.Strategy = watermark.Bounded(delay)
	return p.marks
}
