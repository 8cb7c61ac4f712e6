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

// longest keeps every window round a time in the years 1800 to 2200 inside int64.
const longest = 60 * 8766 * time.Hour

// Tumbling returns windows of one size that follow each other without gap or
// overlap. One starts at the epoch; [Definition.Offset] moves them.
func Tumbling(size time.Duration) Definition {
	return regular("tumbling:"+eventtime.FormatDuration(size), size, size)
}

// Sliding returns windows of one size, a new one every slide. The slide need
// not divide the size, and may exceed it.
func Sliding(size, slide time.Duration) Definition {
	return regular("sliding:"+eventtime.FormatDuration(size)+"/"+eventtime.FormatDuration(slide), size, slide)
}

// Cumulative returns windows that grow: from each start of Tumbling(size), those of
// one step, two steps and so on, up to size. The step must divide the size.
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

// Offset returns tumbling, sliding or cumulative windows of which one starts at the
// epoch plus offset. It moves the edges of [Calendar] windows on the local clock,
// by whole seconds. It replaces an earlier offset.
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
