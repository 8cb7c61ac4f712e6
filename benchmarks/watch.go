package benchmarks

import (
	"runtime"
	"time"
)

// Watch times the measured parts of a run, and counts their allocations.
type Watch struct {
	// OnStart and OnStop, if set, are called round each measured part.
	OnStart, OnStop func()

	Elapsed time.Duration
	// CPU is the processor time of all threads, or 0 where that is not known.
	CPU         time.Duration
	Allocations uint64
}

func (w *Watch) measure(work func()) {
	if w.OnStart != nil {
		w.OnStart()
		defer w.OnStop()
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start, used := time.Now(), processorTime()
	work()
	w.Elapsed, w.CPU = w.Elapsed+time.Since(start), w.CPU+processorTime()-used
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
