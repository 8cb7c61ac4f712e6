package drawing

import (
	"math/bits"
	"time"
)

// scatter represents any number of events with a bounded number of dots. At first each event has
// its own dot. When there are too many, events that arrived close together with the same outcome
// and a similar height are merged.
type scatter struct {
	dots []dot
	seen int
	// A column covers 1<<halved consecutive events. The current column's dots start at columnStart.
	halved, column, columnStart int
	// latest holds 1 + the index of the last dot, for each outcome and row.
	latest [outcomes][2 * rowsEachWay]int32
}

// dot stands for one or more events, and is drawn at the highest of them.
type dot struct {
	Point
	height          time.Duration
	events, ordinal int
}

const (
	mostDots = 24_000
	// Rows are logarithmic: the heights in one row differ by at most an eighth.
	rowBits     = 3
	rowsEachWay = 64 << rowBits
)

func rowOf(height time.Duration) int {
	size := uint64(height.Abs() / time.Microsecond)
	shift := max(bits.Len64(size)-rowBits-1, 0)
	row := shift<<rowBits + int(size>>shift)
	if height < 0 {
		row += rowsEachWay
	}
	return row
}

func (s *scatter) offer(p Point, height time.Duration) {
	s.add(dot{p, height, 1, s.seen})
	for s.seen++; len(s.dots) > mostDots; {
		dots := s.dots
		*s = scatter{dots: dots[:0], seen: s.seen, halved: s.halved + 1}
		for _, d := range dots {
			s.add(d)
		}
	}
}

func (s *scatter) add(d dot) {
	if column := d.ordinal >> s.halved; column != s.column {
		s.column, s.columnStart = column, len(s.dots)
	}
	latest := &s.latest[d.outcome][rowOf(d.height)]
	if int(*latest) <= s.columnStart {
		s.dots = append(s.dots, d)
		*latest = int32(len(s.dots))
		return
	}
	shared := &s.dots[*latest-1]
	if d.events += shared.events; d.height.Abs() > shared.height.Abs() {
		*shared = d
	}
	shared.events = d.events
}
