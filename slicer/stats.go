package slicer

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Outcomes counts events by what became of them.
type Outcomes struct {
	OnTime, Late, PartlyDropped, Dropped, Rejected int64
	Duplicate                                      int64 `json:",omitempty"`
}

// Total returns the number of events.
func (o Outcomes) Total() int64 {
	return o.OnTime + o.Late + o.PartlyDropped + o.Dropped + o.Rejected + o.Duplicate
}

// Stats are an operator's counters.
type Stats struct {
	Outcomes
	Watermark eventtime.Time
	// Keys and Slices are those live now. An event that is held until its
	// order is settled counts as a slice.
	Keys, Slices int
	// LatenessNeeded is an allowed lateness with which no window would have
	// missed an event so far, or 0 if none has. Without sessions it is the least.
	LatenessNeeded time.Duration
	// EmptyGapsCut counts the runs of empty windows that were longer than
	// Config.EmptyWindows, and so were emitted only in part.
	EmptyGapsCut int64
	// FarAhead counts a pipeline's events that were far ahead of the stream, as those of a wrong clock are. Each
	// is in its own windows, and has its outcome too. The count falls if the stream then follows the last few.
	FarAhead int64 `json:",omitempty"`
}

type outcomeCounts [Duplicate + 1]int64

func (c *outcomeCounts) public() Outcomes {
	return Outcomes{c[OnTime], c[Late], c[PartlyDropped], c[Dropped], c[Rejected], c[Duplicate]}
}

// since returns the counts that were added to earlier ones.
func (c outcomeCounts) since(earlier outcomeCounts) Outcomes {
	for i, n := range earlier {
		c[i] -= n
	}
	return c.public()
}
