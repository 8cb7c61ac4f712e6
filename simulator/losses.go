package simulator

import (
	"math/big"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
)

// Whether a window takes an event depends on the delay and the lateness only
// through their sum, here called the hold.

// losses tells how many of a tape's events are dropped at each hold.
type losses[V any] struct {
	study  *study[V]
	tape   tape[V]
	events int64 // that are not rejected
	// needs has the hold of each event that needs one. That is the whole answer,
	// unless sessions merge or duplicates are dropped: then it bounds a search.
	needs    tally[time.Duration]
	searches bool
	neediest podium[int] // positions
	rejected map[int]bool
}

func newLosses[V any](s *study[V], t tape[V]) (*losses[V], error) {
	l := &losses[V]{
		study: s, tape: t, searches: s.merges() || s.rules.IDs,
		neediest: podium[int]{size: mostOutliers + 1}, rejected: map[int]bool{},
	}
	p, err := l.player(watermark.Bounded(0), 0, true)
	if err != nil {
		return nil, err
	}
	p.decided = func(d decision, e *entry[V]) {
		if d.outcome == slicer.Rejected {
			l.rejected[d.position] = true
			return
		}
		l.events++
		if hold := roundUp(s.need(e.time, d.watermark)); hold > 0 {
			l.needs.add(hold)
			l.neediest.offer(d.position, float64(hold))
		}
	}
	return l, p.play()
}

func (l *losses[V]) player(strategy watermark.Strategy, lateness time.Duration, final bool) (*player[V, int64], error) {
	job, marks := unlimited(l.study.Operator), l.study.Watermark
	job.Lateness, job.Final, marks.Strategy = lateness, final, strategy
	return newCounter(l.study, l.tape, job, marks)
}

// at returns the number of events that are dropped or partly dropped. It may
// stop counting once that is over limit.
func (l *losses[V]) at(hold time.Duration, limit int64) (dropped int64, err error) {
	if !l.searches || hold >= l.needs.max() {
		return l.needs.above(hold), nil
	}
	p, err := l.player(watermark.Bounded(hold), 0, true)
	if err != nil {
		return 0, err
	}
	p.decided = func(d decision, _ *entry[V]) {
		if d.dropped() {
			dropped++
			p.stopped = dropped > limit
		}
	}
	err = p.play()
	return dropped, err
}

// least returns a hold, from floor up, that drops at most allowed events where
// 1 ms less does not. Without a search, or if allowed is 0, it is the only one.
func (l *losses[V]) least(floor time.Duration, allowed int64) (time.Duration, error) {
	ceiling := max(floor, l.needs.exceededBy(allowed))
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
	return bisect(floor, ceiling, enough)
}

// advise returns the settings for a target.
func (l *losses[V]) advise(target float64) (Settings, error) {
	delay, err := l.least(0, allowance(l.events, target))
	if err != nil {
		return Settings{}, err
	}
	hold, err := l.least(delay, 0)
	return settingsFor(delay, hold), err
}

// allowance returns how many events may be dropped. It reads the target as the
// decimal that was typed, since 0.999 × 1000 is over 999 in floating point.
func allowance(events int64, target float64) int64 {
	share, _ := new(big.Rat).SetString(strconv.FormatFloat(target, 'f', -1, 64))
	share.Sub(big.NewRat(1, 1), share).Mul(share, big.NewRat(events, 1))
	return new(big.Int).Quo(share.Num(), share.Denom()).Int64()
}
