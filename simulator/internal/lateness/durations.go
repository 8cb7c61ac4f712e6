package lateness

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/watermark"
)

// Sum returns delay + lateness, saturating at eventtime.Forever.
func Sum(delay, lateness time.Duration) time.Duration {
	return delay + min(lateness, eventtime.Forever-delay)
}

// CeilMillis rounds d up to whole milliseconds.
func CeilMillis(d time.Duration) time.Duration {
	if d > eventtime.Forever-time.Millisecond {
		return eventtime.Forever
	}
	return (d + time.Millisecond - 1).Truncate(time.Millisecond)
}

// DelayOf returns the delay of s, and whether s has a fixed delay.
func DelayOf(s watermark.Strategy) (time.Duration, bool) {
	if s == watermark.Ascending() {
		return 0, true
	}
	delay, err := eventtime.ParseDuration(strings.TrimPrefix(s.String(), "bounded:"))
	return delay, err == nil
}

// Allowance returns how many of the events may be late under the target. It computes with the
// target's decimal digits, because float rounding could make the answer one too small.
func Allowance(events int64, target float64) int64 {
	share, _ := new(big.Rat).SetString(strconv.FormatFloat(target, 'f', -1, 64))
	share.Sub(big.NewRat(1, 1), share).Mul(share, big.NewRat(events, 1))
	return new(big.Int).Quo(share.Num(), share.Denom()).Int64()
}

// Bisect searches (failing, passing] for a whole number of milliseconds that is enough, while one
// millisecond less is not.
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
