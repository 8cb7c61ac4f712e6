package slicer_test

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/shape"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// rules are what a script wraps its function in. They read an event's value.
type rules struct {
	until   bool
	gapUnit time.Duration // or 0
	ids     int64         // how many there are, or 0
	fill    fill
}

type fill int

const (
	noFill fill = iota
	fillConstant
	fillPrevious
	fillLinear
)

func isFixed(w windowtypes.Definition) bool { return shape.Ref(w).Shape().Fixed() }

func hasGaps(w windowtypes.Definition) bool {
	s := shape.Ref(w).Shape()
	return s.Kind == shape.Regular && s.Slide > s.Size
}

// allowed leaves out of a script what an operator would refuse.
func (s script) allowed(series bool) script {
	c, r := &s.config, &s.rules
	if !slices.ContainsFunc(c.Windows, isSession) {
		r.until, r.gapUnit = false, 0
	}
	if series && slices.ContainsFunc(c.Windows, hasGaps) {
		c.EmptyWindows = 0
	}
	fixed := slices.ContainsFunc(c.Windows, isFixed)
	if c.ClosedRight = c.ClosedRight && fixed; !fixed || c.EmptyWindows == 0 {
		r.fill, c.Silent = noFill, 0
	}
	if r.fill == fillLinear {
		c.Silent = 0
	}
	return s
}

func (f checkedFunction[V, R]) under(r rules) checkedFunction[V, R] {
	number := func(v V) int64 { return int64(math.Abs(float64(v) * 7)) }
	if r.until {
		f.plain.Closes = func(v V) bool { return number(v)%5 == 0 }
		f.fn = slicer.Until(f.plain.Closes, f.fn)
	}
	if r.gapUnit > 0 {
		f.plain.Gap = func(v V) time.Duration { return time.Duration(number(v)%11) * r.gapUnit }
		f.fn = slicer.GapFrom(f.plain.Gap, f.fn)
	}
	if r.ids > 0 {
		f.plain.ID = func(v V) string {
			if id := number(v) % r.ids; id > 0 {
				return strconv.FormatInt(id, 10)
			}
			return ""
		}
		f.fn = slicer.Dedupe(f.plain.ID, f.fn)
	}
	floats, isFloat := any(&f).(*checkedFunction[V, float64])
	switch {
	case r.fill == fillConstant:
		value := f.plain.Reduce(model.Window[V]{Events: []model.Event[V]{{Value: 42}}})
		f.plain.FillWith, f.fn = &value, aggregate.FillWith(value, f.fn)
	case r.fill == fillLinear && isFloat:
		floats.plain.FillLinear = func(a, b, share float64) float64 { return a*(1-share) + b*share }
		floats.fn = aggregate.FillLinear(floats.fn)
	case r.fill != noFill:
		f.plain.FillPrevious, f.fn = true, aggregate.FillPrevious(f.fn)
	}
	return f
}

// timed checks a function that reads the times of events. It gets only the odd values if it is picky.
func timed(fn aggregate.Function[int64, float64], series, picky bool, reduce func(model.Window[int64]) float64) player {
	plain := model.Function[int64, float64]{Reduce: reduce, Series: series}
	if picky {
		even := func(e model.Event[int64]) bool { return e.Value%2 == 0 }
		fn = aggregate.Where(func(v int64) bool { return v%2 != 0 }, fn)
		plain.Reduce = func(w model.Window[int64]) float64 {
			w.Events, w.Earlier = slices.DeleteFunc(w.Events, even), slices.DeleteFunc(w.Earlier, even)
			return reduce(w)
		}
	}
	return checkedFunction[int64, float64]{fn, plain, func(v int64) int64 { return v + 20 }, nearlyEqual}
}

// riseOf returns by how much a counter rose over some events, and in how long.
func riseOf(events []model.Event[int64], lasts time.Duration) (rise int64, nanos uint64) {
	var instants []model.Event[int64]
	for _, e := range events {
		if n := len(instants) - 1; n >= 0 && instants[n].Time == e.Time {
			instants[n].Value = max(instants[n].Value, e.Value)
		} else {
			instants = append(instants, e)
		}
	}
	for i := 1; i < len(instants); i++ {
		if before, e := instants[i-1], instants[i]; lasts == 0 || e.Time.Sub(before.Time) < lasts {
			if rise, nanos = rise+e.Value, nanos+uint64(e.Time-before.Time); e.Value >= before.Value {
				rise -= before.Value
			}
		}
	}
	return rise, nanos
}

func riseIn(w model.Window[int64]) (rise, seconds float64) {
	before, nanosBefore := riseOf(w.Earlier, w.Lasts)
	after, nanos := riseOf(slices.Concat(w.Earlier, w.Events), w.Lasts)
	return float64(after - before), float64(nanos-nanosBefore) / 1e9
}

func increaseOf(w model.Window[int64]) float64 {
	rise, _ := riseIn(w)
	return rise
}

func rateOf(w model.Window[int64]) float64 {
	if rise, seconds := riseIn(w); seconds > 0 {
		return rise / seconds
	}
	return math.NaN()
}

func areaOf(w model.Window[int64]) (integral, seconds float64) {
	all := slices.Concat(w.Earlier, w.Events)
	for i, e := range all {
		from, to := max(e.Time, w.Start), w.End
		if i+1 < len(all) {
			to = min(to, all[i+1].Time)
		}
		if w.Lasts > 0 {
			to = min(to, e.Time.Add(w.Lasts))
		}
		if from < to {
			held := float64(uint64(to-from)) / 1e9
			integral, seconds = integral+float64(e.Value)*held, seconds+held
		}
	}
	return integral, seconds
}

func timedFunctions() []player {
	const halfLife = 40 * time.Minute
	besideMedian := func(fn aggregate.Function[int64, float64]) aggregate.Function[int64, float64] {
		return aggregate.All(
			aggregate.Into(fn, func(sum *float64, r float64) { *sum += r }),
			aggregate.Into(twiceMedian(), func(sum *float64, r int64) { *sum += float64(r) }))
	}
	return []player{
		timed(besideMedian(aggregate.Increase[int64]()), true, false, func(w model.Window[int64]) float64 {
			return increaseOf(w) + float64(model.OfValues(medianOf).Reduce(w))
		}),
		timed(aggregate.Rate[int64](), true, true, rateOf),
		timed(aggregate.Integral[int64](), true, true, func(w model.Window[int64]) float64 {
			integral, _ := areaOf(w)
			return integral
		}),
		timed(aggregate.TimeWeightedMean[int64](), true, false, func(w model.Window[int64]) float64 {
			integral, seconds := areaOf(w)
			return integral / seconds
		}),
		timed(aggregate.EWMA[int64](halfLife), false, false, func(w model.Window[int64]) float64 {
			var sum, weights float64
			for _, e := range w.Events {
				weight := math.Exp2(-float64(w.Events[len(w.Events)-1].Time.Sub(e.Time)) / float64(halfLife))
				sum, weights = sum+weight*float64(e.Value), weights+weight
			}
			return sum / weights
		}),
	}
}
