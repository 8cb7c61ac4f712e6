package windowtypes

import (
	"errors"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Session returns windows of activity: [first event, last event + gap). Events
// less than gap apart share a session; exactly gap apart they do not.
func Session(gap time.Duration) Definition {
	return define(shape.Shape{
		Kind: shape.Session,
		Text: "session:" + eventtime.FormatDuration(gap),
		Err:  checkLength("gap", gap),
		Size: eventtime.Time(gap),
	})
}

// Count returns windows of size events of a key, ranked by event time and then
// by arrival, with a new window every slide events. Count(n, n) tumbles.
//
// An event is held until the watermark settles its rank, which costs O(log n)
// for n held events. All count definitions of an operator share their partials.
func Count(size, slide int) Definition {
	s := shape.Shape{Kind: shape.Count, Text: "count:" + strconv.Itoa(size), Size: eventtime.Time(size), Slide: eventtime.Time(slide)}
	if slide != size {
		s.Text += "/" + strconv.Itoa(slide)
	}
	if min(s.Size, s.Slide) <= 0 || max(s.Size, s.Slide) > 1e15 {
		s.Err = errors.New("the counts must be between 1 and 10^15")
	}
	return define(s)
}

// Marker returns windows that a key's markers cut: [one marker, the next). The
// key's first window starts at its first event or marker. Events are held as
// for [Count], at the same cost.
func Marker() Definition {
	return define(shape.Shape{Kind: shape.Marker, Text: "marker"})
}
