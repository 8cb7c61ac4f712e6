package shape_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/shape"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
)

type interval = eventtime.Interval

// drawShape returns a fixed shape, and a list of all its windows near zero.
func drawShape(t *rapid.T) (s *shape.Shape, windows []interval) {
	draw := func(lo, hi eventtime.Time) eventtime.Time {
		return eventtime.Time(rapid.Int64Range(int64(lo), int64(hi)).Draw(t, "n"))
	}
	s = &shape.Shape{Kind: rapid.SampledFrom([]shape.Kind{shape.Regular, shape.Tiled, shape.Band}).Draw(t, "kind")}
	switch s.Kind {
	case shape.Band:
		s.Bounds.Start = draw(-9, 9)
		s.Bounds.End = s.Bounds.Start + draw(1, 9)
		return s, []interval{s.Bounds}
	case shape.Tiled:
		for start := eventtime.Time(-40); start < 40; start = windows[len(windows)-1].End {
			windows = append(windows, interval{Start: start, End: start + draw(1, 6)})
		}
		s.Around = func(at eventtime.Time) interval {
			return windows[slices.IndexFunc(windows, func(w interval) bool { return w.Contains(at) })]
		}
		return s, windows
	}
	s.Size, s.Slide = draw(1, 12), draw(1, 12)
	s.Offset = draw(0, s.Slide-1)
	for start := s.Offset - 60*s.Slide; start < 60; start += s.Slide {
		windows = append(windows, interval{Start: start, End: start + s.Size})
	}
	return s, windows
}

func TestArithmeticAgreesWithAListOfWindows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, windows := drawShape(t)
		expect := func(position int, got interval, ok bool) {
			if assert.Equal(t, 0 <= position && position < len(windows), ok) && ok {
				assert.Equal(t, windows[position], got)
			}
		}
		for at := eventtime.Time(-20); at <= 20; at++ {
			ended, started, bin := 0, 0, interval{Start: eventtime.MinTime, End: eventtime.MaxTime}
			pass := func(edge eventtime.Time, count *int) {
				if edge <= at {
					*count, bin.Start = *count+1, max(bin.Start, edge)
				} else {
					bin.End = min(bin.End, edge)
				}
			}
			for _, w := range windows {
				pass(w.Start, &started)
				pass(w.End, &ended)
			}
			assert.Equal(t, bin, s.Bin(at))
			w, ok := s.Latest(at)
			expect(started-1, w, ok)
			w, ok = s.After(at)
			if expect(ended, w, ok); ok {
				w, ok = s.Next(w)
				expect(ended+1, w, ok)
			}
		}
	})
}

func TestNoWindowFollowsTheEndOfTime(t *testing.T) {
	s := &shape.Shape{Kind: shape.Regular, Size: 10, Slide: 10}
	_, ok := s.After(eventtime.MaxTime - 3)
	assert.False(t, ok)
	last, ok := s.After(eventtime.MaxTime - 10)
	assert.True(t, ok)
	_, ok = s.Next(last)
	assert.False(t, ok)

	all := interval{Start: eventtime.MinTime, End: eventtime.MaxTime}
	_, ok = (&shape.Shape{Kind: shape.Tiled, Around: func(eventtime.Time) interval { return all }}).Next(all)
	assert.False(t, ok)
}

func TestFaultyEdgesCannotStallAWalk(t *testing.T) {
	s := &shape.Shape{Kind: shape.Tiled, Around: func(eventtime.Time) interval { return interval{} }}
	w, _ := s.After(5)
	next, _ := s.Next(w)
	assert.Greater(t, next.End, w.End)
}
