package eventtime

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Forever is an infinite duration. As an allowed lateness, it keeps every window open until the
// input ends.
const Forever time.Duration = math.MaxInt64

const day = 24 * time.Hour

var errTooLong = errors.New("it is longer than 292 years")

// ParseDuration is like time.ParseDuration, but also accepts the units d (24 hours) and w (7 days),
// and the word "forever".
func ParseDuration(text string) (time.Duration, error) {
	if text == "forever" {
		return Forever, nil
	}
	rest, negative := strings.CutPrefix(text, "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	if rest == "0" {
		return 0, nil
	}
	sign := ""
	if negative {
		sign = "-"
	}
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		term, tail, err := cutTerm(sign, rest)
		if err == nil && (total+term < total) != (term < 0) {
			err = errTooLong
		}
		if err != nil {
			return 0, fmt.Errorf("bad duration %q: %w", text, err)
		}
		total, rest = total+term, tail
	}
	return total, nil
}

// cutTerm reads one number and its unit from the front of text.
func cutTerm(sign, text string) (term time.Duration, rest string, err error) {
	const numeric = "0123456789."
	afterNumber := strings.TrimLeft(text, numeric)
	number, unit := text[:len(text)-len(afterNumber)], afterNumber
	if i := strings.IndexAny(afterNumber, numeric); i >= 0 {
		unit, rest = afterNumber[:i], afterNumber[i:]
	}
	if _, err := strconv.ParseFloat(number, 64); err != nil {
		return 0, "", errors.New("want a number and a unit, such as 500ms, 1h30m or 2d")
	}
	factor := int64(1)
	switch unit {
	case "d":
		factor, unit = 24, "h"
	case "w":
		factor, unit = 7*24, "h"
	case "ns", "us", "µs", "μs", "ms", "s", "m", "h":
	default:
		return 0, "", fmt.Errorf("%s needs one of the units ns, us, ms, s, m, h, d, w", number)
	}
	term, err = time.ParseDuration(sign + number + unit)
	if err != nil || int64(term) > math.MaxInt64/factor || int64(term) < math.MinInt64/factor {
		return 0, "", errTooLong
	}
	return term * time.Duration(factor), rest, nil
}

// FormatDuration returns a short text that [ParseDuration] reads back as d,
// such as "1d12h", "1m30s" or "250ms".
func FormatDuration(d time.Duration) string {
	switch d {
	case Forever:
		return "forever"
	case 0:
		return "0s"
	}
	var text strings.Builder
	left := uint64(d)
	if d < 0 {
		text.WriteByte('-')
		left = -left
	}
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if n := left / uint64(unit.size); n > 0 {
			text.WriteString(strconv.FormatUint(n, 10) + unit.name)
			left %= uint64(unit.size)
		}
	}
	if left > 0 {
		text.WriteString(strings.Replace(time.Duration(left).String(), "µ", "u", 1))
	}
	return text.String()
}
