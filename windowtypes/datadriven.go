package windowtypes

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Session returns windows that each cover one burst of a key's activity, as [first event, last
// event + gap). Events less than gap apart share a session. Events exactly gap apart do not.
func Session(gap time.Duration) Definition {
	return define(shape.Shape{
		Kind: shape.Session,
		Text: "session:" + eventtime.FormatDuration(gap),
		Err:  checkLength("gap", gap),
		Size: eventtime.Time(gap),
	})
}

// CappedSession is [Session] with a maximum length. An event joins a session if it is less than gap
// after the session's last event and less than longest after its first. The session ends at the
// earlier of those two limits.
//
// Where a session is cut depends on the order of the events. So they are buffered as for [Count],
// and each session is emitted once, without corrections.
func CappedSession(gap, longest time.Duration) Definition {
	s := *Session(gap).shape()
	s.Text, s.Longest = s.Text+"/"+eventtime.FormatDuration(longest), longest
	s.Err = cmp.Or(s.Err, checkLength("maximum length", longest))
	return define(s)
}

// Trailing returns one window (t - length, t] for each time t at which a key has an event. Events
// are buffered as for [Count]. Each window is emitted once, and costs O(1) merges, amortised.
func Trailing(length time.Duration) Definition {
	return define(shape.Shape{
		Kind: shape.Trailing,
		Text: "trailing:" + eventtime.FormatDuration(length),
		Err:  checkLength("length", length),
		Size: eventtime.Time(length),
	})
}

// Count returns windows that each hold size events of one key. A new window starts every slide
// events, so Count(n, n) gives windows that do not overlap. Events are ordered by time, and then by
// arrival.
//
// A late event would shift every later one, so each event is buffered until the watermark has
// passed it by the allowed lateness. That costs O(log n) for n buffered events. All count
// definitions of a job share their partial aggregates.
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

// Marker returns windows that run from one marker of a key to the next, as [marker, next marker). A
// marker is a special event: see tidemark.WithMarkers. A key's first window starts at its first
// event or marker. Events are buffered as for [Count], at the same cost.
func Marker() Definition {
	return define(shape.Shape{Kind: shape.Marker, Text: "marker"})
}
