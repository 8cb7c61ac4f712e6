package simulator

import (
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/play"
	"github.com/tidemark/tidemark/slicer"
)

// Trust tells whether a recording is long and steady enough for its advice to hold on new data.
type Trust struct {
	// Parts has one item for each quarter of the recording, in order of arrival. It omits a quarter
	// that has none of the events, or all of them.
	Parts []Part
	// Span is the time that the recording covers. SpanNeeded is ten times the largest lag behind
	// the watermark at zero delay.
	Span, SpanNeeded time.Duration
	// EventsNeeded is the number of events at which the target allows ten to be late: 10,000 for a
	// target of 99.9%. It is 0 for a target of 100%, which no number of events can confirm.
	EventsNeeded int64
	// TooShort is true if the recording has less than SpanNeeded or EventsNeeded.
	TooShort bool
}

// Part is a cross-check: the settings that one quarter of a recording would need, and how they do
// on the other three.
type Part struct {
	Settings
	// Rest is the number of events in the other quarters. Late is how many of them are late at this
	// delay, and Beyond is how many lag by more than the delay plus the lateness.
	Rest, Late, Beyond int64
}

const (
	quarters = 4
	// margin is the factor of ten in EventsNeeded and SpanNeeded.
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
	// The histograms count only at round durations, and a delay plus a lateness need not be one. So
	// this takes another pass.
	_, err := t.follow(tr.plan, func(d *play.Decision) {
		if behind := d.Watermark.Sub(d.Time); behind > shortest && d.Outcome != slicer.Rejected && !t.isAside(tr.plan, d) {
			for i := range parts {
				if behind > parts[i].hold() { // never true for the quarter's own events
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
