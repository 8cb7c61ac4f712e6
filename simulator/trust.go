package simulator

import (
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/slicer"
)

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

// Part says how the advice from a part of a recording fares on the rest.
type Part struct {
	Settings
	// Of the Rest of the events, so many are Late at its delay, and so many Beyond its lateness too.
	Rest, Late, Beyond int64
}

const (
	quarters = 4
	// margin is how many events past the target, and how many times its disorder, a recording should hold.
	margin = 10
)

func (t *tuner[K, V]) trust(tr *trial) (Trust, error) {
	trust := Trust{Span: tr.span, SpanNeeded: margin * min(tr.behind.Max, eventtime.Forever/margin)}
	if t.target < 1 {
		// The small term keeps 10 / (1 - 0.999) from rounding up to 10,001.
		trust.EventsNeeded = int64(min(math.Ceil(margin/(1-t.target)*(1-1e-9)), math.MaxInt64/2))
	}
	trust.TooShort = tr.behind.Total < trust.EventsNeeded || trust.Span < trust.SpanNeeded

	var parts [quarters]Part
	shortest := eventtime.Forever
	for i := range parts {
		own, p := &tr.quarters[i], &parts[i]
		p.Settings = settingsFor(own, t.target)
		p.Rest, p.Late, shortest = tr.behind.Total-own.Total, tr.behind.Over(p.Delay)-own.Over(p.Delay), min(shortest, p.hold())
	}
	// A delay and a lateness do not add up to a round duration, so the histograms cannot answer this.
	_, err := t.follow(tr.plan, func(d *play.Decision) {
		if behind := d.Watermark.Sub(d.Time); behind > shortest && d.Outcome != slicer.Rejected && !t.isAside(tr.plan, d) {
			for i := range parts {
				if behind > parts[i].hold() { // which is never so of its own events
					parts[i].Beyond++
				}
			}
		}
	})
	for i, p := range parts {
		if tr.quarters[i].Total > 0 && p.Rest > 0 {
			trust.Parts = append(trust.Parts, p)
		}
	}
	return trust, err
}

func (t *tuner[K, V]) quarterOf(position int) int {
	return int(int64(position) * quarters / int64(t.rec.tape.Len))
}
