package slicer

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Outcomes counts events by what became of them.
type Outcomes struct {
	OnTime, Late, PartlyDropped, Dropped, Rejected int64
}

// Total returns the number of events.
func (o Outcomes) Total() int64 {
	return o.OnTime + o.Late + o.PartlyDropped + o.Dropped + o.Rejected
}

// Stats are an operator's counters.
type Stats struct {
	Outcomes
	Watermark eventtime.Time
	// Keys and Slices are those live now. An event held for a count or marker
	// window counts as a slice.
	Keys, Slices int
	// LatenessNeeded is an allowed lateness with which no window would have
	// missed an event so far, or 0 if none has. Without sessions it is the least.
	LatenessNeeded time.Duration
	// EmptyGapsCut counts the runs of empty windows that were longer than
	// Config.EmptyWindows, and so were emitted only in part.
	EmptyGapsCut int64
}

type outcomeCounts [Rejected + 1]int64

func (c *outcomeCounts) public() Outcomes {
	return Outcomes{c[OnTime], c[Late], c[PartlyDropped], c[Dropped], c[Rejected]}
}

// since returns the counts that were added to earlier ones.
func (c outcomeCounts) since(earlier outcomeCounts) Outcomes {
	for i, n := range earlier {
		c[i] -= n
	}
	return c.public()
}
