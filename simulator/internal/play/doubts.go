package play

import (
	"slices"

	"github.com/tidemark/tidemark/eventtime"
)

// doubts lists the events whose timestamps the watermark has not trusted so far. The watermark
// itself only counts them.
type doubts []doubt

type doubt struct {
	position int
	time     eventtime.Time
	// opens is true for one of a stream's first events, which is merely waiting for confirmation.
	opens bool
}

// overrule marks the stream's first events as far ahead, after a much earlier timestamp has
// arrived.
func (d doubts) overrule() {
	for i := range d {
		d[i].opens = false
	}
}

// dismiss removes the events that have since been trusted, until only strays remain. It removes the
// stream's first events, which must be confirmed by now, and then the most recent events whose
// timestamps are not beyond front.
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
