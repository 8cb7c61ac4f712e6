package model

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Paired is an input event of a join of events.
type Paired struct {
	Right bool
	Key   int
	Time  eventtime.Time
}

// Pair is a row of a join. Left and Right are the positions of its events in the input, or -1 for a missing
// partner.
type Pair struct {
	Key, Left, Right int
	Start, End       eventtime.Time
}

// Join describes a join of events. An as-of join has no After.
type Join struct {
	Before, After             time.Duration
	AsOf, LoneLeft, LoneRight bool
}

// Rows joins events, which must be in order of arrival, by nested loops. The rows are in no particular order.
func (j Join) Rows(events []Paired) (rows []Pair) {
	matched := make([]bool, len(events))
	for l, left := range events {
		var own []Pair
		for r, right := range events {
			if left.Right || !right.Right || left.Key != right.Key || left.Time.Sub(right.Time) > j.Before || right.Time.Sub(left.Time) > j.After {
				continue
			}
			pair := Pair{left.Key, l, r, left.Time, max(left.Time, right.Time)}
			if matched[l], matched[r] = true, true; !j.AsOf || own == nil {
				own = append(own, pair)
			} else if right.Time >= events[own[0].Right].Time {
				own[0] = pair
			}
		}
		rows = append(rows, own...)
	}
	for i, e := range events {
		switch {
		case matched[i]:
		case !e.Right && j.LoneLeft:
			rows = append(rows, Pair{e.Key, i, -1, e.Time, e.Time.Add(max(j.After, 0))})
		case e.Right && j.LoneRight:
			rows = append(rows, Pair{e.Key, -1, i, e.Time, e.Time.Add(max(j.Before, 0))})
		}
	}
	return rows
}
