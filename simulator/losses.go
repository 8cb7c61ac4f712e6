package simulator

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/simulator/internal/tally"
	"github.com/tidemark/tidemark/simulator/internal/tape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Whether a window takes an event depends on the delay and the lateness only
// through their sum, here called the hold.

// losses tells how many of a tape's events are dropped at each hold.
type losses[V any] struct {
	study  *play.Study[V]
	tape   tape.Tape[V]
	events int64 // that are not rejected
	// needs has the hold of each event that needs one. That is the whole answer,
	// unless sessions merge, duplicates are dropped or the clock evicts keys: then it bounds a search.
	needs    tally.Tally[time.Duration]
	searches bool
	neediest tally.Podium[int] // positions
	// met has the events, if a search needs only the bounds of sessions.
	met []lateness.Event

	// behind has how far each event lay behind the watermark at no delay, which is
	// its need if a window happens to end just after it. parts has the same for each part of the tape.
	behind   lateness.Spread
	parts    [parts]lateness.Spread
	furthest tally.Podium[int]
	// disorder has how far each lay behind the newest before it.
	disorder      lateness.Spread
	rejected      map[int]bool
	rejectedCount int64
	ahead         []int // as in play.Player
}

func newLosses[V any](s *play.Study[V], t tape.Tape[V]) (*losses[V], error) {
	evicts := s.EvictsAfter(&t) > 0
	l := &losses[V]{
		study: s, tape: t, searches: s.Merges() || s.Rules.IDs || evicts, rejected: map[int]bool{},
		neediest: tally.Podium[int]{Size: mostOutliers + 1}, furthest: tally.Podium[int]{Size: mostOutliers + 1},
	}
	if l.searches && !s.Rules.IDs && !evicts {
		l.met = make([]lateness.Event, 0, t.Len)
	}
	var allowed time.Duration
	if evicts {
		allowed = eventtime.Forever // a drop would bring its key's eviction forward, and the advice is to drop nothing
	}
	p, err := l.player(watermark.Bounded(0), allowed, true)
	if err != nil {
		return nil, err
	}
	p.Decided = l.decided
	err = p.Play()
	l.ahead = p.Ahead
	return l, err
}

func (l *losses[V]) decided(d play.Decision, e *tape.Entry[V]) {
	if d.Outcome == slicer.Rejected {
		l.rejected[d.Position] = true
		l.rejectedCount++
		return
	}
	if l.events++; l.met != nil {
		l.met = append(l.met, lateness.Event{Time: e.Time, Met: d.Watermark, Key: e.Key})
	}
	behind := d.Watermark.Sub(e.Time)
	l.behind.Add(behind)
	l.parts[l.partOf(d.Position)].Add(behind)
	if l.disorder.Add(d.Behind); behind > 0 {
		l.furthest.Offer(d.Position, float64(behind))
	}
	if hold := lateness.CeilMillis(l.study.Need(e.Time, d.Watermark)); hold > 0 {
		l.needs.Add(hold)
		l.neediest.Offer(d.Position, float64(hold))
	}
}

func (l *losses[V]) player(strategy watermark.Strategy, allowed time.Duration, final bool) (*play.Player[V, int64], error) {
	job, marks := play.Unlimited(l.study.Operator), l.study.Watermark
	job.Lateness, job.Final, marks.Strategy = allowed, final, strategy
	p, err := play.NewCounter(l.study, l.tape, job, marks)
	if final && marks.Idle == 0 {
		p.Polls = 1 // no wait is measured, and the same sources are idle however often they are looked at
	}
	return p, err
}

// marks returns the study's watermark with another strategy.
func (l *losses[V]) marks(strategy watermark.Strategy) watermark.Config {
	marks := l.study.Watermark
	marks.Strategy = strategy
	return marks
}

func (l *losses[V]) follow(marks watermark.Config, bySource bool, visit func(*play.Passage[V]) bool) error {
	return play.Follow(l.study.Ctx, l.study.Windows, &l.tape, l.rejected, marks, l.study.EvictsAfter(&l.tape), bySource, visit)
}

// at returns the number of events that are dropped or partly dropped. It may
// stop counting once that is over limit.
func (l *losses[V]) at(hold time.Duration, limit int64) (dropped int64, err error) {
	if !l.searches || hold >= l.needs.Max() {
		return l.needs.Above(hold), nil
	}
	if l.met != nil {
		return l.amongSessions(hold, limit), l.study.Ctx.Err()
	}
	p, err := l.player(watermark.Bounded(hold), 0, true)
	if err != nil {
		return 0, err
	}
	p.Decided = func(d play.Decision, _ *tape.Entry[V]) {
		if d.Dropped() {
			dropped++
			p.Stopped = dropped > limit
		}
	}
	err = p.Play()
	return dropped, err
}

func (l *losses[V]) amongSessions(hold time.Duration, limit int64) (dropped int64) {
	var merging []*lateness.Sessions
	others := play.Geometry{Rules: l.study.Rules}
	for _, s := range l.study.Shapes {
		if l.study.IsMerging(s) {
			merging = append(merging, lateness.NewSessions(lateness.Disjoint, s.Size, l.tape.Keys))
		} else {
			others.Shapes = append(others.Shapes, s)
		}
	}
	for i := 0; i < len(l.met) && dropped <= limit; i++ {
		e := &l.met[i]
		horizon := e.Horizon(hold)
		missed := e.Time < horizon && others.Need(e.Time, horizon) > 0
		for _, sessions := range merging {
			missed = !sessions.Take(e, horizon) || missed
		}
		if missed {
			dropped++
		}
	}
	return dropped
}

// least returns a hold, from floor up, that drops at most allowed events where
// 1 ms less does not. Without a search, or if allowed is 0, it is the only one.
func (l *losses[V]) least(floor time.Duration, allowed int64) (time.Duration, error) {
	ceiling := max(floor, l.needs.ExceededBy(allowed))
	if !l.searches {
		return ceiling, nil
	}
	enough := func(hold time.Duration) (bool, error) {
		dropped, err := l.at(hold, allowed)
		return dropped <= allowed, err
	}
	if ok, err := enough(floor); ok || err != nil {
		return floor, err
	}
	return lateness.Bisect(floor, ceiling, enough)
}

// advise returns the settings for a target.
func (l *losses[V]) advise(target float64) (Settings, error) {
	delay, err := l.least(0, lateness.Allowance(l.events, target))
	if err != nil {
		return Settings{}, err
	}
	hold, err := l.least(delay, 0)
	return settingsFor(delay, hold), err
}
