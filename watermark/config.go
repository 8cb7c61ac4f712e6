package watermark

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/internal/base/fault"
)

// Test for these with errors.Is.
var (
	// ErrConfig means that a strategy or a setting is bad. It is the same error
	// as slicer.ErrConfig.
	ErrConfig = fault.ErrConfig
	// ErrAhead rejects an event that is too far ahead of the stream or the clock.
	ErrAhead = errors.New("event time too far ahead")
)

// Config says how the watermark moves. With the zero Config it waits for the
// end of the input, so nothing is late. A zero duration turns its feature off.
type Config struct {
	// Strategy gives each source its watermark.
	Strategy Strategy

	// Idle is how long the whole input may be quiet before event time moves on
	// with the clock, so that the last windows close.
	Idle time.Duration

	// Sources are waited for from the start. Others join with their first event.
	// The watermark is the least of those of the sources.
	Sources []string
	// SourceIdle is how long a source may be silent before the others go on
	// without it. It counts again from its next event.
	SourceIdle time.Duration

	// MaxAhead is how far an event may be ahead of the stream. See [Guard].
	MaxAhead time.Duration
	// Confirm is how many events in a row beyond MaxAhead make a real jump in
	// time. The default is 3, the least 2 and the most 1,000.
	Confirm int
	// MaxAheadOfClock is how far an event may be ahead of the clock. No number
	// of events overrules it.
	MaxAheadOfClock time.Duration
}

const (
	defaultConfirm = 3
	maxConfirm     = 1000
)

func (c Config) check() error {
	if err := c.Strategy.check(); err != nil {
		return err
	}
	for _, setting := range []struct {
		name  string
		value time.Duration
	}{{"Idle", c.Idle}, {"SourceIdle", c.SourceIdle}, {"MaxAhead", c.MaxAhead}, {"MaxAheadOfClock", c.MaxAheadOfClock}} {
		if setting.value < 0 {
			return fmt.Errorf("%w: %s is negative", fault.ErrWatermark, setting.name)
		}
	}
	if c.Confirm != 0 && (c.Confirm < 2 || c.Confirm > maxConfirm) {
		return fmt.Errorf("%w: Confirm is %d, and must be from 2 to %d", fault.ErrWatermark, c.Confirm, maxConfirm)
	}
	return nil
}
