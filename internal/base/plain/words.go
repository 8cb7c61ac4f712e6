package plain

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
)

// Count returns "1 event" or "8,400 events".
func Count(n int64, noun string) string { return Number(n) + " " + Choose(n, noun, noun+"s") }

// Choose returns one if n is 1, and otherwise many.
func Choose(n int64, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Share returns part of whole in percent. It shows two or three digits of the distance
// from 0% or 100%, and rounds down, so that a missed target never looks met.
func Share(part, whole int64) string {
	if part == 0 || whole == 0 {
		return "0%"
	}
	scale := int64(10)
	for rest := min(part, whole-part); rest > 0 && rest*5*scale < whole; {
		scale *= 10
	}
	return strconv.FormatFloat(float64(part*100*scale/whole)/float64(scale), 'f', -1, 64) + "%"
}

// Percent returns a ratio in percent, to so many significant digits.
func Percent(ratio float64, digits int) string { return Figure(ratio*100, digits) + "%" }

// Figure rounds x to the given number of significant digits. Below 1e15 it keeps all digits before the decimal
// point.
func Figure(x float64, digits int) string {
	switch size := math.Abs(x); {
	case size < 1e15 && (x == math.Trunc(x) || size >= math.Pow10(digits)):
		return Number(int64(math.Round(x)))
	default:
		return strconv.FormatFloat(x, 'g', digits, 64)
	}
}

// About formats d, rounded to a precision that suits its size.
func About(d time.Duration) string {
	switch size := d.Abs(); {
	case size == eventtime.Forever:
	case size >= 24*time.Hour:
		d = d.Round(time.Minute)
	case size >= time.Minute:
		d = d.Round(time.Second)
	case size >= time.Millisecond:
		d = d.Round(time.Millisecond)
	}
	return eventtime.FormatDuration(d)
}

// Time returns t in RFC 3339, in a zone.
func Time(t eventtime.Time, zone *time.Location) string {
	if t == eventtime.MinTime || t == eventtime.MaxTime {
		return t.String()
	}
	return t.Time().In(zone).Format(time.RFC3339Nano)
}

// Clip returns text with its control characters escaped, shortened to at most the given number of characters.
func Clip(text string, most int) string {
	runes := []rune(Safe(text))
	if len(runes) > most {
		runes = append(runes[:most-1], '…')
	}
	return string(runes)
}

// List returns "a", "a and b" or "a, b and c".
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// MostLateness is the greatest lateness that a summary suggests. An event that needs more is more likely misdated
// than delayed.
const MostLateness = 90 * 24 * time.Hour
