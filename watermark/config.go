package watermark

import (
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/internal/base/fault"
)

// Errors of this package. Test for them with errors.Is.
var (
	// ErrConfig means that a strategy or a setting is invalid. It is the same error as
	// slicer.ErrConfig.
	ErrConfig = fault.ErrConfig
	// ErrAhead means that an event was rejected because its time is more than
	// Config.MaxAheadOfClock ahead of the clock.
	ErrAhead = errors.New("event time too far ahead")
)

// Config says how the watermark moves. With the zero Config, it does not move until the input ends,
// so no event is late. A zero duration turns its feature off, except for MaxAhead.
type Config struct {
	// Strategy derives each source's watermark, for example from its newest event.
	Strategy Strategy

	// PerKey gives each key its own watermark. Use it for keys that do not share a clock, such as
	// devices that go offline and upload later. Each key then gets the outcomes and results that it
	// would get if it were the only key.
	//
	// Only a key's own events close its windows, so set Idle and tidemark.Config.EvictAfter to
	// handle keys that go quiet. PerKey works only in a pipeline, and cannot be combined with
	// [ClockLag] or with sources.
	PerKey bool

	// Idle lets the last windows close when the input goes quiet. Once no event has arrived for
	// this long, the watermark advances with the clock.
	//
	// With PerKey it applies to each key, and does not move the watermark. Instead, the open
	// windows of a quiet key are emitted as early results, and events that the key sends later are
	// still on time.
	Idle time.Duration

	// Sources lists the sources, such as partitions, to wait for from the start. Any other source
	// is added when its first event arrives. The watermark is the lowest of the sources'
	// watermarks.
	Sources []string
	// SourceIdle is how long a source may send nothing before the watermark stops waiting for it.
	// The source is waited for again from its next event.
	SourceIdle time.Duration

	// MaxAhead keeps one wrong clock from making all other events late. An event that is more than
	// this far ahead of the stream is aggregated as usual, but moves the watermark only after other
	// events confirm the jump. See [Guard].
	//
	// The default is ten times the stream's usual step from one newest time to the next, and at
	// least ten minutes. Set eventtime.Forever to trust every timestamp.
	MaxAhead time.Duration
	// Confirm is how many consecutive events, from different keys and sources, are needed to
	// confirm a jump beyond MaxAhead. The default is 3, and the range is 2 to 1,000.
	Confirm int
	// MaxAheadOfClock rejects every event that is more than this far ahead of the clock. Unlike
	// with MaxAhead, other events cannot confirm such a time.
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
		return fmt.Errorf("%w: %s follows the machine's clock, which is the same for all keys, so it cannot be combined with PerKey", fault.ErrWatermark, c.Strategy)
	case c.PerKey && (len(c.Sources) > 0 || c.SourceIdle > 0):
		return fault.ErrKeysAreSources
	}
	if c.Confirm != 0 && (c.Confirm < 2 || c.Confirm > maxConfirm) {
		return fmt.Errorf("%w: Confirm is %d, and must be from 2 to %d", fault.ErrWatermark, c.Confirm, maxConfirm)
	}
	return nil
}
