package windowtypes

import (
	"errors"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// Band returns the one window [start, end). It costs what a tumbling window does.
func Band(start, end eventtime.Time) Definition {
	s := shape.Shape{Kind: shape.Band, Text: "band:" + start.String() + "/" + end.String(), Bounds: eventtime.Interval{Start: start, End: end}}
	if start >= end {
		s.Err = errors.New("the start must lie before the end")
	}
	return define(s)
}

// Edges cuts all of time into windows that neither overlap nor leave gaps.
type Edges interface {
	// Around returns the window that contains t. It must give the same window
	// for every time inside it. The first window may start at
	// eventtime.MinTime, and the last may end at eventtime.MaxTime.
	Around(t eventtime.Time) eventtime.Interval
}

// Custom returns the windows between edges. The name identifies them in
// results and snapshots. Around is called a few times for each window, not for
// each event.
func Custom(name string, edges Edges) Definition {
	s := shape.Shape{Kind: shape.Tiled, Text: "custom:" + name}
	if edges == nil {
		s.Err = errors.New("the edges are nil")
	} else {
		s.Around = edges.Around
	}
	return define(s)
}
