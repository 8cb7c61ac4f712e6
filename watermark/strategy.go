package watermark

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/fault"
)

// Strategy is a rule that derives a source's watermark. It has no state. With the zero Strategy,
// events' timestamps do not move the watermark.
type Strategy struct {
	kind     kind
	delay    time.Duration // the least, if adaptive
	maxDelay time.Duration
	quantile float64
}

type kind uint8

const (
	punctuated kind = iota
	bounded
	clockLag
	adaptive
)

// Bounded keeps the watermark a fixed delay behind the largest event time so far. An event is then
// on time if it is out of order by at most delay.
func Bounded(delay time.Duration) Strategy { return Strategy{kind: bounded, delay: delay} }

// Ascending is for events that arrive in timestamp order. It is Bounded(0).
func Ascending() Strategy { return Bounded(0) }

// Punctuated is for sources that state their own watermark, through [Tracker.Punctuate] or
// tidemark.WithPunctuation. Events' timestamps do not move it. This is the zero Strategy.
func Punctuated() Strategy { return Strategy{} }

// ClockLag keeps the watermark a fixed lag behind the clock, regardless of the events. Use it only
// for live input, because any backlog older than lag is late.
func ClockLag(lag time.Duration) Strategy { return Strategy{kind: clockLag, delay: lag} }

// Adaptive is like [Bounded], but learns the delay from the stream. It picks the delay that would
// have kept the fraction quantile of recent events on time, such as 0.99, and clamps it between
// minDelay and maxDelay. It overestimates that delay by at most 1/16.
//
// The recent events are a source's last 20/(1-quantile), but at least 1,000 and at most 100,000.
// Each source takes 4 kB, plus two bytes for each of those events.
func Adaptive(quantile float64, minDelay, maxDelay time.Duration) Strategy {
	return Strategy{kind: adaptive, delay: minDelay, maxDelay: maxDelay, quantile: quantile}
}

func (s Strategy) check() error {
	var problem string
	switch {
	case s.delay < 0:
		problem = "the delay is negative"
	case s.kind != adaptive:
		return nil
	case !(s.quantile > 0 && s.quantile <= 1):
		problem = "the quantile must be above 0 and at most 1 (p100)"
	case s.maxDelay < s.delay:
		problem = "the maximum delay is below the minimum"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s: %s", fault.ErrWatermark, s, problem)
}

// String returns the strategy's text form, which [Parse] reads.
func (s Strategy) String() string {
	delay := eventtime.FormatDuration(s.delay)
	switch s.kind {
	case bounded:
		if s.delay == 0 {
			return "ascending"
		}
		return "bounded:" + delay
	case clockLag:
		return "lag:" + delay
	case adaptive:
		text := "adaptive:p" + strconv.FormatFloat(s.quantile*100, 'g', 12, 64)
		if s.delay == 0 && s.maxDelay == eventtime.Forever {
			return text
		}
		return text + "/" + delay + ".." + eventtime.FormatDuration(s.maxDelay)
	}
	return "punctuated"
}

// Parse reads a strategy from one of these text forms:
//
//	bounded:DELAY
//	ascending
//	punctuated
//	lag:LAG
//	adaptive:pNN[/MIN..MAX]  such as adaptive:p99.9/1s..5m
func Parse(text string) (Strategy, error) {
	s, err := parse(text)
	if err != nil {
		return Strategy{}, fmt.Errorf("%w: %q: %w", fault.ErrWatermark, text, err)
	}
	if err := s.check(); err != nil {
		return Strategy{}, err
	}
	return s, nil
}

func parse(text string) (Strategy, error) {
	switch name, argument, _ := strings.Cut(text, ":"); {
	case text == "ascending":
		return Ascending(), nil
	case text == "punctuated":
		return Punctuated(), nil
	case name == "bounded":
		delay, err := eventtime.ParseDuration(argument)
		return Bounded(delay), err
	case name == "lag":
		lag, err := eventtime.ParseDuration(argument)
		return ClockLag(lag), err
	case name == "adaptive":
		return parseAdaptive(argument)
	}
	return Strategy{}, errors.New("want bounded:DELAY, ascending, punctuated, lag:LAG or adaptive:pNN[/MIN..MAX]")
}

func parseAdaptive(text string) (Strategy, error) {
	percentile, bounds, hasBounds := strings.Cut(text, "/")
	digits, hasP := strings.CutPrefix(percentile, "p")
	// Dividing by 100 in the text, not in floating point, makes p99.9 exactly the float 0.999.
	quantile, err := strconv.ParseFloat(digits+"e-2", 64)
	if !hasP || err != nil {
		return Strategy{}, errors.New("want a percentile, as in adaptive:p99")
	}
	if !hasBounds {
		return Adaptive(quantile, 0, eventtime.Forever), nil
	}
	least, most, ok := strings.Cut(bounds, "..")
	if !ok {
		return Strategy{}, errors.New("want the minimum and the maximum delay, as in adaptive:p99/1s..5m")
	}
	minDelay, err := eventtime.ParseDuration(least)
	if err != nil {
		return Strategy{}, err
	}
	maxDelay, err := eventtime.ParseDuration(most)
	return Adaptive(quantile, minDelay, maxDelay), err
}
