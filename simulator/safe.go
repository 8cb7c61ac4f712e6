package simulator

import (
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/lateness"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/watermark"
)

// Safe is advice that does not depend on the windows: no window of any kind
// misses an event that is within the delay and the lateness of the watermark.
type Safe[K comparable] struct {
	// Settings has a Delay at which the target share of the events is on time, and a
	// Lateness that covers the rest. Both are rounded up to what a person would type.
	Settings
	// SourceIdle is the Config's, or else one that suits the recording's sources, if it has any.
	// The settings hold without it too, but one silent source would then hold back every result.
	SourceIdle time.Duration
	// Late is how many events are behind the watermark at that delay, and so the most that it drops alone.
	Late int64
	// OutOfOrder counts the events behind the newest before them, and Disorder is how far the furthest was.
	// With a watermark for each key, only the same key's events count as before.
	OutOfOrder int64
	Disorder   time.Duration
	// Trade is what the settings cost on this recording.
	Trade Trade
	// Outliers is nil unless a few events at least double Delay plus Lateness.
	Outliers *Outliers[K]
	Trust    Trust
}

// Trust says how far a recording can be relied on.
type Trust struct {
	// Parts are the quarters of the recording, in order of arrival, that have events.
	Parts []Part
	// Span is the time that it covers, and SpanNeeded ten times its disorder.
	Span, SpanNeeded time.Duration
	// EventsNeeded is the number at which the target leaves ten over. It is 0 for a target of 100%, which no number settles.
	EventsNeeded int64
	// TooShort says that the recording falls short of either.
	TooShort bool
}

// Part says how the safe advice from a part of a recording fares on the rest.
type Part struct {
	Settings
	// Of the Rest of the events, so many are Late at its delay, and so many Beyond its lateness too.
	Rest, Late, Beyond int64
}

const (
	parts = 4
	// margin is how many events past the target, and how many times its disorder, a recording should hold.
	margin = 10
)

func safeSettings(behind *lateness.Spread, target float64) Settings {
	delay := behind.Covering(lateness.Allowance(behind.Total, target))
	return Settings{delay, latenessBeside(delay, behind.Max)}
}

func latenessBeside(delay, furthest time.Duration) time.Duration {
	if furthest == eventtime.Forever && delay != furthest {
		return furthest
	}
	return lateness.Round(furthest - delay)
}

func (l *losses[V]) withSourceIdle(idle time.Duration) (*losses[V], error) {
	if idle == 0 || idle == l.study.Watermark.SourceIdle {
		return l, nil
	}
	s := *l.study
	s.Watermark.SourceIdle = idle
	return newLosses(&s, l.tape)
}

func (l *losses[V]) adviseSafely(target float64) (Settings, error) {
	return safeSettings(&l.behind, target), nil
}

func adviseSafely[K comparable, V any](rec *Recording[K, V], l *losses[V], target float64) (s Safe[K], err error) {
	s.Settings, s.OutOfOrder, s.Disorder = safeSettings(&l.behind, target), l.disorder.Over(0), l.disorder.Max
	s.Late, s.SourceIdle = l.behind.Over(s.Delay), l.study.Watermark.SourceIdle
	if s.Trust, err = l.trust(target); err != nil {
		return s, err
	}
	if s.Outliers, err = findOutliers(rec, l, (*losses[V]).adviseSafely, l.furthest, s.Settings, target); err != nil {
		return s, err
	}
	s.Trade, err = l.trade(s.Settings)
	return s, err
}

func (l *losses[V]) trust(target float64) (Trust, error) {
	t := Trust{Span: l.span(), SpanNeeded: margin * min(l.behind.Max, eventtime.Forever/margin)}
	if target < 1 {
		// The small term keeps 10 / (1 - 0.999) from rounding up to 10,001.
		t.EventsNeeded = int64(min(math.Ceil(margin/(1-target)*(1-1e-9)), math.MaxInt64/2))
	}
	t.TooShort = l.events < t.EventsNeeded || t.Span < t.SpanNeeded

	var all [parts]Part
	for i := range all {
		all[i].Settings = safeSettings(&l.parts[i], target)
	}
	// A delay and a lateness do not add up to a round duration, so the spreads cannot answer this.
	err := l.follow(l.marks(watermark.Bounded(0)), true, func(s *play.Passage[V]) bool {
		behind, own := s.Met.Sub(s.Time), l.partOf(s.Position)
		for i := range all {
			if p := &all[i]; i != own {
				if p.Rest++; behind > p.Delay {
					p.Late++
				}
				if behind > p.hold() {
					p.Beyond++
				}
			}
		}
		return true
	})
	for i, p := range all {
		if l.parts[i].Total > 0 && p.Rest > 0 {
			t.Parts = append(t.Parts, p)
		}
	}
	return t, err
}

func (l *losses[V]) partOf(position int) int { return int(int64(position) * parts / int64(l.tape.Len)) }

// span is the time from the first arrival to the last. Without those, it is the longest that one lane's event times cover.
func (l *losses[V]) span() (longest time.Duration) {
	first, last := l.tape.ForLanes(eventtime.MaxTime), l.tape.ForLanes(eventtime.MinTime)
	for i, e := range l.tape.Timed {
		if t, lane := e.Time, l.tape.Lane(e); !l.rejected[i] {
			if l.tape.Arrivals {
				t, lane = e.Arrival, 0
			}
			first[lane], last[lane] = min(first[lane], t), max(last[lane], t)
			longest = max(longest, last[lane].Sub(first[lane]))
		}
	}
	return longest
}
