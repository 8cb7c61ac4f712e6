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
	// ErrAhead rejects an event that is too far ahead of the clock. See Config.MaxAheadOfClock.
	ErrAhead = errors.New("event time too far ahead")
)

// Config says how the watermark moves. With the zero Config it waits for the
// end of the input, so nothing is late. A zero duration, but for MaxAhead, turns its feature off.
type Config struct {
	// Strategy gives each source its watermark.
	Strategy Strategy

	// PerKey gives each key a watermark of its own, for keys that do not share a clock, such as devices
	// that go offline. A key then gets the outcomes and results that it would get if it were alone in the job.
	// Only its own events close its windows, so set Idle and tidemark.Config.EvictAfter for the keys that fall quiet.
	// It needs a pipeline, and cannot go with [ClockLag] or with sources.
	PerKey bool

	// Idle is how long the whole input may be quiet before event time moves on
	// with the clock, so that the last windows close. With PerKey it is how long a key may be quiet
	// before its open windows come as early results. Its watermark stays, so what it sends later is still on time.
	Idle time.Duration

	// Sources are waited for from the start. Others join with their first event.
	// The watermark is the least of those of the sources.
	Sources []string
	// SourceIdle is how long a source may be silent before the others go on
	// without it. It counts again from its next event.
	SourceIdle time.Duration

	// MaxAhead is how far a time may be ahead of the stream, and still move the watermark
	// at once. One that is further ahead has to wait until the stream follows it, so that a
	// wrong clock makes no other event late. See [Guard]. The default is ten times
	// the stream's usual step, and at least ten minutes. eventtime.Forever turns the rule off.
	MaxAhead time.Duration
	// Confirm is how many events in a row, of different keys and sources, prove
	// a jump in time. The default is 3, the least 2 and the most 1,000.
	Confirm int
	// MaxAheadOfClock is how far an event may be ahead of the clock. One that is
	// further ahead is rejected, and no number of events overrules that.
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
	switch {
	case c.PerKey && c.Strategy.kind == clockLag:
		return fmt.Errorf("%w: %s follows the machine's clock, which is the same for all keys, so it cannot go with PerKey", fault.ErrWatermark, c.Strategy)
	case c.PerKey && (len(c.Sources) > 0 || c.SourceIdle > 0):
		return fault.ErrKeysAreSources
	}
	if c.Confirm != 0 && (c.Confirm < 2 || c.Confirm > maxConfirm) {
		return fmt.Errorf("%w: Confirm is %d, and must be from 2 to %d", fault.ErrWatermark, c.Confirm, maxConfirm)
	}
	return nil
}
