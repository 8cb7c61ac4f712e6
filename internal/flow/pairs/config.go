package pairs

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/drive"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// Config describes a join. A left event at time t is paired with the right events in [t-Before,
// t+After].
type Config struct {
	Before, After time.Duration
	// AsOf pairs it only with the latest of those. After must then be 0, and Before may be
	// eventtime.Forever.
	AsOf bool
	// LoneLeft and LoneRight give a row to each event of that stream that has no partner.
	LoneLeft, LoneRight bool

	Lateness time.Duration
	Limits   slicer.Limits
}

// longest keeps the arithmetic on times from overflowing.
const longest = 60 * 366 * 24 * time.Hour

// Check returns an error if the configuration is invalid.
func (c *Config) Check() error {
	var fault string
	switch {
	case c.Lateness < 0:
		fault = "the lateness is negative"
	case c.AsOf && c.Before < 0:
		fault = "an as-of join looks back, so within cannot be negative"
	case c.reach() > longest && c.AsOf:
		fault = "within must be at most 60 years, or else eventtime.Forever"
	case c.reach() > longest:
		fault = "before and after must be at most 60 years"
	case c.Before < -c.After:
		fault = fmt.Sprintf("the interval is empty, since it starts %v before an event and ends %v after it", c.Before, c.After)
	case min(c.Limits.Keys, c.Limits.Slices) < 0:
		fault = "a limit is negative"
	case c.Limits.Slices > drive.MostSlices:
		fault = fmt.Sprintf("the limit on slices is over %d", drive.MostSlices)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", slicer.ErrConfig, fault)
}

func (c *Config) reach() time.Duration {
	if c.AsOf && c.Before == eventtime.Forever {
		return 0
	}
	return max(c.Before.Abs(), c.After.Abs())
}

// Valid implements drive.Core.
func (c *Config) Valid() eventtime.Interval {
	return eventtime.Interval{Start: shape.AnyTime().Start.Add(c.reach()), End: shape.AnyTime().End.Add(-c.reach())}
}

// Definition returns the placeholder that a join's results have as their Window.
func (c *Config) Definition() windowtypes.Definition {
	s := &shape.Shape{Kind: shape.Pairs, Size: eventtime.Time(max(c.After, 0)), Err: errors.New("it describes a join, and cannot be used as a window")}
	if s.Text = "asof:" + eventtime.FormatDuration(c.Before); !c.AsOf {
		s.Text = "interval:" + eventtime.FormatDuration(c.Before) + "/" + eventtime.FormatDuration(c.After)
	}
	if c.LoneRight {
		s.Size = max(s.Size, eventtime.Time(c.Before))
	}
	return windowtypes.Definition(shape.Wrap(s))
}
