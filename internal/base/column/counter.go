package column

import (
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
)

// Amount is the sum of its parts. That keeps the steps of a large integer counter exact.
type Amount struct {
	Whole int64   `tidemark:"1"`
	Rest  float64 `tidemark:"2"`
}

// AmountOf returns v, exactly.
func AmountOf[T Number](v T) Amount {
	switch {
	case IsFloat[T]():
		return Amount{Rest: float64(v)}
	case v > 0 && int64(v) < 0:
		return Amount{int64(uint32(uint64(v))), float64(uint64(v) >> 32 << 32)}
	}
	return Amount{Whole: int64(v)}
}

// Float returns a, rounded.
func (a Amount) Float() float64 { return float64(a.Whole) + a.Rest }

func (a Amount) plus(b Amount) Amount {
	if sum := a.Whole + b.Whole; sum > a.Whole == (b.Whole > 0) {
		return Amount{sum, a.Rest + b.Rest}
	}
	return Amount{Rest: a.Float() + b.Float()}
}

func (a Amount) minus(b Amount) Amount {
	if difference := a.Whole - b.Whole; difference < a.Whole == (b.Whole > 0) {
		return Amount{difference, a.Rest - b.Rest}
	}
	return Amount{Rest: a.Float() - b.Float()}
}

// counter is what a run of events did to a counter.
type counter struct {
	rise Amount `tidemark:"1"`
	// last is the last value, if any is known. Without an event of its own, it is the one before.
	last  Amount         `tidemark:"2"`
	at    eventtime.Time `tidemark:"3"`
	known bool           `tidemark:"4"`
	own   bool           `tidemark:"5"`
}

// Counter returns the recipe of a function of the sum of each event's step from the one
// before: the difference, or the new value after a fall. A key's first event has none.
func Counter[V, R any](name string, amountOf func(V) Amount, result func(rise Amount, window eventtime.Interval) R) Recipe[V, R] {
	return seriesOps[V, counter, R]{
		set: func(c *counter, t eventtime.Time, v V) {
			*c = counter{last: amountOf(v), at: t, known: true, own: true}
		},
		follow: (*counter).follow,
		merge:  (*counter).merge,
		result: func(c *counter, window eventtime.Interval) R { return result(c.rise, window) },
	}.recipe(name, codec.For[counter]())
}

func (c *counter) follow(earlier *counter, lasts time.Duration) {
	switch {
	case !c.own:
		c.last, c.at, c.known = earlier.last, earlier.at, earlier.known
	case earlier.known && c.at < lapse(earlier.at, lasts):
		if c.rise = c.last.minus(earlier.last); c.rise.Float() < 0 {
			c.rise = c.last
		}
	}
}

func (c *counter) merge(later *counter) {
	if later.known {
		c.rise, c.last, c.at, c.known, c.own = c.rise.plus(later.rise), later.last, later.at, true, c.own || later.own
	}
}
