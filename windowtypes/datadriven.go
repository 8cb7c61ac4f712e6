package windowtypes

import (
	"cmp"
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

// CappedSession is [Session] with a greatest length. An event joins if it is less than gap
// after the last and less than longest after the first, and the session ends at the
// earlier of those two times. Events are held as for [Count], and a session is emitted once.
func CappedSession(gap, longest time.Duration) Definition {
	s := *Session(gap).shape()
	s.Text, s.Longest = s.Text+"/"+eventtime.FormatDuration(longest), longest
	s.Err = cmp.Or(s.Err, checkLength("greatest length", longest))
	return define(s)
}

// Trailing returns a window for each time t at which a key has an event, over
// (t - length, t]. Events are held as for [Count]. A window is emitted once, and costs O(1) merges, amortised.
func Trailing(length time.Duration) Definition {
	return define(shape.Shape{
		Kind: shape.Trailing,
		Text: "trailing:" + eventtime.FormatDuration(length),
		Err:  checkLength("length", length),
		Size: eventtime.Time(length),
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
