package play

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator/internal/tape"
)

// alarm finds when a key can next have been silent for some time, which is that long after some arrival.
// A replay ticks only then, so a long silence costs no more than a short one.
type alarm[V any] struct {
	after    time.Duration // or 0, if it never rings
	tape     *tape.Tape[V]
	position int
}

// nextAlarm returns the first time after now at which one rings, or MaxTime. now must not go back.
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
