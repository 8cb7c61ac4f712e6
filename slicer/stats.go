package slicer

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Outcomes counts events by their [Outcome].
type Outcomes struct {
	OnTime, Late, PartlyDropped, Dropped, Rejected int64
	Duplicate                                      int64 `json:",omitempty"`
}

// Total returns the number of events.
func (o Outcomes) Total() int64 {
	return o.OnTime + o.Late + o.PartlyDropped + o.Dropped + o.Rejected + o.Duplicate
}

// Stats are an operator's counters. Outcomes counts all events so far.
type Stats struct {
	Outcomes
	Watermark eventtime.Time
	// Keys and Slices are how many the operator holds at present, as [Limits] counts them. An event that is
	// buffered until its order is settled counts as a slice.
	Keys, Slices int
	// LatenessNeeded is a Config.Lateness with which no event so far would have been dropped or partly dropped. It
	// is 0 if none was. It is the least such lateness, unless a session has missed an event.
	LatenessNeeded time.Duration
	// EmptyGapsCut counts the runs of empty windows that were longer than
	// Config.EmptyWindows, and so were emitted only in part.
	EmptyGapsCut int64
	// FarAhead counts the events whose timestamps a pipeline found far ahead of the stream, as from a device with
	// a wrong clock. Such an event still goes into its own windows, and has its usual outcome. If the stream turns
	// out to have really jumped ahead, the events that confirm the jump are taken off the count.
	FarAhead int64 `json:",omitempty"`
}

type outcomeCounts [Duplicate + 1]int64

func (c *outcomeCounts) public() Outcomes {
	return Outcomes{c[OnTime], c[Late], c[PartlyDropped], c[Dropped], c[Rejected], c[Duplicate]}
}

// since returns the increase from earlier to c.
func (c outcomeCounts) since(earlier outcomeCounts) Outcomes {
	for i, n := range earlier {
		c[i] -= n
	}
	return c.public()
}
