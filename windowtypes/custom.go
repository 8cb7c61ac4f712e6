package windowtypes

import (
	"errors"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Band returns a definition with the single window [start, end). It costs the same as a tumbling
// window.
func Band(start, end eventtime.Time) Definition {
	s := shape.Shape{Kind: shape.Band, Text: "band:" + start.String() + "/" + end.String(), Bounds: eventtime.Interval{Start: start, End: end}}
	if start >= end {
		s.Err = errors.New("the start must lie before the end")
	}
	return define(s)
}

// Edges defines the windows of [Custom]. They must cover all of time, without overlaps or gaps.
type Edges interface {
	// Around returns the window that contains t. It must return the same window for every time
	// inside that window. The first window may start at eventtime.MinTime, and the last may end at
	// eventtime.MaxTime.
	Around(t eventtime.Time) eventtime.Interval
}

// Custom returns windows with edges of your own, such as shifts or trading days. The name
// identifies the definition in results and snapshots, so change it when you change the edges.
// Around is called a few times for each window, not for each event.
func Custom(name string, edges Edges) Definition {
	s := shape.Shape{Kind: shape.Tiled, Text: "custom:" + name}
	if edges == nil {
		s.Err = errors.New("the edges are nil")
	} else {
		s.Around = edges.Around
	}
	return define(s)
}
