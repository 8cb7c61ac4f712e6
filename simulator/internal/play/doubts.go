package play

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// doubts are the events whose times a watermark does not believe. The watermark itself only counts them.
type doubts []doubt

type doubt struct {
	position int
	time     eventtime.Time
	// opens says that it is among a stream's first events, which only wait to be confirmed.
	opens bool
}

// overrule says that a much earlier time has shown the stream's first events to be far ahead.
func (d doubts) overrule() {
	for i := range d {
		d[i].opens = false
	}
}

// dismiss is for a stream whose first events are confirmed. It removes those, and
// then the latest that the stream has followed to its front, until only so many are left.
func (d *doubts) dismiss(front eventtime.Time, strays int) {
	if len(*d) <= strays {
		return
	}
	*d = slices.DeleteFunc(*d, func(e doubt) bool { return e.opens })
	for i := len(*d) - 1; i >= 0 && len(*d) > strays; i-- {
		if (*d)[i].time <= front {
			*d = slices.Delete(*d, i, i+1)
		}
	}
}
