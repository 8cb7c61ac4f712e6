//go:build !unix

package benchmarks

import (
	"os"
	"time"
)

// processorTime returns 0, for not measured.
func processorTime() time.Duration { return 0 }

// peakMemory returns 0, for not measured.
func peakMemory(*os.ProcessState) float64 { return 0 }
