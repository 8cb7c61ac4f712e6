package column

import (
	"math"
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
	counted
	timed
}

// counted is all that versions 1 and 2 of the operator's frame store.
type counted struct {
	rise Amount `tidemark:"1"`
	// last is the last value, if any is known. Without an event of its own, it is the one before.
	last  Amount         `tidemark:"2"`
	at    eventtime.Time `tidemark:"3"`
	known bool           `tidemark:"4"`
	own   bool           `tidemark:"5"`
}

type timed struct {
	// nanos is the time between the readings that the rise came from. It is untimed if some were stored without that.
	nanos   uint64 `tidemark:"1"`
	untimed bool   `tidemark:"2"`
	// before is the value from which the last instant has stepped, if it has.
	before  Amount `tidemark:"3"`
	stepped bool   `tidemark:"4"`
}

// Rise is by how much a counter rose, and in how many seconds. Those are 0 if it had no step.
type Rise struct {
	Amount
	Seconds float64
}

// Counter returns the recipe of a function of the sum of each instant's step from the one before: the difference, or
// the new value after a fall. A key's first instant has none. The value of an instant is the greatest of its readings.
func Counter[V, R any](name string, amountOf func(V) Amount, result func(Rise) R) Recipe[V, R] {
	return seriesOps[V, counter, R]{
		set: func(c *counter, t eventtime.Time, v V) {
			*c = counter{counted: counted{last: amountOf(v), at: t, known: true, own: true}}
		},
		follow: (*counter).follow,
		merge:  (*counter).merge,
		result: func(c *counter, window eventtime.Interval) R {
			if c.untimed {
				return result(Rise{c.rise, Seconds(window.Start, window.End)})
			}
			return result(Rise{c.rise, float64(c.nanos) / 1e9})
		},
	}.recipe(name, counterCodec())
}

// counterCodec keeps the layout of the earlier versions, since that is how a snapshot knows its function.
func counterCodec() codec.Of[counter] {
	first, second := codec.For[counted](), codec.For[timed]()
	return codec.Of[counter]{
		Layout: first.Layout,
		Encode: func(e *codec.Encoder, c *counter) {
			first.Encode(e, &c.counted)
			second.Encode(e, &c.timed)
		},
		Decode: func(d *codec.Decoder, c *counter) {
			if first.Decode(d, &c.counted); d.Version == 1 || d.Version == 2 {
				c.timed = timed{untimed: c.own}
			} else {
				second.Decode(d, &c.timed)
			}
		},
	}
}

func step(from, to Amount) Amount {
	if rise := to.minus(from); rise.Float() >= 0 || math.IsNaN(rise.Float()) {
		return rise
	}
	return to
}

func (c *counter) follow(earlier *counter, lasts time.Duration) {
	switch {
	case !c.own:
		c.last, c.at, c.known, c.before, c.stepped = earlier.last, earlier.at, earlier.known, earlier.before, earlier.stepped
	case !earlier.known || c.at >= lapse(earlier.at, lasts):
	case c.at != earlier.at:
		c.rise, c.nanos, c.before, c.stepped = step(earlier.last, c.last), uint64(c.at-earlier.at), earlier.last, true
	case c.last.minus(earlier.last).Float() <= 0:
		c.last, c.before, c.stepped = earlier.last, earlier.before, earlier.stepped
	case earlier.stepped: // it takes the place of the lesser reading, whose step has been counted
		c.before, c.stepped = earlier.before, true
		c.rise = step(c.before, c.last).minus(step(c.before, earlier.last))
	}
}

func (c *counter) merge(later *counter) {
	if later.known {
		c.rise, c.last, c.at, c.known, c.own = c.rise.plus(later.rise), later.last, later.at, true, c.own || later.own
		c.timed = timed{c.nanos + later.nanos, c.untimed || later.untimed, later.before, later.stepped}
	}
}
