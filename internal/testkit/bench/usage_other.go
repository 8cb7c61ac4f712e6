//go:build !unix

package bench

import (
	"os"
	"time"
)

// processorTime falls back on the wall clock.
func processorTime() time.Duration { return time.Since(origin) }

// peakMemory returns 0, for not measured.
func peakMemory(*os.ProcessState) float64 { return 0 }
