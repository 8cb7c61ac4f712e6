package column

import (
	"cmp"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Area is the integral of a value over the seconds in which it was known.
type Area struct {
	sum     Wide    `tidemark:"1"`
	Seconds float64 `tidemark:"2"`
}

// Integral returns the sum of value times seconds.
func (a Area) Integral() float64 { return a.sum.Float() }

// Mean is finite even where the integral is too large for a float.
func (a Area) Mean() float64 { return a.sum.Over(WideOf(a.Seconds)) }

// reading is a value, and the time in which it holds unless another comes. The zero reading never does.
type reading struct {
	value float64        `tidemark:"1"`
	from  eventtime.Time `tidemark:"2"`
	until eventtime.Time `tidemark:"3"`
}

// add adds what a reading gives from start to end.
func (a *Area) add(r *reading, start, end eventtime.Time) {
	if seconds := Seconds(max(start, r.from), min(end, r.until)); seconds > 0 {
		a.sum, a.Seconds = a.sum.Plus(WideOf(r.value).Times(seconds)), a.Seconds+seconds
	}
}

// level is a run of events whose values hold from each to the next.
type level struct {
	before reading `tidemark:"1"`
	// The rest is set if the run has an event of its own.
	own     bool           `tidemark:"2"`
	first   eventtime.Time `tidemark:"3"`
	between Area           `tidemark:"4"`
	last    reading        `tidemark:"5"`
}

// Level returns the recipe of a function of the area under such values, in a window.
func Level[V, R any](name string, floatOf func(V) float64, result func(Area) R) Recipe[V, R] {
	return seriesOps[V, level, R]{
		set: func(l *level, t eventtime.Time, v V) {
			*l = level{own: true, first: t, last: reading{value: floatOf(v), from: t}}
		},
		follow: (*level).follow,
		merge:  (*level).merge,
		result: func(l *level, window eventtime.Interval) R { return result(l.area(window)) },
	}.recipe(name, WideCodec(func(l *level) []*Wide { return []*Wide{&l.between.sum} }))
}

func (l *level) follow(earlier *level, lasts time.Duration) {
	if l.before = earlier.before; earlier.own {
		l.before = earlier.last
	}
	if l.own {
		l.last.until = lapse(l.first, lasts)
	}
}

func (l *level) merge(later *level) {
	switch {
	case !l.own:
		before := cmp.Or(later.before, l.before) // the key may have forgotten it in between
		*l, l.before = *later, before
	case later.own:
		l.between.add(&l.last, eventtime.MinTime, later.first)
		l.between, l.last = Area{l.between.sum.Plus(later.between.sum), l.between.Seconds + later.between.Seconds}, later.last
	}
}

func (l *level) area(window eventtime.Interval) Area {
	area := l.between
	if !l.own {
		area.add(&l.before, window.Start, window.End)
		return area
	}
	area.add(&l.before, window.Start, l.first)
	area.add(&l.last, window.Start, window.End)
	return area
}
