package windowtypes

import (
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

func regular(text string, size, slide time.Duration) Definition {
	err := checkLength("size", size)
	if err == nil {
		err = checkLength("slide", slide)
	}
	return define(shape.Shape{Kind: shape.Regular, Text: text, Err: err, Size: eventtime.Time(size), Slide: eventtime.Time(slide)})
}

// Offset returns tumbling or sliding windows of which one starts at the epoch
// plus offset. It replaces an earlier offset.
func (d Definition) Offset(offset time.Duration) Definition {
	s := *d.shape()
	if s.Err == nil && s.Kind != shape.Regular {
		s.Err = errors.New("only tumbling and sliding windows take an offset")
	}
	if s.Err == nil && offset == eventtime.Forever {
		s.Err = errors.New("the offset cannot be forever")
	}
	if s.Err != nil {
		return define(s)
	}
	if i := strings.IndexAny(s.Text, "+-"); i >= 0 {
		s.Text = s.Text[:i]
	}
	if offset > 0 {
		s.Text += "+"
	}
	if offset != 0 {
		s.Text += eventtime.FormatDuration(offset)
	}
	s.Offset = (eventtime.Time(offset)%s.Slide + s.Slide) % s.Slide
	return define(s)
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
