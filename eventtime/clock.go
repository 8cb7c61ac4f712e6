package eventtime

import (
	"time"

	"github.com/benbjohnson/clock"
)

// Clock supplies the processing time. The real and the mock clock of github.com/benbjohnson/clock
// both implement it. Wherever tidemark takes a Clock, nil means [SystemClock].
type Clock interface {
	Now() time.Time
}

// SystemClock returns the machine's clock.
func SystemClock() Clock { return clock.New() }
