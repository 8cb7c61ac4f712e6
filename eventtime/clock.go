package eventtime

import (
	"time"

	"github.com/benbjohnson/clock"
)

// Clock tells the processing time. The real and the mock clock of
// github.com/benbjohnson/clock both satisfy it. Wherever tidemark takes a
// Clock, nil stands for [SystemClock].
type Clock interface {
	Now() time.Time
}

// SystemClock returns the machine's clock.
func SystemClock() Clock { return clock.New() }
