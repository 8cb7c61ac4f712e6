package lateness

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/watermark"
)

// Sum returns a delay plus a lateness, or eventtime.Forever if that is less.
func Sum(delay, lateness time.Duration) time.Duration {
	return delay + min(lateness, eventtime.Forever-delay)
}

// CeilMillis returns d in whole milliseconds.
func CeilMillis(d time.Duration) time.Duration {
	if d > eventtime.Forever-time.Millisecond {
		return eventtime.Forever
	}
	return (d + time.Millisecond - 1).Truncate(time.Millisecond)
}

// DelayOf returns the delay of a bounded strategy.
func DelayOf(s watermark.Strategy) (time.Duration, bool) {
	if s == watermark.Ascending() {
		return 0, true
	}
	delay, err := eventtime.ParseDuration(strings.TrimPrefix(s.String(), "bounded:"))
	return delay, err == nil
}

// Allowance returns how many events may be dropped. It reads the target as the
// decimal that was typed, since 0.999 × 1000 is over 999 in floating point.
func Allowance(events int64, target float64) int64 {
	share, _ := new(big.Rat).SetString(strconv.FormatFloat(target, 'f', -1, 64))
	share.Sub(big.NewRat(1, 1), share).Mul(share, big.NewRat(events, 1))
	return new(big.Int).Quo(share.Num(), share.Denom()).Int64()
}

// Bisect returns a whole number of milliseconds, above failing and at most
// passing, that is enough while one less is not.
func Bisect(failing, passing time.Duration, enough func(time.Duration) (bool, error)) (time.Duration, error) {
	for failing < passing-time.Millisecond {
		middle := max((failing/2 + passing/2).Truncate(time.Millisecond), failing+time.Millisecond)
		ok, err := enough(middle)
		if err != nil {
			return 0, err
		}
		if ok {
			passing = middle
		} else {
			failing = middle
		}
	}
	return passing, nil
}
