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

// Candidate is a way to move the watermark under which the target share of a
// recording's events is on time, and so is kept wherever the window edges fall.
type Candidate struct {
	Strategy watermark.Strategy
	// BySource says that each source has a watermark of its own, and is not waited for after SourceIdle.
	BySource   bool
	SourceIdle time.Duration
	// PerKey says that each key has one.
	PerKey bool
	// Of the Events that count, the Late ones are behind the watermark, and Lateness keeps them all.
	Events, Late int64
	Lateness     time.Duration
	// Lost is the most that it loses of the events that are set aside for a wrong clock or date.
	Lost int64
	// Wait is how far the watermark trails the clock when an event comes, on average,
	// and so about how long a result waits. LongestWait is the most.
	Wait, LongestWait time.Duration
	// Recommended marks the one that is the advice.
	Recommended bool

	flags string
}

// field is the watermarks with a fixed delay that compete to be the advice.
type field[K comparable] struct {
	// given is the job's as it stands, and own the same once it is guarded against wrong clocks.
	given, own *trial
	// One of these three is own. The last two may be nil.
	shared, bySource, perKey *trial
	winner                   *trial
	runaways                 *Outliers[K]
}

// replace puts a trial in the place of another, but not of given.
func (f *field[K]) replace(old, better *trial) {
	for _, place := range []**trial{&f.own, &f.shared, &f.bySource, &f.perKey, &f.winner} {
		if *place == old {
			*place = better
		}
	}
}

// compare tries each kind of watermark that the recording allows, and picks one.
func (t *tuner[K, V]) compare() (*field[K], error) {
	f, marks := new(field[K]), t.cfg.Watermark
	marks.Strategy = noDelay
	shared := marks
	shared.PerKey, shared.Sources, shared.SourceIdle = false, nil, 0
	perKey := shared
	if perKey.PerKey = true; marks.PerKey { // Idle means something else under the other kind of watermark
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
	// longestPatience is the most that the advice makes all keys wait for a wrong clock.
	longestPatience = 10 * time.Minute
	leastSaving     = 5 * time.Second
)

// choose keeps the job's kind of watermark, unless one for each key is clearly better. That one changes what
// a quiet key does, so it has to save a quarter of the wait and leastSaving, or keep the target share where the other cannot.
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

// levelWithShared adds to the waits of a watermark for each key what they leave out, and those of a shared one include.
// A key's own clock is set by its quickest event, which hides the time that even that took. And nothing closes the windows of a key that has ended.
func (t *tuner[K, V]) levelWithShared(perKey, shared *trial) {
	if quickest := t.rec.survey().Quickest; t.rec.tape.Arrivals && perKey.lags > 0 {
		perKey.totalLag += float64(perKey.lags) * float64(quickest)
		perKey.longestLag = durationOf(float64(perKey.longestLag) + float64(quickest))
	}
	for _, last := range perKey.lastSeen {
		perKey.totalLag += float64(shared.span) * float64(t.rec.tape.Len-1-int(last)) / float64(t.rec.tape.Len)
	}
}

// tryBySource obeys the job's SourceIdle, or else tries some that few of the sources' silences exceed.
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

// idlesToTry has the longest first, which wins a tie.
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
		// A silence of exactly the timeout is idleness, and less than a second is mere jitter.
		idles = append(idles, max(lateness.Round(min(silences.Covering(exceeding), eventtime.Forever-1)+1), time.Second))
	}
	return slices.Compact(idles), err
}

// adaptive tries a shared watermark that follows the target's quantile, and one that is ten times as strict, and returns
// the one that waits less. It returns none for a job with PerKey, where that would take kilobytes for each key.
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
		if needsFloor { // with it, only those of the late events stay late that are further out of order
			p.marks.Strategy = watermark.Adaptive(quantile, min(tried.lateDisorder.Covering(allowed), ceiling), ceiling)
			tried, err = t.try(p)
		}
		if err == nil && tried.behind.Over(0) > allowed { // heartbeats have moved the watermark too, and the fixed delay allows for that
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

// candidates lists the field. The winner has the advised settings.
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

// with returns the plan's watermark, at a delay.
func (p plan) with(delay time.Duration) watermark.Config {
	p.marks.Strategy = watermark.Bounded(delay)
	return p.marks
}
