package play

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
)

// alarm finds the next moment at which some key can have been silent for a given time. Such a
// moment is always that long after an arrival. A replay ticks only at those moments, so a long
// silence costs no more than a short one.
type alarm[V any] struct {
	after    time.Duration // 0 disables the alarm
	tape     *tape.Tape[V]
	position int
}

// nextAlarm returns the first time after now at which any alarm is due, or MaxTime. now must not
// decrease between calls.
func nextAlarm[V any](alarms []alarm[V], now eventtime.Time) eventtime.Time {
	first := eventtime.MaxTime
	for i := range alarms {
		for a := &alarms[i]; a.after > 0 && a.position < a.tape.Len; a.position++ {
			if at := a.tape.At(a.position).Arrival.Add(a.after); at > now {
				first = min(first, at)
				break
			}
		}
	}
	return first
}
