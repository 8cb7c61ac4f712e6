// Package generate makes seeded streams of out-of-order events, with the
// troubles of real ones, to try a job on before there is a recording.
//
// The same [Config] gives the same stream. Adding a [Trouble] changes only the
// events that it strikes.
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

// ErrConfig means that a [Config] describes no stream. It is the same error as
// slicer.ErrConfig.
var ErrConfig = fault.ErrConfig

// Event is one reading of a device. Its times are whole milliseconds after
// Config.Start.
type Event struct {
	// ID numbers the events from 1, as they happened. A duplicate repeats it.
	ID int64
	// Key is "device-0", "device-1" and so on.
	Key string
	// Partition is the device's number modulo Config.Partitions.
	Partition int
	// Value lies between 1 and 100.
	Value int64
	// Time is what the device's clock showed. Arrival is when the event was received.
	Time, Arrival eventtime.Time
}

// Config describes a stream. Every field may be zero.
type Config struct {
	Seed uint64
	// Events is how many events happen; duplicates come on top. The default is 10,000.
	Events int
	// Start is when the stream begins.
	Start eventtime.Time
	// Rate is the mean number of events a second, outside bursts. They happen
	// at random moments. The default is 100.
	Rate float64
	// Keys is the number of devices. The default is 10.
	Keys int
	// Skew makes device n send in proportion to 1/(n+1)^Skew, as in Zipf's law.
	Skew float64
	// Partitions is the number of partitions. The default is 1.
	Partitions int

	Bursts   Bursts
	Sessions Sessions
	// Delays are the times from an event to its arrival. The default is none.
	Delays   Delays
	Troubles []Trouble
}

// Bursts multiply the rate by Factor for the first Length of each Every.
type Bursts struct {
	Every, Length time.Duration
	Factor        float64
}

// Sessions make each device send for about Length (from half of it to one and
// a half), and then fall silent for at least Pause.
type Sessions struct {
	Length, Pause time.Duration
}

// Stream returns the events in order of arrival. It holds only the events that
// are under way, and may be ranged over any number of times.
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
	// maxPause bounds how many draws it takes to find a device that is awake.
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
			return errors.New("a trouble is the zero Trouble")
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
