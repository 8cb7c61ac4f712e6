package generate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Trouble is a fault to add to a stream. Make one with [Offline], [Stall], [SkewedClock],
// [Duplicates] or [FarFuture]; the zero value is not valid.
//
// In those functions, at is measured from Config.Start, and devices and partitions are numbered
// from 0.
type Trouble struct {
	name  string
	check func(Config) error
	start func(*rand.Rand) strike
}

// strike applies a trouble to a message. It returns how long after the message a duplicate arrives,
// or 0 for none.
type strike func(*message) (repeatAfter time.Duration)

var errDuration = errors.New("its durations must be between 0 and 30 years")

// Offline disconnects a device for the given length of time, starting at at. When the device
// reconnects, it sends new events at once, and meanwhile uploads its backlog at ten times real
// speed.
func Offline(device int, at, length time.Duration) Trouble {
	return outage("offline", at, length, 10,
		func(c Config) error { return checkNumber("device", device, c.Keys) },
		func(m *message) bool { return m.device == device && m.arrives < at+length })
}

// Stall blocks a partition for the given length of time, starting at at. The partition then catches
// up in order, at a hundred times real speed.
func Stall(partition int, at, length time.Duration) Trouble {
	return outage("stall", at, length, 100,
		func(c Config) error { return checkNumber("partition", partition, c.Partitions) },
		func(m *message) bool { return m.partition == partition })
}

func outage(name string, at, length time.Duration, speed int64, exists func(Config) error, affects func(*message) bool) Trouble {
	check := func(c Config) error {
		if !inRange(at, length) {
			return errDuration
		}
		return exists(c)
	}
	return Trouble{name, check, func(*rand.Rand) strike {
		return func(m *message) time.Duration {
			if since := m.arrives - at; since >= 0 && affects(m) {
				m.arrives = max(m.arrives, at+length+since/time.Duration(speed))
			}
			return 0
		}
	}}
}

// SkewedClock sets a device's clock ahead by offset, or behind if that is negative.
func SkewedClock(device int, offset time.Duration) Trouble {
	check := func(c Config) error {
		if !inRange(offset.Abs()) {
			return errDuration
		}
		return checkNumber("device", device, c.Keys)
	}
	return Trouble{"skewed clock", check, func(*rand.Rand) strike {
		return func(m *message) time.Duration {
			if m.device == device {
				m.stamped += offset
			}
			return 0
		}
	}}
}

// Duplicates delivers a share of the events, from 0 to 1, a second time, one to five seconds after
// the first.
func Duplicates(share float64) Trouble {
	check := func(Config) error {
		if share >= 0 && share <= 1 {
			return nil
		}
		return errors.New("the share must be between 0 and 100%")
	}
	return Trouble{"duplicates", check, func(random *rand.Rand) strike {
		return func(*message) time.Duration {
			if random.Float64() >= share {
				return 0
			}
			return time.Second + time.Duration(random.Int64N(int64(4*time.Second)))
		}
	}}
}

// FarFuture adds ahead to the timestamp of a single event: the first that happens at or after at.
func FarFuture(at, ahead time.Duration) Trouble {
	check := func(Config) error {
		if !inRange(at, ahead) {
			return errDuration
		}
		return nil
	}
	return Trouble{"far future", check, func(*rand.Rand) strike {
		struck := false
		return func(m *message) time.Duration {
			if !struck && m.happened >= at {
				struck = true
				m.stamped += ahead
			}
			return 0
		}
	}}
}

func checkNumber(what string, number, count int) error {
	if number < 0 || number >= count {
		return fmt.Errorf("there is no %s %d: they are numbered 0 to %d", what, number, count-1)
	}
	return nil
}
