package bench

import (
	"runtime"
	"time"
)

// Watch times the measured parts of a run, and counts their allocations.
type Watch struct {
	// CPU makes it read this process's processor time, which other work on the
	// machine disturbs less than the wall clock.
	CPU bool
	// OnStart and OnStop, if set, are called round each measured part.
	OnStart, OnStop func()

	Elapsed     time.Duration
	Allocations uint64
}

var origin = time.Now()

func (w *Watch) now() time.Duration {
	if w.CPU {
		return processorTime()
	}
	return time.Since(origin)
}

func (w *Watch) measure(work func()) {
	if w.OnStart != nil {
		w.OnStart()
		defer w.OnStop()
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := w.now()
	work()
	w.Elapsed += w.now() - start
	runtime.ReadMemStats(&after)
	w.Allocations += after.Mallocs - before.Mallocs
}

// liveHeap returns the bytes that are reachable.
func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
