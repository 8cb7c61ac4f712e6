package windowtypes

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
)

// longest is the maximum length of a window. With it, every window that contains a time in the
// years 1800 to 2200 fits in an int64.
const longest = 60 * 8766 * time.Hour

// Tumbling returns consecutive windows of one size, without gaps or overlaps. They are aligned to
// the Unix epoch. Use [Definition.Offset] to shift them.
func Tumbling(size time.Duration) Definition {
	return regular("tumbling:"+eventtime.FormatDuration(size), size, size)
}

// Sliding returns windows of one size, with a new one starting every slide. The slide does not have
// to divide the size. If it exceeds the size, there are gaps between the windows.
func Sliding(size, slide time.Duration) Definition {
	return regular("sliding:"+eventtime.FormatDuration(size)+"/"+eventtime.FormatDuration(slide), size, slide)
}

// Cumulative returns windows that share a start and grow by step until they reach size, and then
// start over. For example, Cumulative(24*time.Hour, time.Hour) gives the total of the UTC day so
// far, every hour. The starts are those of Tumbling(size). The step must divide the size.
func Cumulative(size, step time.Duration) Definition {
	s := shape.Shape{
		Kind: shape.Cumulative, Text: "cumulative:" + eventtime.FormatDuration(size) + "/" + eventtime.FormatDuration(step),
		Err: cmp.Or(checkLength("size", size), checkLength("step", step)), Size: eventtime.Time(size), Slide: eventtime.Time(step),
	}
	if s.Err == nil && size%step != 0 {
		s.Err = errors.New("the step must divide the size")
	}
	return define(s)
}

func regular(text string, size, slide time.Duration) Definition {
	err := cmp.Or(checkLength("size", size), checkLength("slide", slide))
	return define(shape.Shape{Kind: shape.Regular, Text: text, Err: err, Size: eventtime.Time(size), Slide: eventtime.Time(slide)})
}

// Offset returns a copy of d with its edges shifted, replacing any earlier offset. Tumbling,
// sliding and cumulative windows are then aligned to the Unix epoch plus offset. [Calendar] windows
// are shifted in local time, and their offset must be whole seconds. Other definitions do not
// accept an offset.
func (d Definition) Offset(offset time.Duration) Definition {
	s := *d.shape()
	switch {
	case s.Err != nil:
	case offset == eventtime.Forever:
		s.Err = errors.New("the offset cannot be forever")
	case s.Moved != nil:
		s = s.Moved(offset)
	case !s.Stepped():
		s.Err = errors.New("only tumbling, sliding, cumulative and calendar windows take an offset")
	default:
		if i := strings.IndexAny(s.Text, "+-"); i >= 0 {
			s.Text = s.Text[:i]
		}
		period := s.Slide
		if s.Kind == shape.Cumulative {
			period = s.Size
		}
		s.Text, s.Offset = s.Text+offsetText(offset), (eventtime.Time(offset)%period+period)%period
	}
	return define(s)
}

func offsetText(offset time.Duration) string {
	switch {
	case offset > 0:
		return "+" + eventtime.FormatDuration(offset)
	case offset < 0:
		return eventtime.FormatDuration(offset)
	}
	return ""
}

func checkLength(what string, d time.Duration) error {
	switch {
	case d <= 0:
		return fmt.Errorf("the %s must be positive", what)
	case d > longest:
		return fmt.Errorf("the %s must be at most 60 years (a band may be longer)", what)
	}
	return nil
}
