// Package eventtime defines the time types that the rest of tidemark shares: event timestamps,
// intervals, the text form of durations, and the clock.
package eventtime

import (
	"math"
	"time"
)

// Time is a timestamp, in nanoseconds since the Unix epoch. Compare times with < and ==.
//
// Conversions and arithmetic saturate instead of overflowing: a result that does not fit becomes
// [MinTime] or [MaxTime]. An event with either of those times is rejected.
type Time int64

const (
	// MinTime stands for minus infinity, where every watermark starts.
	MinTime Time = math.MinInt64
	// MaxTime stands for plus infinity, the watermark of a finished stream.
	MaxTime Time = math.MaxInt64
)

// Unix returns the time sec seconds after the epoch.
func Unix(sec int64) Time { return scale(sec, int64(time.Second)) }

// UnixMilli returns the time ms milliseconds after the epoch.
func UnixMilli(ms int64) Time { return scale(ms, int64(time.Millisecond)) }

// UnixMicro returns the time us microseconds after the epoch.
func UnixMicro(us int64) Time { return scale(us, int64(time.Microsecond)) }

func scale(n, unit int64) Time {
	switch {
	case n > math.MaxInt64/unit:
		return MaxTime
	case n < math.MinInt64/unit:
		return MinTime
	}
	return Time(n * unit)
}

// FromTime converts t. The zero time.Time gives [MinTime].
func FromTime(t time.Time) Time {
	sec, fraction := t.Unix(), time.Duration(t.Nanosecond())
	if sec < 0 { // the start of the earliest second does not fit
		sec, fraction = sec+1, fraction-time.Second
	}
	return Unix(sec).Add(fraction)
}

// Time converts t to a time.Time in UTC.
func (t Time) Time() time.Time { return time.Unix(0, int64(t)).UTC() }

// Add returns t+d. If t is [MinTime] or [MaxTime], it returns t, since those are infinite.
func (t Time) Add(d time.Duration) Time {
	sum := t + Time(d)
	switch {
	case t == MinTime || t == MaxTime:
		return t
	case d > 0 && sum < t:
		return MaxTime
	case d < 0 && sum > t:
		return MinTime
	}
	return sum
}

// Sub returns t-u, or plus or minus [Forever] if that does not fit.
func (t Time) Sub(u Time) time.Duration {
	d := time.Duration(t - u)
	switch {
	case t > u && d < 0:
		return Forever
	case t < u && (d > 0 || d < -Forever):
		return -Forever
	}
	return d
}

// Interval is the half-open range of time [Start, End).
type Interval struct {
	Start, End Time
}

// Contains reports whether Start <= t < End.
func (i Interval) Contains(t Time) bool { return i.Start <= t && t < i.End }

// String returns the interval as "[start, end)".
func (i Interval) String() string { return "[" + i.Start.String() + ", " + i.End.String() + ")" }
