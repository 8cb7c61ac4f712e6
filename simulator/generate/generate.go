// Package generate makes synthetic out-of-order streams, for trying a job before you have a
// recording of real data. A stream can include the faults of real ones, such as offline devices,
// stalled partitions and wrong clocks.
//
// The same [Config] always gives the same stream. Adding a [Trouble] changes only the events that
// it affects.
package generate

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
)

// ErrConfig means that a [Config] is invalid. It is the same error as slicer.ErrConfig.
var ErrConfig = fault.ErrConfig

// Event is one reading from a device. Its times are a whole number of milliseconds from
// Config.Start.
type Event struct {
	// ID numbers the events from 1, in the order in which they happened. A duplicate has the same
	// ID as its original.
	ID int64
	// Key is "device-0", "device-1" and so on.
	Key string
	// Partition is the device's number modulo Config.Partitions.
	Partition int
	// Value is a random number from 1 to 100.
	Value int64
	// Time is the timestamp from the device's clock. Arrival is when the event was received.
	Time, Arrival eventtime.Time
}

// Config describes a stream. Every field may be zero.
type Config struct {
	Seed uint64
	// Events is the number of events, not counting duplicates. The default is 10,000.
	Events int
	// Start is when the stream begins.
	Start eventtime.Time
	// Rate is the mean number of events a second outside bursts, for all devices together. Events
	// happen at random moments. The default is 100.
	Rate float64
	// Keys is the number of devices. The default is 10.
	Keys int
	// Skew makes some devices busier than others: device n sends in proportion to 1/(n+1)^Skew, as
	// in Zipf's law.
	Skew float64
	// Partitions is the number of partitions. The default is 1.
	Partitions int

	Bursts   Bursts
	Sessions Sessions
	// Delays is the distribution of the time between an event and its arrival. The default is no
	// delay.
	Delays   Delays
	Troubles []Trouble
}

// Bursts makes the rate periodic. In each period of length Every, the rate is multiplied by Factor
// for the first Length.
type Bursts struct {
	Every, Length time.Duration
	Factor        float64
}

// Sessions makes each device alternate between sending and silence. A device sends for 0.5 to 1.5
// times Length, and is then silent for at least Pause.
type Sessions struct {
	Length, Pause time.Duration
}

// Stream returns the events that cfg describes, in order of arrival. The iterator holds only the
// events in transit in memory. It can be used any number of times, and yields the same events each
// time.
func Stream(cfg Config) (iter.Seq[Event], error) {
	cfg.Events = cmp.Or(cfg.Events, 10_000)
	cfg.Rate = cmp.Or(cfg.Rate, 100)
	cfg.Keys = cmp.Or(cfg.Keys, 10)
	cfg.Partitions = cmp.Or(cfg.Partitions, 1)
	if err := cfg.check(); err != nil {
		return nil, fault.AsConfig(fmt.Errorf("bad stream: %w", err))
	}
	return func(yield func(Event) bool) {
		devices, network := newDevices(cfg), newNetwork(cfg)
		for range cfg.Events {
			next := devices.next()
			if !network.deliverUntil(next.happened, yield) {
				return
			}
			network.send(next)
		}
		network.deliverUntil(eventtime.Forever, yield)
	}, nil
}

const (
	// longest bounds every duration, so that their sums cannot overflow.
	longest = 30 * 365 * 24 * time.Hour
	maxKeys = 10_000_000
	// maxPause is the largest ratio of Pause to Length. It bounds the average number of draws
	// needed to find a device in a session.
	maxPause = 1000
)

func (c Config) check() error {
	bursts, sessions := c.Bursts, c.Sessions
	switch {
	case c.Events < 0:
		return errors.New("the number of events is negative")
	case !positive(c.Rate):
		return errors.New("the rate must be a positive number")
	case float64(c.Events)/c.Rate > longest.Seconds():
		return errors.New("so many events at this rate take over 30 years")
	case c.Start.Time().Year() < 1800 || c.Start.Time().Year() > 2200:
		return errors.New("the start must lie in the years 1800 to 2200")
	case c.Keys < 0 || c.Keys > maxKeys:
		return fmt.Errorf("the number of keys must be between 1 and %d", maxKeys)
	case c.Skew != 0 && !positive(c.Skew):
		return errors.New("the skew must be a number, 0 or more")
	case c.Partitions < 0:
		return errors.New("the number of partitions is negative")
	case bursts != Bursts{} && (bursts.Length <= 0 || bursts.Length > bursts.Every || !positive(bursts.Factor) || bursts.Factor < 1):
		return errors.New("a burst needs a positive length, no longer than its period, and a factor of 1 or more")
	case sessions != Sessions{} && (min(sessions.Length, sessions.Pause) < time.Millisecond || !inRange(sessions.Length, sessions.Pause)):
		return errors.New("sessions need a length and a pause between 1ms and 30 years")
	case sessions.Pause/maxPause > sessions.Length:
		return fmt.Errorf("the pause between sessions must be at most %d times their length", maxPause)
	case c.Delays.err != nil:
		return c.Delays.err
	}
	for _, trouble := range c.Troubles {
		if trouble.check == nil {
			return errors.New("a trouble is the zero Trouble; make each with a function such as Offline")
		}
		if err := trouble.check(c); err != nil {
			return fmt.Errorf("%s: %w", trouble.name, err)
		}
	}
	return nil
}

func positive(x float64) bool { return x > 0 && !math.IsInf(x, 1) }

func inRange(durations ...time.Duration) bool {
	for _, d := range durations {
		if d < 0 || d > longest {
			return false
		}
	}
	return true
}
